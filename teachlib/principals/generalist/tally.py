"""What the Generalist sees: the pulls and its own payments, by arm, and the game's rules."""

import math
from typing import Any

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.books import Books, deviation

N_ARM_FEATURES, N_GAME_FEATURES = 21, 14


class Tally(Books):
    """The books, with what else the Generalist remembers of one episode.

    `leads` holds each arm's shift and `sqrt(ln t / n)`, each less the target's. `at_own_pull` and
    `at_hit` are what `leads` was when the agent last chose that arm, and the target.
    """

    level: Floats

    def __init__(self, game: IncentiveGame, n_episodes: int, is_first: bool) -> None:
        super().__init__(game, n_episodes)
        self.is_first = is_first
        shape = n_episodes, game.n_arms
        self.recent_shifts, self.recency = np.zeros((2, *shape), "f4")
        self.leads, self.at_own_pull, self.at_hit, self.over_pulled = np.zeros((4, 2, *shape), "f4")
        self.level, self.pay_rate = np.zeros((2, n_episodes))
        self.pulled = np.zeros(shape, bool)

    def observe(self, arms: Ints, levels: Floats) -> None:
        super().observe(arms, levels)
        game = self.game
        pulled = self.episodes, arms
        self.level = levels
        self.pulled = np.arange(game.n_arms) == arms[:, None]
        self.over_pulled = self.leads - self.leads[:, self.episodes, arms, None]
        np.copyto(self.at_own_pull, self.leads, where=self.pulled)
        np.copyto(self.at_hit, self.leads, where=self.hit[:, None])
        self.recent_shifts[pulled] += 0.3 * (self.effects - self.recent_shifts[pulled])
        self.recency += 0.1 * (self.pulled - self.recency)
        self.pay_rate += 0.1 * (levels - self.pay_rate)
        both = np.stack([self.shifts, np.sqrt(math.log(self.t) / np.maximum(self.counts, 1))])
        self.leads = both - both[..., game.target, None]

    def features(self, gaps: Floats, setting: Floats) -> tuple[Floats, Floats]:
        """`(episodes, arms, features)` and `(episodes, features)`. `gaps` and `setting` are the
        network's own last guesses, which thus feed back to every arm.
        """
        game = self.game
        untried = self.counts == 0
        arms = np.arange(self.game.n_arms)
        beta = setting[:, :1].clip(0) / 2

        def squashed(leads: Floats, gap: Floats | float = 0) -> Floats:
            """Fine near 0, where a choice tips, and coarse far from it."""
            return np.arcsinh(10 * (gap + leads[0] + beta * leads[1])) / 2

        noise = 2 * math.sqrt(min(deviation(game), 1))
        clock = [10 / (self.t + 9), not self.is_first]
        by_arm = [
            arms == game.target,
            self.pulled,
            untried,
            arms == self.rarest[:, None],
            1 / np.sqrt(self.counts + 0.5),
            self.recent_shifts,
            3 * self.recency,
            *2 * self.leads,
            3 * gaps,
            squashed(self.leads, gaps),
            squashed(self.over_pulled, gaps - (gaps * self.pulled).sum(axis=1, keepdims=True)),
            squashed(self.leads - self.at_own_pull),
            squashed(self.leads - self.at_hit),
            *(each[:, None] for each in (self.level, self.hit, setting[:, 0], setting[:, 1])),
            *clock,
            noise,
        ]
        whole = [
            min(self.steps_left / 150, 2),
            10 / (self.steps_left + 10),
            *clock,
            noise,
            min(game.penalty, 2) - 1,
            min(game.cost, 3) - 1,
            self.level,
            self.hit,
            np.tanh(self.balance / 30),
            self.pay_rate,
            10 / game.n_arms - 1,
            untried.mean(axis=1),
            np.minimum(self.counts.min(axis=1) / 5, 2),
        ]
        return _stacked(by_arm, self.counts.shape), _stacked(whole, self.episodes.shape)


def _stacked(features: list[Any], shape: tuple[int, ...]) -> Floats:
    """As `np.stack` on the last axis, but broadcasting, and several times quicker."""
    stacked = np.empty((len(features), *shape), np.float32)
    for row, feature in zip(stacked, features, strict=True):
        row[...] = feature
    return np.ascontiguousarray(np.moveaxis(stacked, 0, -1))
