"""A tabular world as a learning principal meets it: the paper's teaching MDP."""

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.mdp import one_hot
from teachlib.games.tabular import TabularWorld
from teachlib.games.tabular_lives import Lives
from teachlib.games.teaching import ADJUSTMENTS


class TabularMDP:
    """Actions 0, 1 and 2 adjust the reward by -1, 0 and +1.

    A network learns best from numbers of one size, whatever Y's own. So Y has a standard form, in
    which its median over the table is 0, and the furthest Y (or alpha, if larger) is 10 away.

    Args:
        standardised: Whether the rewards are in that form too, or are the outcomes themselves.
    """

    n_actions = len(ADJUSTMENTS)

    def __init__(self, world: TabularWorld, standardised: bool = False) -> None:
        self.world = world
        self.horizon = world.horizon
        self.standardised = standardised
        possible = world.system_rewards[world.chances > 0]
        self.origin = np.median(possible)
        self.unit = abs(possible - self.origin).max(initial=world.alpha) / 10 or 1

    def standard(self, rewards: Floats) -> Floats:
        return (rewards - self.origin) / self.unit

    def reset(self, dice: Dice) -> Floats:
        self.lives = Lives(self.world, dice)
        return self.observe(self.lives)

    def step(self, actions: Ints) -> tuple[Floats, Floats]:
        outcomes = self.lives.step(np.take(ADJUSTMENTS, actions))
        return self.observe(self.lives), self.standard(outcomes) if self.standardised else outcomes

    def observe(self, lives: Lives) -> Floats:
        """This step's choice and rewards, and what the principal's own Q-table prefers.

        An action's lead matters more than its value: it says whether the agent would choose so
        again. The factors bring the features to sizes at which they are learned about equally fast.
        """
        table = lives.shadow.table
        choice = one_hot(lives.state * table.shape[2] + lives.action, table[0].size)
        preferred = table == table.max(axis=2, keepdims=True)
        preferences = preferred - preferred.mean(axis=2, keepdims=True)
        amounts = np.arcsinh([lives.reward, self.standard(lives.system_reward), 3 * lives.lead()])
        columns = 3 * choice, preferences.reshape(choice.shape) / 2, *amounts, *lives.clocks()
        return np.column_stack(columns).astype(np.float32)
