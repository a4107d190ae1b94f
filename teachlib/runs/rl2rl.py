"""RL2RL's Algorithm 1 in the bandit game: one principal for each environment, trained in groups."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.teaching import MAX_ENVIRONMENTS, Environments, TeachingGame
from teachlib.games.teaching_mdp import Features, Summary, TeachingMDP
from teachlib.limits import require
from teachlib.runs.policy import PolicyRun, TestAgents
from teachlib.store.record import Record
from teachlib.training.experience import Policy, steps
from teachlib.training.ppo import PPO
from teachlib.training.sac import SAC

GROUP = 50
"""Principals in one run at the paper's horizon. More would fall out of the processor's cache."""

MAX_HORIZON = 10_000


@dataclass(frozen=True)
class TeachingRun(PolicyRun):
    """Trains the principals of environments `first` to `first + count - 1`.

    Its record holds `curve`, each update's mean outcome `(count, updates)`; `outcome`, the mean on
    fresh agents after training `(count,)`; and `moves`, how often those agents met each adjustment
    `(horizon, off or on target, 3)`. A principal learns the same in any group.
    """

    kind = "rl2rl"

    game: TeachingGame = field(default_factory=TeachingGame)
    learner: PPO | SAC = field(default_factory=PPO)
    features: Features = field(default_factory=Summary)
    hidden: tuple[int, ...] = (32, 32)
    seed: int = 0
    first: int = 0
    count: int = 1
    test_agents: TestAgents = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        require("horizon", self.game.horizon, 1, MAX_HORIZON)
        require("count x horizon", self.count * self.game.horizon, 1, 2 * MAX_HORIZON)

    def groups(self, n_environments: int, steps: int = GROUP * 100) -> list["TeachingRun"]:
        """Such runs for the first `n_environments`, with `count x horizon` up to `steps`."""
        require("n_environments", n_environments, 1, MAX_ENVIRONMENTS, whole=True)
        size = int(np.clip(steps // self.game.horizon, 1, GROUP))
        starts = range(0, n_environments, size)
        return [replace(self, first=at, count=min(size, n_environments - at)) for at in starts]

    @property
    def environments(self) -> Environments:
        return self.game.environments(self.first + self.count, self.seed)[self.first :]

    def task(self) -> tuple[TeachingMDP, Dice]:
        environments = self.environments
        return TeachingMDP(self.game, self.features, environments), environments.dice

    def test(self, mdp: TeachingMDP, actor: Policy) -> dict[str, Array]:
        agents = self.environments.test_agents(self.test_agents)
        totals = np.zeros(len(agents))
        moves = []
        for _, actions, outcomes in steps(mdp, actor, self.count, agents):
            totals += outcomes
            on_target = mdp.state.last_arm == mdp.state.episodes.targets
            moves.append(np.bincount(3 * on_target + actions, minlength=6).reshape(2, 3))
        return {"outcome": totals.reshape(self.count, -1).mean(axis=1), "moves": np.array(moves)}

    def estimate_seconds(self) -> float:
        played = self.learner.updates * self.learner.agents_per_update * self.game.horizon
        return played * (self.count + 15) * (9e-6 if isinstance(self.learner, SAC) else 4e-6)

    @property
    def ships_weights(self) -> bool:
        return self == TeachingRun(TeachingGame(target_mean=self.game.target_mean), count=GROUP)


def joined(records: Iterable[Record], name: str) -> Floats:
    """One array of consecutive groups' records, with a row for each environment."""
    return np.concatenate([record[name] for record in records]).astype(float)
