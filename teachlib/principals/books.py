"""What a principal in MERMAIDE's game knows exactly, from the pulls and its own payments."""

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.games.incentive import IncentiveGame


def deviation(game: IncentiveGame) -> float:
    """The standard deviation of the game's reward noise. With coins, that of a typical one."""
    return 0.45 if game.noise == "coin" else float(game.noise)


class Books:
    """One episode's books, by episode and arm: the `counts`, their inverse roots `widths`, and the
    `shifts` that the payments have added to the agent's means.

    By episode, `rarest` is the least pulled arm, and `due` is the first untried one or -1. `spent`
    is the sum of the payments, and `balance` the score so far less the `1 / n_arms` a step that
    uniform pulls would bring. `hit` and `effects` say whether the last pull was the target, and
    what its payment added to the agent's reward. `t` is the coming step.
    """

    def __init__(self, game: IncentiveGame, n_episodes: int) -> None:
        self.game = game
        self.t = 1
        self.episodes = np.arange(n_episodes)
        self.counts, self.shifts, self.widths = np.zeros((3, n_episodes, game.n_arms), np.float32)
        self.rarest, self.due = np.zeros((2, n_episodes), int)
        self.spent, self.balance = np.zeros((2, n_episodes))
        self.hit = np.zeros(n_episodes, bool)

    @property
    def steps_left(self) -> int:
        """How many steps remain in the episode, counting the coming one."""
        return self.game.horizon + 1 - self.t

    def observe(self, arms: Ints, levels: Floats) -> None:
        pulled = self.episodes, arms
        self.hit = arms == self.game.target
        self.spent += levels
        self.balance += self.hit - self.game.cost * levels - 1 / self.game.n_arms
        self.effects = levels * np.where(self.hit, 1, -self.game.penalty)
        self.counts[pulled] = counts = self.counts[pulled] + 1
        self.shifts[pulled] += (self.effects - self.shifts[pulled]) / counts
        self.widths[pulled] = counts**-0.5
        self.rarest = self.counts.argmin(axis=1)
        self.due = np.where(self.counts[self.episodes, self.rarest], -1, self.rarest)
        self.t += 1
