"""Bandit algorithms that explore by adding chance to the sample means."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import softmax

from teachlib.agents.bandits import SampleMeans
from teachlib.arrays import Ints
from teachlib.limits import Checked, NonNegative, Range, Share


@dataclass
class DecayingEpsilonGreedy(SampleMeans, Checked):
    """Explores with probability `epsilon * exp(-decay * steps so far)`, as river's does."""

    epsilon: Share = 1.0
    decay: NonNegative = 0.03

    def act(self) -> Ints:
        epsilon = self.epsilon * math.exp(-self.decay * (self.t - 1))
        return self._or_at_random(self.means.argmax(axis=1), epsilon)


@dataclass
class Softmax(SampleMeans, Checked):
    """Boltzmann exploration: pulls in proportion to `exp(mean / temperature)`, as MABWiser's does.

    Unlike that one, it first tries every arm.
    """

    temperature: Annotated[float, Range(low=1e-9)] = 0.1

    def act(self) -> Ints:
        if self.t <= self.n_arms:
            return self.counts.argmin(axis=1)
        self.probabilities = softmax(self.means / self.temperature, axis=1)
        return self.dice.choice(self.probabilities)


@dataclass
class PHE(SampleMeans, Checked):
    """Perturbed-history exploration (Kveton et al., 2019).

    Greedy on each arm's rewards, mixed with `scale` times as many fresh tosses of a fair coin.
    """

    scale: NonNegative = 1.1

    def act(self) -> Ints:
        from scipy.stats import binom  # Slow to import, and no other agent needs it.

        tosses = np.ceil(self.scale * self.counts - 1e-9)  # In floats, 1.1 * 10 is above 11.
        heads = binom.ppf(self.dice.uniform(self.n_arms), tosses, 1 / 2)
        perturbed = (self.sums + heads) / np.maximum(self.counts + tosses, 1)
        return np.where(self.counts > 0, perturbed, np.inf).argmax(axis=1)
