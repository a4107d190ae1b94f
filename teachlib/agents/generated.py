"""A broad family of learners to train on, so that a principal cannot count on any one algorithm."""

import math
from dataclasses import dataclass

import numpy as np

from teachlib.agents.bandits import Mixture
from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, Share

N_SETTING = 10

_STYLES = (0.22, 0.18, 0.13, 0.14, 0.13, 0.2)
"""The shares of UCB, epsilon-greedy, Thompson, softmax, explore-first and gradient learners."""


@dataclass
class Generated(Checked):
    """Each agent pulls the largest `value + bonus + jitter`, with parts drawn once for its life.

    The value is a mean, which may fade, or a gradient bandit's preference. The bonus is UCB's, and
    the jitter a softmax's, or shrinks with the pulls as Thompson's does. An agent may also pull at
    random, begin with some rounds of all arms, and stop learning. A share `paper_share` are like
    those of `Mixture`.
    """

    paper_share: Share = 0.0

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.n_arms = n_arms
        self.dice = dice
        self.t = 1
        self.counts, self.weights, self.values = np.zeros((3, len(dice), n_arms))
        self.rows = np.arange(len(dice))
        self.baseline = np.zeros(len(dice))
        self._draw_parts(dice.lasting)

    def _draw_parts(self, dice: Dice) -> None:
        def between(low: float, high: float) -> Floats:
            """Uniform in the logarithm."""
            return low * (high / low) ** dice.uniform()

        def chance(share: float) -> Array:
            return ~is_papers & (dice.uniform() < share)

        is_papers = dice.uniform() < self.paper_share
        kind, place = dice.uniform(2).T
        styles = dice.choice(np.tile(_STYLES, (len(dice), 1)))
        ucb, greedy, thompson, softmax, rounds, gradient = (
            ~is_papers & (styles == style) for style in range(6)
        )
        self.beta = (ucb | chance(0.1)) * between(0.08, 1.6)
        self.beta += (is_papers & (kind < 0.5)) * np.interp(place, (0, 1), Mixture.betas)
        self.epsilon = np.where(greedy, between(0.03, 0.9), chance(0.15) * between(0.02, 0.4))
        self.decay = chance(0.4) * between(0.004, 0.08)
        self.epsilon = np.where(self.decay > 0, np.sqrt(self.epsilon), self.epsilon)
        self.epsilon += (is_papers & (kind >= 0.5)) * np.interp(place, (0, 1), Mixture.epsilons)
        self.deviation = thompson * between(0.08, 1.5)
        self.temperature = softmax * between(0.02, 1) + gradient
        self.rate = gradient * between(0.015, 1.2)
        self.step = chance(0.12) * between(0.05, 0.5)
        self.fading = chance(0.2) * between(0.002, 0.04)
        self.rounds = np.where(rounds | chance(0.08), between(2, 11).astype(int), 1)
        self.rounds *= ~(gradient | chance(0.12) & ~rounds)
        commits = rounds & chance(0.6) | chance(0.05)
        self.last_lesson = np.where(rounds, self.rounds * self.n_arms, between(40, 200))
        self.last_lesson[~commits] = np.inf

    @property
    def setting(self) -> Floats:
        """Each agent's present settings, scaled to about 1, with a row for each episode.

        The first two are twice its beta and three times its epsilon.
        """
        to_go = np.maximum(self.rounds * self.n_arms - self.t, 0) / 50
        parts = [
            2 * self.beta,
            3 * self.random_share,
            2 * self.deviation,
            np.sqrt(self.temperature),
            np.sqrt(self.rate),
            np.sqrt(self.step),
            np.sqrt(25 * self.fading),
            20 * self.decay * (self.epsilon > 0),
            to_go,
            50 / (np.maximum(self.last_lesson - self.t, 0) + 50),
        ]
        return np.column_stack(parts)

    def act(self) -> Ints:
        widths = 1 / np.sqrt(np.maximum(self.weights, 0.25))
        self.indices = self.values + math.sqrt(math.log(self.t)) * self.beta[:, None] * widths
        gumbel = -np.log(-np.log(self.dice.uniform(self.n_arms)))
        spread = self.deviation[:, None] * widths / 1.28  # A Gumbel draw's own deviation.
        jitter = (spread + self.temperature[:, None]) * gumbel
        rarest = self.counts.argmin(axis=1)
        is_due = self.counts[self.rows, rarest] < self.rounds
        intended = np.where(is_due, rarest, (self.indices + jitter).argmax(axis=1))
        self.random_share = self.epsilon * np.exp(-self.decay * self.t)
        self.explores = self.dice.uniform() < self.random_share
        return np.where(self.explores, self.dice.integers(self.n_arms), intended)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        pulled = self.rows, arms
        learns = self.t <= self.last_lesson
        self.counts[pulled] += 1
        self.weights *= 1 - (learns * self.fading)[:, None]
        self.weights[pulled] += learns
        step = np.maximum(1 / np.maximum(self.weights[pulled], 1), self.step)
        self.baseline += (rewards - self.baseline) / self.t
        push = learns * self.rate * (rewards - self.baseline)
        chances = np.exp(self.values - self.values.max(axis=1, keepdims=True))
        self.values -= (push / chances.sum(axis=1))[:, None] * chances
        averages = learns & (self.rate == 0)
        self.values[pulled] += push + averages * step * (rewards - self.values[pulled])
        self.t += 1
