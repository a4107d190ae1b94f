"""RL2RL's Algorithm 1 in the grid world."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.grid import GridWorld
from teachlib.games.grid_mdp import GridMDP
from teachlib.limits import require
from teachlib.principals.stacked import StackedMLP
from teachlib.runs.rl2rl import MAX_TEST_AGENTS, as_stored, restored
from teachlib.runs.run import FIRST_UPDATES, Record, Result, Run
from teachlib.training.experience import evaluate
from teachlib.training.ppo import PPO

GRID_PPO = PPO(
    updates=60,
    agents_per_update=16,
    epochs=3,
    minibatches=4,
    learning_rate=3e-3,
    discount=0.99,
    entropy=0.03,
    reward_scale=0.02,
)


@dataclass(frozen=True)
class GridRun(Run):
    """Trains one principal, then teaches fresh agents.

    Its record holds the `curve` `(updates,)`; for each fresh agent its `outcome` and the `share` of
    its late episodes that ended at the system goal; and the mean `visits` to each cell, in
    a whole life and in its last fifth (`late_visits`).
    """

    kind = "rl2rl_grid"

    game: GridWorld = field(default_factory=GridWorld)
    learner: PPO = GRID_PPO
    hidden: tuple[int, ...] = (32, 32)
    seed: int = 11
    test_agents: int = 200

    def __post_init__(self) -> None:
        require("test_agents", self.test_agents, 1, MAX_TEST_AGENTS, whole=True)

    @property
    def agents(self) -> Dice:
        """The held-out agents. Every seed's principal meets the same ones."""
        return Dice.seeded(0, self.test_agents, "grid", "test")

    def start(self, device: str = "cpu") -> tuple[GridMDP, StackedMLP, Iterator[Floats]]:
        """The MDP, the untrained actor, and the updates that train it as they are consumed."""
        mdp, dice = GridMDP(self.game), Dice.seeded(self.seed, 1, "grid", "train")
        width = mdp.reset(dice).shape[1]
        network = self.learner.network(width, self.hidden, mdp.n_actions, dice).to(device)
        return mdp, network.actor, self.learner.train(mdp, network, dice)

    def compute(self, device: str = "cpu") -> Result:
        mdp, actor, updates = self.start(device)
        curve, weights = np.concatenate(list(updates)), as_stored(actor)
        outcome = evaluate(mdp, actor, 1, self.agents)[0]
        journeys = mdp.state.journeys
        late = journeys.late()
        arrays = {"visits": journeys.visits(), "late_visits": late.visits()}
        share = late.share_at_system_goal()
        return Result({"curve": curve, "outcome": outcome, "share": share, **arrays}, weights)

    def replay(self, record: Record, n_agents: int = 20) -> Floats:
        """Teach the first `n_agents` held-out agents again, with the stored weights."""
        mdp, actor, _ = self.start()
        return evaluate(mdp, restored(actor, record), 1, self.agents[:n_agents])[0]

    def first_updates(self) -> dict[str, Array]:
        return {"curve": np.concatenate(list(islice(self.start()[2], FIRST_UPDATES)))}

    def rescore(self, record: Record) -> dict[str, Array]:
        return {"outcome": self.replay(record)}

    def estimate_seconds(self) -> float:
        each_step = 6e-4 + self.learner.agents_per_update * self.game.size**2 * 5e-7
        return self.learner.updates * self.game.horizon * each_step

    def headline(self, record: Record) -> float:
        return float(record["share"].mean())

    @property
    def ships_weights(self) -> bool:
        return True
