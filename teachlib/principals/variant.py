"""The choices that make MERMAIDE what it is, each in a place where it can be changed."""

from dataclasses import dataclass
from inspect import getattr_static

import numpy as np
from scipy.special import softmax
from torch import Tensor, nn

from teachlib.arrays import Floats, Ints
from teachlib.games.incentive import IncentiveGame
from teachlib.games.mdp import one_hot
from teachlib.limits import SettingError
from teachlib.principals.rollout import Rollout
from teachlib.principals.weights import Weights
from teachlib.principals.world_model import WorldModel


@dataclass(frozen=True)
class Seen:
    """All that a policy may be told before a step. Arrays have a row for each episode."""

    game: IncentiveGame
    arms: Ints
    """The pulls so far, `(episodes, t)`. The first column is -1, for "no arm yet"."""
    levels: Floats
    """The payments so far, `(episodes, t)`. The first column is 0."""
    next_arm: Ints | None
    """The coming pull, for an oracle."""
    world_logits: Floats | None
    """The world model's logits for the coming pull, if there is a world model."""

    @property
    def t(self) -> int:
        """The coming step, from 1."""
        return self.arms.shape[1]

    @property
    def chances(self) -> Floats:
        """The world model's chance of each arm, `(episodes, arms)`."""
        if self.world_logits is None:
            raise SettingError('seen.chances needs a world model: put "predicted arm" in inputs.')
        return softmax(self.world_logits, axis=1)

    def code(self, name: str) -> Floats:
        """One of the paper's inputs, one-hot. "No arm yet" is a value of the last arm."""
        if name == "last arm":
            return one_hot(self.arms[:, -1] + 1, self.game.n_arms + 1)
        if name == "last level":
            return self.levels[:, -1:] == self.game.levels
        if name == "next arm" and self.next_arm is not None:
            return one_hot(self.next_arm, self.game.n_arms)
        if name == "predicted arm" and self.world_logits is not None:
            return one_hot(self.world_logits.argmax(axis=1), self.game.n_arms)
        raise SettingError(
            f'There is no input {name!r}. There are "last arm", "last level" and, if they are in '
            'the variant\'s inputs, "next arm" and "predicted arm".'
        )


class Variant:
    """MERMAIDE. Derive from it, change any part, and give it to `MermaideRun` as the method."""

    inputs: tuple[str, ...] = ("last arm", "last level", "predicted arm")
    """What `features` joins. "predicted arm" brings a world model, and "next arm" an oracle."""

    meta_learns: bool = True
    """Whether MAML trains the policy. Otherwise REINFORCE does, and only the test takes shots."""

    @property
    def oracle(self) -> bool:
        return "next arm" in self.inputs

    @property
    def has_world_model(self) -> bool:
        return "predicted arm" in self.inputs

    def features(self, seen: Seen) -> Floats:
        """The policy's inputs at one step, `(episodes, width)`, of any one width."""
        return np.concatenate([seen.code(name) for name in self.inputs], axis=1, dtype=np.float32)

    def policy_network(self, n_inputs: int, n_outputs: int) -> nn.Module | None:
        """A new recurrent module with an output for each level, or `None` for the paper's GRU."""
        return None

    def world_network(self, n_inputs: int, n_outputs: int) -> nn.Module | None:
        """The same for the world model, with an output for each arm."""
        return None

    def shot_loss(self, loss: Tensor, shot: Rollout, advantages: Tensor) -> Tensor:
        """The loss that a shot minimises, given the usual `loss`. Both are sums over agents."""
        return loss

    def shot_step(self, before: Weights, after: Weights) -> Weights:
        """Each agent's weights after a shot, given those `before` and `after` the SGD step."""
        return after

    def training_loss(self, loss: Tensor, played: Rollout) -> Tensor:
        """What training descends for the policy, given REINFORCE's `loss` on these episodes."""
        return loss

    def world_loss(self, logits: Tensor, arms: Tensor) -> Tensor:
        """The loss of logits `(episodes, steps, arms)` for the pulls `(episodes, steps)`."""
        return WorldModel.loss(logits, arms)


def require_a_change(variant: Variant) -> None:
    """Refuse a variant that has parts of its own but overrides none, as after a misspelling."""
    parts = {name for name in dir(variant) if not name.startswith("_")} - {"revision"}
    known = parts & vars(Variant).keys()
    overrides = any(getattr_static(variant, name) is not vars(Variant)[name] for name in known)
    if parts != known and not overrides:
        raise SettingError(
            f"{type(variant).__name__} would be MERMAIDE itself, since nothing calls "
            f"{sorted(parts - known)}. A variant overrides some of {sorted(known)}."
        )


def checked_features(variant: Variant, seen: Seen, width: int | None = None) -> Floats:
    """The variant's features, or an error that says what is wrong with them."""
    features = variant.features(seen)
    shape: tuple[int, ...] = getattr(features, "shape", ())
    if len(shape) != 2 or shape != (len(seen.arms), width or shape[1]):
        raise SettingError(
            f"{type(variant).__name__}.features must return one array (episodes, width), as wide "
            f"at every step: here ({len(seen.arms)}, {width or 'any'}), not "
            f"{shape or type(features).__name__}."
        )
    features = np.asarray(features, np.float32)
    if not np.isfinite(features).all():
        raise SettingError(f"{type(variant).__name__}.features gave NaN or infinity.")
    return features


def policy_shape(variant: Variant, game: IncentiveGame) -> tuple[int, int]:
    """The policy's numbers of inputs and outputs. A made-up first step shows the inputs."""
    zeros = np.zeros((2, game.n_arms))
    arms = np.full((2, 1), -1)
    next_arm = np.zeros(2, int) if variant.oracle else None
    seen = Seen(game, arms, zeros[:, :1], next_arm, zeros if variant.has_world_model else None)
    return checked_features(variant, seen).shape[1], len(game.levels)


def checked_loss(loss: Tensor, name: str) -> Tensor:
    """A variant's loss, or an error that names the method which returned it."""
    if not (getattr(loss, "requires_grad", False) and loss.ndim == 0):
        raise SettingError(
            f"{name} must return one number, a tensor computed from the logits, not {loss!r:.80}"
        )
    return loss
