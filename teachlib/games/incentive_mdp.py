"""MERMAIDE's bandit game as an MDP, with the history squeezed into counts as RL2RL would."""

import numpy as np

from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, IncentiveState, Population, View
from teachlib.games.mdp import one_hot


class Counts:
    """The features: each arm's pulls and mean level, the last arm and level, and the time.

    As the game's rules require, rewards and the next pull stay hidden.
    """

    def __init__(self, game: IncentiveGame, n_episodes: int) -> None:
        self.game = game
        self.counts, self.paid = np.zeros((2, n_episodes, game.n_arms))

    def observe(self, view: View) -> Floats:
        """Take in the last step. Call it once a step."""
        pulled = one_hot(view.last_arm, self.game.n_arms)
        level = view.last_level[:, None]
        self.counts += pulled
        self.paid += pulled * level
        columns = [
            np.sqrt(self.counts / self.game.horizon),
            self.paid / np.maximum(self.counts, 1),
            pulled,
            level,
            np.full_like(level, view.t / self.game.horizon),
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32)


class IncentiveMDP:
    """Action i pays `game.levels[i]`. `base_rewards` holds one row for each episode."""

    def __init__(self, game: IncentiveGame, agent: Agent, base_rewards: Floats) -> None:
        self.game = game
        self.agent = agent
        self.base_rewards = base_rewards
        self.horizon = game.horizon
        self.n_actions = len(game.levels)

    def reset(self, dice: Dice) -> Floats:
        self.state = IncentiveState(self.game, self.agent, Population(self.base_rewards, dice))
        self.features = Counts(self.game, len(dice))
        return self.features.observe(self.state.view())

    def step(self, actions: Ints) -> tuple[Floats, Floats]:
        rewards = self.state.step(np.take(self.game.levels, actions))
        return self.features.observe(self.state.view()), rewards
