"""RL2RL's teaching MDP: the bandit game, with the agent's history squeezed into features."""

from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.mdp import one_hot
from teachlib.games.moves import own_copy
from teachlib.games.teaching import (
    ADJUSTMENTS,
    Environments,
    TeachingGame,
    TeachingState,
    TeachingView,
)
from teachlib.limits import Checked, Range


class Features(Protocol):
    """The paper's history extractor. It is given the principal's view, and nothing else."""

    def reset(self, game: TeachingGame, n_episodes: int) -> None:
        """Forget everything."""

    def observe(self, view: TeachingView) -> Floats:
        """Take in one step, and return `(episodes, *features)`."""


def present(view: TeachingView, game: TeachingGame) -> list[Floats]:
    """This step's arm, both rewards, and the share of the agent's life that has passed."""
    elapsed = np.full(len(view.arm), view.t / game.horizon)
    now = np.stack([view.reward, view.system_reward, elapsed], axis=1)
    return [one_hot(view.arm, game.n_arms), now]


@dataclass
class Summary:
    """The paper's features: each arm's pulls and mean adjusted reward, and the present step."""

    def reset(self, game: TeachingGame, n_episodes: int) -> None:
        self.game = game
        self.counts: Floats = np.zeros((n_episodes, game.n_arms))
        self.sums: Floats = np.zeros((n_episodes, game.n_arms))
        self._row_starts = np.arange(n_episodes) * game.n_arms

    def observe(self, view: TeachingView) -> Floats:
        if view.t > 1:
            cells = self._row_starts + view.last_arm
            self.counts.ravel()[cells] += 1
            self.sums.ravel()[cells] += view.last_shown
        return self.describe(view)

    def describe(self, view: TeachingView) -> Floats:
        means = self.sums / np.maximum(self.counts, 1)
        shares = np.sqrt(self.counts / self.game.horizon)  # The root spreads out small counts.
        return np.concatenate([means, shares, *present(view, self.game)], axis=1, dtype=np.float32)


@dataclass
class Truncated(Checked):
    """The last `length` pulls and adjusted rewards, newest first, and the present step."""

    length: Annotated[int, Range(0, 50)] = 5

    def reset(self, game: TeachingGame, n_episodes: int) -> None:
        self.game = game
        self.recent: Floats = np.zeros((n_episodes, self.length * (game.n_arms + 1)))

    def observe(self, view: TeachingView) -> Floats:
        newest = [one_hot(view.last_arm, self.game.n_arms), view.last_shown[:, None]]
        self.recent = np.concatenate([*newest, self.recent], axis=1)[:, : self.recent.shape[1]]
        return np.concatenate([self.recent, *present(view, self.game)], axis=1, dtype=np.float32)


class TeachingMDP:
    """Actions 0, 1 and 2 adjust the reward by -1, 0 and +1.

    `environments` holds one bandit for each principal. Without it, each episode draws its own.
    """

    n_actions = len(ADJUSTMENTS)

    def __init__(
        self, game: TeachingGame, features: Features, environments: Environments | None = None
    ) -> None:
        self.game = game
        self.horizon = game.horizon
        self.environments = environments
        self.features = own_copy(features)

    def reset(self, dice: Dice) -> Floats:
        fixed = self.environments
        episodes = self.game.draw(dice) if fixed is None else fixed.visited_by(dice)
        self.state = TeachingState(self.game, episodes)
        self.features.reset(self.game, len(dice))
        return self.features.observe(self.state.view())

    def step(self, actions: Ints) -> tuple[Floats, Floats]:
        outcomes = self.state.step(np.take(ADJUSTMENTS, actions))
        return self.features.observe(self.state.view()), outcomes
