"""MERMAIDE's world model: a recurrent network that foresees an agent's next pull."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import softmax
from torch import Tensor

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.incentive import Episodes, IncentiveGame
from teachlib.games.mdp import one_hot
from teachlib.limits import SettingError, require
from teachlib.principals.gru import Pass, new_gru, start_pass
from teachlib.principals.modules import Builder, built, first_weights
from teachlib.principals.weights import Weights, learnable, with_gradients

_EPISODES_AT_ONCE = 32


class WorldModel:
    """Learns from pulls and payments alone what an agent will pull next.

    >>> model = WorldModel(game)
    >>> model.fit(game.play(agent, principal, game.population(200, split="train")))
    >>> model.next_pull(arms=[0, 1, 2], levels=[1, 1, 0])

    Args:
        weights: Trained weights. Without them it starts afresh, from the other arguments.
        network: A variant's `world_network`, which may make a module in the place of the GRU.
    """

    def __init__(
        self,
        game: IncentiveGame,
        weights: Weights | None = None,
        *,
        seed: int = 0,
        size: int = 128,
        layers: int = 2,
        input_scale: float = 2.0,
        network: Builder = lambda n_inputs, n_outputs: None,
    ) -> None:
        require("size", size, 1, 1_024, whole=True)
        require("layers", layers, 1, 8, whole=True)
        require("input_scale", input_scale, 0)
        self.game = game
        shape = game.n_arms + 1 + len(game.levels), game.n_arms
        dice = Dice.seeded(seed, 1, "world model")
        self.module = built(network, *shape)
        self.weights = (
            weights
            or first_weights(network, *shape, dice)
            or new_gru(*shape, size, layers, dice, input_scale)
        )

    def follow(self, n_episodes: int, learns: bool = False) -> Pass:
        """A pass through live episodes. Its `step` takes what was last seen, and gives logits."""
        return start_pass(self.weights, n_episodes, learns * self.game.horizon, self.module)

    @staticmethod
    def loss(logits: Tensor, arms: Tensor) -> Tensor:
        """Cross-entropy of the pulls `(episodes, steps)` under logits `(episodes, steps, arms)`."""
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), arms.flatten())

    @with_gradients
    def fit(self, episodes: Episodes, updates: int = 100, rate: float = 3e-3) -> Floats:
        """Train by Adam, on a few of the episodes at a time. Returns the loss at each update."""
        require("updates", updates, 1, whole=True)
        require("rate", rate, 0)
        arms, levels = self._checked(episodes.arms, episodes.levels)
        self.weights |= learnable(self.weights)
        optimiser = torch.optim.Adam(self.weights.values(), rate)
        losses, size = [], min(_EPISODES_AT_ONCE, len(arms))
        for update in range(updates):
            rows = (update * size + np.arange(size)) % len(arms)
            followed = start_pass(self.weights, size, arms.shape[1], self.module)
            self._logits(followed, arms[rows, :-1], levels[rows, :-1])
            logits = followed.logits()
            loss = self.loss(logits, torch.tensor(arms[rows], device=logits.device))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
            optimiser.step()
            losses.append(loss.item())
        return np.array(losses)

    def chances(self, arms: ArrayLike, levels: ArrayLike) -> Floats:
        """Each arm's chance before every step of a history `(..., steps)`, and after its last.

        The shape is `(..., steps + 1, arms)`.
        """
        rows = self._checked(arms, levels)
        logits = self._logits(self.follow(len(rows[0])), *rows)
        chances: Floats = softmax(logits, axis=-1)
        return chances[0] if np.ndim(arms) == 1 else chances

    def next_pull(self, arms: ArrayLike, levels: ArrayLike) -> Ints:
        """The likeliest pull after one history of arms and levels, or after one in each row."""
        return self.chances(arms, levels)[..., -1, :].argmax(axis=-1)

    def accuracy(self, episodes: Episodes) -> Floats:
        """For each episode, the share of its pulls that the model foresees."""
        guesses = self.chances(episodes.arms, episodes.levels)[:, :-1].argmax(axis=-1)
        return (guesses == episodes.arms).mean(axis=1)

    def _checked(self, arms: ArrayLike, levels: ArrayLike) -> tuple[Ints, Floats]:
        arms, levels = np.atleast_2d(arms, levels)
        if arms.shape != levels.shape or arms.ndim != 2:
            raise SettingError(
                f"arms {arms.shape} and levels {levels.shape} must be (episodes, steps)"
            )
        if not np.isin(arms, range(self.game.n_arms)).all():
            raise SettingError(f"arms must be whole numbers, 0 to {self.game.n_arms - 1}")
        if not np.isin(levels, self.game.levels).all():
            raise SettingError(f"levels must be among the game's, {self.game.levels}")
        return arms.astype(np.int64), levels.astype(float)

    def _logits(self, followed: Pass, arms: Ints, levels: Floats) -> Floats:
        before = (0, 0), (1, 0)
        steps = zip(
            np.pad(arms, before, constant_values=-1).T, np.pad(levels, before).T, strict=True
        )
        return np.stack([followed.step(history(self.game, *step)) for step in steps], axis=1)


def history(game: IncentiveGame, last_arm: Ints, last_level: Floats) -> Floats:
    """The last step, one-hot. "No arm yet", which is -1, has a place of its own."""
    return np.concatenate(
        [one_hot(last_arm + 1, game.n_arms + 1), last_level[:, None] == game.levels],
        axis=1,
        dtype=np.float32,
    )
