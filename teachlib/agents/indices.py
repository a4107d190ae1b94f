"""Relatives of UCB: each pulls the arm with the largest index, which is a hopeful mean."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from teachlib.agents.bandits import SampleMeans
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, Count


@dataclass
class MOSS(SampleMeans, Checked):
    """The largest `mean + sqrt(max(0, ln(horizon / (arms * n))) / n)` (Audibert and Bubeck, 2010).

    `horizon` is the number of steps that the agent expects. It can play on beyond them.
    """

    horizon: Count = 200

    def act(self) -> Ints:
        shortfall = self.horizon / (self.n_arms * np.maximum(self.counts, 1))
        bonuses = np.sqrt(np.maximum(np.log(shortfall), 0)) * self.widths
        return (self.means + bonuses).argmax(axis=1)


@dataclass
class UCBTuned(SampleMeans):
    """UCB whose bonus follows a bound on each arm's variance, 1/4 at most (Auer et al., 2002)."""

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        self.squares = np.zeros((len(dice), n_arms))

    def act(self) -> Ints:
        counts = np.maximum(self.counts, 1)
        variances = np.maximum(self.squares / counts - (self.sums / counts) ** 2, 0)
        doubt = math.log(self.t) / counts
        at_most = np.minimum(variances + np.sqrt(2 * doubt), 1 / 4)
        return (self.means + np.sqrt(doubt * at_most)).argmax(axis=1)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        super().learn(arms, rewards)
        self.squares[np.arange(len(arms)), arms] += rewards**2


@dataclass
class KLUCB(SampleMeans):
    """The largest q with `n * KL(mean, q) <= ln t`, for coins (Garivier and Cappé, 2011).

    A coin's chance lies in [0, 1], so the means are clipped into that range.
    """

    def bounds(self) -> Floats:
        means = self.means.clip(0, 1)
        allowed = math.log(self.t) / np.maximum(self.counts, 1)
        bounds = means
        step = 1 - means
        for _ in range(14):  # Bisection, to within 1e-4.
            step = step / 2
            higher = bounds + step
            divergence = rel_entr(means, higher) + rel_entr(1 - means, 1 - higher)
            bounds = np.where(divergence <= allowed, higher, bounds)
        return np.where(self.counts > 0, bounds, np.inf)

    def act(self) -> Ints:
        return self.bounds().argmax(axis=1)
