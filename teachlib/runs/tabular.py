"""RL2RL's Algorithm 1 in any tabular world."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.tabular import TabularWorld
from teachlib.games.tabular_lives import Lives, Rule
from teachlib.games.tabular_mdp import TabularMDP
from teachlib.games.teaching import ADJUSTMENTS
from teachlib.limits import SettingError, require, require_kind
from teachlib.runs.policy import PolicyRun, TestAgents
from teachlib.store.record import Record
from teachlib.training.experience import Policy
from teachlib.training.ppo import PPO
from teachlib.training.sac import SAC

WORLD_PPO = PPO(
    updates=60,
    agents_per_update=32,
    minibatches=8,
    learning_rate=8e-3,
    discount=0.985,
    gae_lambda=0.99,
    entropy=0.008,
    reward_scale=0.02,
)

MAX_CHOICES = 4_000
"""The most states x actions. The network has two inputs for each."""

MAX_SIZE = 60_000_000
"""The most states x actions x horizon x lives that a learner may keep in memory at once."""


class WorldRun(PolicyRun):
    """What runs in the grid and in other worlds share: one principal, and its held-out agents."""

    ships_weights = True
    test_agents: int

    @property
    def agents(self) -> Dice:
        """The held-out agents. Every seed's principal meets the same ones."""
        return Dice.seeded(0, self.test_agents, "grid", "test")

    def start(self, device: str = "cpu") -> tuple[Any, Any, Iterator[Floats]]:
        # The learner meets standardised rewards, and its curve is reported in Y's own units.
        mdp, actor, updates = super().start(device)
        return mdp, actor, (mdp.unit * total + mdp.horizon * mdp.origin for (total,) in updates)


@dataclass(frozen=True)
class TabularRun(WorldRun):
    """Trains one principal in `world`, by PPO or SAC, then teaches fresh agents.

    Its record holds the `curve` of each update's mean outcome, and for each fresh agent its
    `outcome` and what the same life earns `untaught`. Those agents are `run.agents`.
    """

    kind = "rl2rl_tabular"

    world: TabularWorld
    learner: PPO | SAC = WORLD_PPO
    hidden: tuple[int, ...] = (32, 32)
    seed: int = 11
    test_agents: TestAgents = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        require_kind("world", self.world, TabularWorld)
        if not isinstance(self.learner, PPO | SAC):
            raise SettingError(f"learner must be a PPO or a SAC, not {self.learner!r:.60}")
        lives = getattr(self.learner, "replay_agents", self.learner.agents_per_update)
        n_choices = self.world.chances[..., 0].size
        require("states x actions", n_choices, 1, MAX_CHOICES)
        size = n_choices * self.world.horizon * lives
        require(f"states x actions x horizon x the learner's {lives} lives", size, 1, MAX_SIZE)

    def task(self) -> tuple[TabularMDP, Dice]:
        dice = Dice.seeded(self.seed, 1, "world", "train")
        return TabularMDP(self.world, standardised=True), dice

    def test(self, mdp: TabularMDP, actor: Policy) -> dict[str, Array]:
        return {
            "outcome": self.world.play(_rule(mdp, actor), self.agents)[0],
            "untaught": self.world.play(lambda _: 0, self.agents)[0],
        }

    def principal(self, record: Record) -> Rule:
        """The trained principal, as a rule for `TabularWorld.play`."""
        return _rule(TabularMDP(self.world), self.restored(record))


def _rule(mdp: TabularMDP, actor: Policy) -> Rule:
    @torch.no_grad()
    def adjustments(lives: Lives) -> Floats:
        if lives.world.chances.shape[:2] != mdp.world.chances.shape[:2]:
            raise SettingError("This principal trained in a world with other states or actions.")
        logits = actor(torch.as_tensor(mdp.observe(lives))[None])[0]
        return np.take(ADJUSTMENTS, lives.dice.choice(logits.softmax(dim=1).numpy()))

    return adjustments
