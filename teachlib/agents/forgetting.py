"""Bandit algorithms that weigh recent rewards above old ones."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, Count, NonNegative, Share

_MEMORY_PER_ARM = 10  # A fixed memory would be spent on first tries when the arms are many.
_USUAL_BETA = math.sqrt(1 / 2)


class _ForgetfulUCB(Checked):
    """UCB on what is remembered. An arm of which nothing is remembered comes first."""

    beta: float

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.sums, self.counts = np.zeros((2, len(dice), n_arms))

    def act(self) -> Ints:
        known = self.counts > 1e-12
        divisors = np.where(known, self.counts, 1)
        steps = np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        bounds = self.sums / divisors + self.beta * np.sqrt(np.log(steps) / divisors)
        return np.where(known, bounds, np.inf).argmax(axis=1)

    def _count(self, arms: Ints, rewards: Floats, sign: int = 1) -> None:
        pulled = np.arange(len(arms)), arms
        self.sums[pulled] += sign * rewards
        self.counts[pulled] += sign


@dataclass
class DiscountedUCB(_ForgetfulUCB):
    """UCB on sums and counts that shrink by `discount` each step (Garivier and Moulines, 2011).

    It pulls the largest `sum / n + beta * sqrt(ln(total of n) / n)`. SMPyBandits' version also
    forces a pull of any arm whose discounted count n is under 1, and this one does not. The default
    discount is `1 - 1 / (10 * arms)`.
    """

    discount: Share | None = None
    beta: NonNegative = _USUAL_BETA

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        usual = 1 - 1 / (_MEMORY_PER_ARM * n_arms)
        self.kept = usual if self.discount is None else self.discount

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self.sums *= self.kept
        self.counts *= self.kept
        self._count(arms, rewards)


@dataclass
class SlidingWindowUCB(_ForgetfulUCB):
    """UCB on the last `window` steps, by default 10 for each arm (Garivier and Moulines, 2011).

    It pulls the largest `mean + beta * sqrt(ln(steps in the window) / n)`, and first any arm that
    has left the window. SMPyBandits' version explores more: its beta is 1, and its window 1,000.
    """

    window: Count | None = None
    beta: NonNegative = _USUAL_BETA

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        self.length = self.window or _MEMORY_PER_ARM * n_arms
        self.recent: deque[tuple[Ints, Floats]] = deque()

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self.recent.append((arms.copy(), rewards.copy()))
        self._count(arms, rewards)
        if len(self.recent) > self.length:
            self._count(*self.recent.popleft(), sign=-1)


@dataclass
class OptimisticGreedy(Checked):
    """Greedy on values that start at `initial`, and move a share `step` towards each reward.

    It explores only by being disappointed (Sutton and Barto, section 2.6).
    """

    initial: NonNegative = 2.0
    step: Share = 0.1

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.values = np.full((len(dice), n_arms), float(self.initial))

    def act(self) -> Ints:
        return self.values.argmax(axis=1)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        pulled = np.arange(len(arms)), arms
        self.values[pulled] += self.step * (rewards - self.values[pulled])
