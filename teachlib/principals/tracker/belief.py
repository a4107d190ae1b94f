"""A belief about a bandit learner, from its pulls and the principal's own payments alone.

The agent prefers arm `a` to the target when the gap between their base rewards exceeds a `lead`:
what payments have added to the target's mean and taken from `a`'s, plus the difference of their
exploration bonuses. Given the agent's algorithm, the principal can work out every lead, so each
pull says something about the gaps. We keep one belief for UCB and one for epsilon-greedy, and
weigh them by how well they foresaw the pulls. It is a filter, not exact inference.
"""

import math

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.books import Books, deviation
from teachlib.principals.tracker import belief_greedy, belief_ucb
from teachlib.principals.tracker.belief_greedy import EPSILONS
from teachlib.principals.tracker.belief_ucb import BETAS

_DORMANT = 1e-5  # An algorithm so unlikely is not followed, until the other does worse than chance.


class Belief:
    """For each episode, the chance `ucb` that the agent runs UCB, and the mean `beta` and
    `epsilon`, each 0 under the other algorithm. `surprise` is the log of how much better blind
    guessing has lately foreseen the pulls, or 0. For each episode and arm:

    - `chances`, that the agent would choose the arm next, random pulls aside;
    - `margin`, by how much the arm is ahead of the target in the agent's eyes;
    - `gap`, by how much its base reward is above the target's, and `doubt`, the width of an
      interval around that.
    """

    def __init__(self, game: IncentiveGame, n_episodes: int) -> None:
        self.game = game
        self.noise = deviation(game)
        self.ucb: Floats = np.full(n_episodes, 0.5)
        self.beta_weights = np.full((n_episodes, len(BETAS)), 1 / len(BETAS), np.float32)
        self.epsilon_weights = np.full((n_episodes, len(EPSILONS)), 1 / len(EPSILONS))
        self._rivals = np.arange(game.n_arms) != game.target
        self._intervals = np.zeros((n_episodes, 4, game.n_arms, len(BETAS)), np.float32)
        self._intervals[:, 0, self._rivals] = -0.6
        self._intervals[:, 1, self._rivals] = 1
        self._cumulative = np.tile(belief_greedy.PRIOR, (n_episodes, game.n_arms, 1))
        self._if_ucb, self._if_greedy = np.zeros((2, 3, n_episodes, game.n_arms), np.float32)
        self.restart()

    def restart(self) -> None:
        """Begin another episode with the same agents, who will see their arms through new noise."""
        self.books = Books(self.game, len(self.ucb))
        self.surprise = np.zeros(len(self.ucb))
        self._intervals[:, 0, self._rivals] -= self.noise
        self._intervals[:, 1, self._rivals] += self.noise
        self._foresee()

    def observe(self, arms: Ints, levels: Floats) -> None:
        """Take in one step's pulls and payments."""
        books = self.books
        target = self.game.target
        n_arms = self.game.n_arms
        if self.game.shuffles_arms and (is_new := books.counts[books.episodes, arms] == 0).any():
            books.due = np.where(is_new, arms, books.due)  # Any first try is the one that was due.
            self._foresee()
        telling = books.due < 0  # A first try says nothing about the gaps.
        books.observe(arms, levels)
        n = books.counts[books.episodes, arms]
        # About how far this reward's noise moves the gaps. The target's many moves mostly cancel.
        moved = (self.noise / 2 * (n > 1) * np.where(arms == target, n**-1.5, 1 / n)).astype("f4")
        by_ucb, by_greedy = np.full((2, len(arms)), 1 / n_arms)
        rows = self._ucb_rows
        by_ucb[rows] = belief_ucb.narrow(
            self._intervals, self.beta_weights, rows, arms, telling, moved, target
        )
        rows = self._greedy_rows
        chances = self._if_greedy[0]
        belief_greedy.narrow(
            self._cumulative,
            rows,
            arms,
            telling,
            self._leads,
            chances,
            self._epsilon_if_greedy,
            moved,
            target,
        )
        chance = chances[rows, arms[rows], None]
        weights = self.epsilon_weights[rows] * (EPSILONS / n_arms + (1 - EPSILONS) * chance)
        by_greedy[rows] = weights.sum(axis=1)
        self.epsilon_weights[rows] = weights / by_greedy[rows, None]
        likelihood = self.ucb * by_ucb + (1 - self.ucb) * by_greedy
        self.ucb = np.clip(self.ucb * by_ucb / likelihood, _DORMANT / 10, 1 - _DORMANT / 10)
        self.surprise = np.maximum(self.surprise - np.log(likelihood * n_arms), 0)
        self._foresee()

    def _foresee(self) -> None:
        books = self.books
        target = self.game.target
        self._ucb_rows = np.flatnonzero(self.ucb > _DORMANT)
        self._greedy_rows = np.flatnonzero(self.ucb < 1 - _DORMANT)
        bonuses = np.float32(math.sqrt(math.log(books.t))) * books.widths
        self._leads = books.shifts[:, [target]] - books.shifts
        belief_ucb.foresee(
            self._intervals,
            self.beta_weights,
            BETAS,
            self._if_ucb,
            self._ucb_rows,
            books.due,
            books.shifts,
            bonuses,
            target,
        )
        belief_greedy.foresee(
            self._cumulative, self._if_greedy, self._greedy_rows, books.due, self._leads, target
        )
        self._epsilon_if_greedy = np.einsum("eh,h->e", self.epsilon_weights, EPSILONS)
        self.epsilon = (1 - self.ucb) * self._epsilon_if_greedy
        self.beta = self.ucb * np.einsum("eh,h->e", self.beta_weights, BETAS)
        difference = self.ucb.astype("f4")[:, None] * (self._if_ucb - self._if_greedy)
        self.chances, self.gap, self.doubt = self._if_greedy + difference
        bonus_leads = self.beta.astype("f4")[:, None] * (bonuses[:, [target]] - bonuses)
        self.margin = self.gap - self._leads - bonus_leads
