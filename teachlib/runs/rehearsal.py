"""Fixed episodes of MERMAIDE's game, by which an agent is recognised."""

import numpy as np

from teachlib.agents import Agent
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, View


class _EveryHabit:
    """Pays never in some episodes and always in others; at random, or after a miss."""

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        self.game, self.dice = game, dice
        self.chances = np.linspace(-0.1, 1.1, len(dice))
        self.reacts = np.arange(len(dice)) % 2 == 0

    def act(self, view: View) -> Floats:
        levels = np.take(self.game.levels, -1 - self.dice.integers(len(self.game.levels[1:]) or 1))
        rests = self.reacts & (view.last_arm == self.game.target)
        return levels * ((self.dice.uniform() < self.chances) & ~rests)


def fixed_episodes(game: IncentiveGame, agent: Agent) -> Floats:
    """A hundred episodes under all sorts of payment: the pulls, the rewards and the score."""
    played = game.play(agent, _EveryHabit(), game.population(100, split="rehearsal"))
    return np.column_stack([played.arms, played.rewards, played.score])
