"""Bandit algorithms that keep a policy, and nudge it after each reward."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from teachlib.agents.bandits import SampleMeans
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, NonNegative, Share


@dataclass
class GradientBandit(Checked):
    """Gradient ascent on a softmax of preferences (Sutton and Barto, section 2.8).

    A reward counts by how far it exceeds the mean of the earlier ones.
    """

    rate: NonNegative = 0.4

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.dice = dice
        self.steps = 0
        self.preferences = np.zeros((len(dice), n_arms))
        self.total = np.zeros(len(dice))

    def act(self) -> Ints:
        self.probabilities = softmax(self.preferences, axis=1)
        return self.dice.choice(self.probabilities)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        baseline = self.total / self.steps if self.steps else rewards
        push = self.rate * (rewards - baseline)
        self.preferences -= push[:, None] * self.probabilities
        self.preferences[np.arange(len(arms)), arms] += push
        self.total += rewards
        self.steps += 1


@dataclass
class Pursuit(SampleMeans, Checked):
    """Moves a share `rate` of its probabilities to the best mean each step (Kuleshov and Precup).

    An untried arm counts as the best.
    """

    rate: Share = 0.1

    def reset(self, n_arms: int, dice: Dice) -> None:
        super().reset(n_arms, dice)
        self.probabilities = np.full((len(dice), n_arms), 1 / n_arms)

    def act(self) -> Ints:
        return self.dice.choice(self.probabilities)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        super().learn(arms, rewards)
        self.probabilities *= 1 - self.rate
        self.probabilities[np.arange(len(arms)), self.means.argmax(axis=1)] += self.rate
