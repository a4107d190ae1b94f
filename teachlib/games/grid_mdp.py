"""The grid world as its principal meets it."""

import numpy as np

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.grid import MOVES, GridLives, GridWorld
from teachlib.games.mdp import one_hot
from teachlib.games.tabular_lives import Lives
from teachlib.games.tabular_mdp import TabularMDP


class GridMDP(TabularMDP):
    """The features are the paper's: a Q-table, the principal's maps of this agent's visits and of
    the mean Y in each cell, and the present step. Neither goal's place is among them.

    The Q-table is the principal's own. With the default agent it equals the agent's.
    """

    def __init__(self, game: GridWorld, standardised: bool = False) -> None:
        super().__init__(game.tabular(), standardised)
        self.game = game

    def reset(self, dice: Dice) -> Floats:
        self.lives = GridLives(self.game, dice)
        self.visits, self.earned = np.zeros((2, len(dice), self.game.size**2), np.float32)
        return self.observe(self.lives)

    def observe(self, lives: Lives) -> Floats:
        n_cells = self.game.size**2
        arrival = one_hot(lives.arrival, n_cells)
        # The logarithm keeps any prize in a network's range.
        worth = np.copysign(np.log1p(abs(lives.system_reward)), lives.system_reward)
        self.visits += arrival
        self.earned += arrival * worth[:, None]
        columns = (
            lives.shadow.table.reshape(len(worth), -1) / 10,
            self.visits / lives.t,
            self.earned / np.maximum(self.visits, 1),
            one_hot(lives.state, n_cells),
            one_hot(lives.action, len(MOVES)),
            arrival,
            lives.reward,
            worth,
            *lives.clocks(),
        )
        return np.column_stack(columns).astype(np.float32)
