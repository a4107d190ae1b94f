"""Bandit algorithms that pull arms in turn, and give some up for good."""

import math
from dataclasses import dataclass

import numpy as np

from teachlib.agents.bandits import SampleMeans
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, Count, NonNegative


@dataclass
class ExploreThenCommit(SampleMeans, Checked):
    """Pulls each arm `pulls` times, then only the best (Lattimore and Szepesvári, chapter 6)."""

    pulls: Count = 5

    def act(self) -> Ints:
        return self.counts.argmin(axis=1) if self._explores() else self.means.argmax(axis=1)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        if self._explores():
            super().learn(arms, rewards)

    def _explores(self) -> bool:
        return self.t <= self.pulls * self.n_arms


@dataclass
class SuccessiveElimination(SampleMeans, Checked):
    """After each round, drops the arms whose upper bound is below another's lower one (Slivkins).

    The bounds are `mean ± beta * sqrt(ln t / n)`. With the theory's beta, the root of 2, it would
    drop next to nothing in 200 steps.
    """

    beta: NonNegative = 0.25

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        self.active = np.ones((len(dice), n_arms), bool)

    def act(self) -> Ints:
        return np.where(self.active, self.counts, np.inf).argmin(axis=1)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        super().learn(arms, rewards)
        is_behind = self.active & (self.counts < self.counts.max(axis=1, keepdims=True))
        mid_round = is_behind.any(axis=1, keepdims=True)
        radii = self.beta * math.sqrt(math.log(self.t)) * self.widths
        to_beat = np.where(self.active, self.means - radii, -np.inf).max(axis=1, keepdims=True)
        self.active &= mid_round | (self.means + radii >= to_beat)


@dataclass
class SequentialHalving(Checked):
    """Keeps the better half of its arms after each round, and commits to the last one left.

    The rounds share `budget` steps equally, but each pulls every arm in it at least once (Karnin,
    Koren and Somekh, 2013).
    """

    budget: Count = 100

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.steps_a_round = self.budget // math.ceil(math.log2(n_arms))
        self._start_round(np.tile(np.arange(n_arms), (len(dice), 1)))

    def _start_round(self, survivors: Ints) -> None:
        self.survivors = survivors
        self.size = survivors.shape[1]
        self.sums = np.zeros(survivors.shape)
        self.steps = 0

    def act(self) -> Ints:
        return self.survivors[:, self.steps % self.size]

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self.sums[:, self.steps % self.size] += rewards
        self.steps += 1
        if self.steps == self.size * max(self.steps_a_round // self.size, 1):
            better = np.argsort(-self.sums, axis=1, kind="stable")[:, : math.ceil(self.size / 2)]
            self._start_round(np.sort(np.take_along_axis(self.survivors, better, axis=1)))
