"""The bandit teaching game, solved exactly when it is small.

With rewards of 0 or 1 and whole adjustments, a UCB agent's memory is a few whole numbers: each
arm's pulls and sum. Listing every memory that can arise gives a finite MDP for backward induction.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teachlib.agents.bandits import UCB
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.mdp import one_hot
from teachlib.games.teaching import ADJUSTMENTS, Environments, TeachingGame, TeachingView
from teachlib.games.teaching_mdp import Summary
from teachlib.limits import SettingError, require

MAX_MEMORIES = 20_000
"""The most memories at any one step."""


@dataclass(frozen=True)
class Stage:
    """Every memory that the agent can have before one step."""

    counts: Floats
    sums: Floats
    arm: Ints
    """The pull that each memory leads to."""
    following: Ints
    """Its place in the next stage, for each reward and adjustment: `(memories, 2, 3)`."""


def _pulls(agent: UCB, counts: Floats, sums: Floats, t: int) -> Ints:
    agent = copy.copy(agent)
    agent.reset(counts.shape[1], Dice.seeded(0, len(counts)))
    agent.t = t
    tried = counts > 0
    agent.means[tried] = sums[tried] / counts[tried]
    agent.widths[tried] = 1 / np.sqrt(counts[tried])
    return agent.act()


class ExactTeaching:
    """Exact values in each of `environments`. A policy is given, for each step, as the chances of
    the three adjustments: `(environments, memories, 2, 3)`, where the 2 is the agent's reward."""

    def __init__(self, game: TeachingGame, environments: Environments) -> None:
        plain = game.noise == "coin" and game.reading == "add" and not game.system_noise
        if not (plain and game.opening == "ordinary" and isinstance(game.agent, UCB)):
            raise SettingError(
                'Only noise="coin", reading="add", opening="ordinary", exact Y and UCB can be '
                "solved."
            )
        self.game = game
        self.environments = environments
        self.costs = game.alpha * np.abs(ADJUSTMENTS)
        self.stages: list[Stage] = []
        shown = np.add.outer([0, 1], ADJUSTMENTS)[..., None]
        memories = np.zeros((1, 2 * game.n_arms))
        for t in range(1, game.horizon + 1):
            require("the memories at a step (shorten horizon)", len(memories), 1, MAX_MEMORIES)
            counts, sums = np.hsplit(memories, 2)
            arm = _pulls(game.agent, counts, sums, t)
            pulled = one_hot(arm, game.n_arms)
            nothing = np.zeros_like(counts)
            counted = memories + np.hstack([pulled, nothing])
            after = counted[:, None, None] + shown * np.hstack([nothing, pulled])[:, None, None]
            rows = after.reshape(-1, memories.shape[1])
            memories, places = np.unique(rows, axis=0, return_inverse=True)
            self.stages.append(Stage(counts, sums, arm, places.reshape(-1, 2, 3)))
        self.final_values = np.zeros((len(environments), len(memories)))

    def values(self, policy: Sequence[Floats] | None = None) -> Floats:
        """The expected outcome of `policy` in each environment, or of the best policy there is."""
        targets = self.environments.targets[:, None]
        values = self.final_values
        for step, stage in reversed(list(enumerate(self.stages))):
            options = values[:, stage.following] - self.costs
            taken = options.max(axis=3) if policy is None else (policy[step] * options).sum(axis=3)
            heads = self.environments.means[:, stage.arm]
            values = (stage.arm == targets) + (1 - heads) * taken[..., 0] + heads * taken[..., 1]
        return values[:, 0]

    def features(self) -> list[Floats]:
        """What a principal would see in every state: `(environments, memories, 2, features)`."""
        found = []
        summary = Summary()
        summary.reset(self.game, 0)
        for t, stage in enumerate(self.stages, start=1):
            shape = len(self.environments), len(stage.arm), 2
            bandit, memory, reward = np.indices(shape).reshape(3, -1)
            summary.counts = stage.counts[memory]
            summary.sums = stage.sums[memory]
            arm = stage.arm[memory]
            hit = (arm == self.environments.targets[bandit]).astype(float)
            unused = np.empty(0)
            view = TeachingView(t, arm, reward.astype(float), hit, unused.astype(int), unused, None)
            found.append(summary.describe(view).reshape(*shape, -1))
        return found
