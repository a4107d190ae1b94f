"""Bandit algorithms that weigh recent rewards above old ones."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import require

_MEMORY_PER_ARM = 10  # A fixed memory would be spent on first tries when the arms are many.


def _highest_bound(sums: Floats, counts: Floats, beta: float) -> Ints:
    """UCB on what is remembered. An arm of which nothing is remembered comes first."""
    known = counts > 1e-12
    divisors = np.where(known, counts, 1)
    steps = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    bounds = sums / divisors + beta * np.sqrt(np.log(steps) / divisors)
    return np.where(known, bounds, np.inf).argmax(axis=1)


@dataclass
class DiscountedUCB:
    """UCB on sums and counts that shrink by `discount` each step (Garivier and Moulines, 2011).

    It pulls the largest `sum / n + beta * sqrt(ln(total of n) / n)`. SMPyBandits' version also
    forces a pull of any arm whose discounted count n is under 1, and this one does not. The default
    discount is `1 - 1 / (10 * arms)`.
    """

    discount: float | None = None
    beta: float = math.sqrt(1 / 2)

    def __post_init__(self) -> None:
        if self.discount is not None:
            require("discount", self.discount, 0, 1)
        require("beta", self.beta, 0)

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.sums, self.counts = np.zeros((2, len(dice), n_arms))
        usual = 1 - 1 / (_MEMORY_PER_ARM * n_arms)
        self.kept = usual if self.discount is None else self.discount

    def act(self) -> Ints:
        return _highest_bound(self.sums, self.counts, self.beta)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        pulled = np.arange(len(arms)), arms
        self.sums *= self.kept
        self.counts *= self.kept
        self.sums[pulled] += rewards
        self.counts[pulled] += 1


@dataclass
class SlidingWindowUCB:
    """UCB on the last `window` steps, by default 10 for each arm (Garivier and Moulines, 2011).

    It pulls the largest `mean + beta * sqrt(ln(steps in the window) / n)`, and first any arm that
    has left the window. SMPyBandits' version explores more: its beta is 1, and its window 1,000.
    """

    window: int | None = None
    beta: float = math.sqrt(1 / 2)

    def __post_init__(self) -> None:
        if self.window is not None:
            require("window", self.window, 1, whole=True)
        require("beta", self.beta, 0)

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.sums, self.counts = np.zeros((2, len(dice), n_arms))
        self.length = self.window or _MEMORY_PER_ARM * n_arms
        self.recent: deque[tuple[Ints, Floats]] = deque()

    def act(self) -> Ints:
        return _highest_bound(self.sums, self.counts, self.beta)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self.recent.append((arms.copy(), rewards.copy()))
        self._count(arms, rewards, 1)
        if len(self.recent) > self.length:
            self._count(*self.recent.popleft(), -1)

    def _count(self, arms: Ints, rewards: Floats, sign: int) -> None:
        pulled = np.arange(len(arms)), arms
        self.sums[pulled] += sign * rewards
        self.counts[pulled] += sign


@dataclass
class OptimisticGreedy:
    """Greedy on values that start at `initial`, and move a share `step` towards each reward.

    It explores only by being disappointed (Sutton and Barto, section 2.6).
    """

    initial: float = 2.0
    step: float = 0.1

    def __post_init__(self) -> None:
        require("initial", self.initial, 0)
        require("step", self.step, 0, 1)

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.values = np.full((len(dice), n_arms), float(self.initial))

    def act(self) -> Ints:
        return self.values.argmax(axis=1)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        pulled = np.arange(len(arms)), arms
        self.values[pulled] += self.step * (rewards - self.values[pulled])
