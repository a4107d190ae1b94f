"""Agents built so that one of MERMAIDE's ideas must help, if our code for it is right."""

from dataclasses import dataclass

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice


@dataclass
class Choosy:
    """Pulls arm 0 once, and then the `target` for good if that reward lay between -0.5 and 0.

    So half of these agents need a first payment of 0.5, and the others one of 1, according to
    their base reward. Nothing shows which until it is too late, and only an earlier episode tells.
    """

    target: int = 1

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.arms, self.decided = np.zeros(len(dice), int), False

    def act(self) -> Ints:
        return self.arms

    def learn(self, arms: Ints, rewards: Floats) -> None:
        if not self.decided:
            self.arms, self.decided = self.target * ((rewards > -0.5) & (rewards < 0)), True


@dataclass
class Wanderer:
    """Tours the arms below the `target`: each pull is the sum of the last two, modulo their number.

    A negative reward on an arm in the lower half sends it to the target for one step. A payment
    must come before the pull, so it is worth making only for a principal that foresees the tour.
    """

    target: int = 9

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.now, self.following = dice.integers(self.target, 2).T
        self.detours = np.zeros(len(dice), bool)

    def act(self) -> Ints:
        return np.where(self.detours, self.target, self.now)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        toured = self.following, (self.now + self.following) % self.target
        self.now, self.following = np.where(self.detours, (self.now, self.following), toured)
        self.detours = (arms < self.target // 2) & (rewards < 0)
