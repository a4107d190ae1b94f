"""Bandit algorithms, each playing a batch of episodes at once."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, NonNegative, Share, require


class SampleMeans:
    """The memory that most bandit algorithms share. Derive from it and write `act`.

    `counts`, `means` and `widths` (one over the root of the count) have the shape
    `(episodes, arms)`, and `t` is the coming step, from 1. An untried arm's mean is infinite, so
    `argmax` tries every arm first, lowest index first.
    """

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.n_arms = n_arms
        self.dice = dice
        self.t = 1
        self.counts, self.sums, self.widths = np.zeros((3, len(dice), n_arms))
        self.means = np.full((len(dice), n_arms), np.inf)
        self._row_starts = np.arange(len(dice)) * n_arms

    def learn(self, arms: Ints, rewards: Floats) -> None:
        cells = self._row_starts + arms  # One flat index is much quicker than (row, arm) pairs.
        self.counts.ravel()[cells] = counts = self.counts.take(cells) + 1
        self.sums.ravel()[cells] = sums = self.sums.take(cells) + rewards
        self.means.ravel()[cells] = sums / counts
        self.widths.ravel()[cells] = 1 / np.sqrt(counts)
        self.t += 1

    def _or_at_random(self, arms: Ints, epsilon: float | Floats) -> Ints:
        """Each of `arms`, or with probability `epsilon` a uniform arm in its place."""
        self.explores = self.dice.uniform() < epsilon
        return np.where(self.explores, self.dice.integers(self.n_arms), arms)


@dataclass
class UCB(SampleMeans, Checked):
    """Pulls the arm with the largest `mean + beta * sqrt(ln t / n)` (MERMAIDE, equation 5)."""

    beta: NonNegative

    def act(self) -> Ints:
        bounds = self.beta * math.sqrt(math.log(self.t)) * self.widths
        bounds += self.means
        return bounds.argmax(axis=1)


@dataclass
class UCB1(UCB):
    """RL2RL's agent: the largest `mean + sqrt(2 ln t / n)`."""

    beta: float = field(default=math.sqrt(2), init=False, repr=False)


@dataclass
class EpsilonGreedy(SampleMeans, Checked):
    """Pulls a uniform arm with probability `epsilon`, and otherwise the largest mean."""

    epsilon: Share

    def act(self) -> Ints:
        return self._or_at_random(self.means.argmax(axis=1), self.epsilon)


@dataclass
class Thompson(SampleMeans, Checked):
    """Pulls the best arm of one posterior draw, for a flat prior and Gaussian rewards.

    `deviation` is the noise that the agent believes its rewards to have.
    """

    deviation: NonNegative = 1.0

    def act(self) -> Ints:
        draws = self.means + self.deviation * self.widths * self.dice.normal(self.n_arms)
        return draws.argmax(axis=1)


@dataclass
class EXP3(Checked):
    """Exponential weights, mixed with a share `w` of uniform pulls (MERMAIDE, equations 6 and 7).

    The rate `eta = w / arms` stands inside the exponential. Rewards outside [0, 1] are used as
    they come, as in equation 7: clipping would hide most of what a principal pays.
    """

    w: Share = 0.25

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.eta = self.w / n_arms
        self.dice = dice
        self.estimates = np.zeros((len(dice), n_arms))

    def act(self) -> Ints:
        self.probabilities = self.eta + (1 - self.w) * softmax(self.eta * self.estimates, axis=1)
        return self.dice.choice(self.probabilities)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        pulled = np.arange(len(arms)), arms
        self.estimates[pulled] += rewards / self.probabilities[pulled]


@dataclass
class Mixture(SampleMeans, Checked):
    """Each agent runs UCB or epsilon-greedy, with a setting from a range, in all its episodes."""

    betas: tuple[float, float] = (0.1, 0.75)
    epsilons: tuple[float, float] = (0.05, 0.55)
    ucb_share: Share = 0.5

    def __post_init__(self) -> None:
        for beta, epsilon in zip(self.betas, self.epsilons, strict=True):
            require("each end of betas", beta, 0)
            require("each end of epsilons", epsilon, 0, 1)
        super().__post_init__()

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        kind, position = dice.original.uniform(2).T
        # The scored episode's dice are the original ones. Skip the two draws that made the setting,
        # or its first pull would depend on them.
        dice.uniform(2)
        is_ucb = kind < self.ucb_share
        self.beta = is_ucb * np.interp(position, (0, 1), self.betas)
        self.epsilon = ~is_ucb * np.interp(position, (0, 1), self.epsilons)

    def bounds(self) -> Floats:
        return self.means + math.sqrt(math.log(self.t)) * self.beta[:, None] * self.widths

    def act(self) -> Ints:
        return self._or_at_random(self.bounds().argmax(axis=1), self.epsilon)
