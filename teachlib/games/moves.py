"""The players that a game is given, and checks on the moves that they hand to it."""

import io
import pickle
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any, ClassVar, TypeVar

import cloudpickle
import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Expected, SettingError

Player = TypeVar("Player")


class IllegalMove(Expected, ValueError):
    """An agent or a principal returned something that the game does not allow."""


class Withholding:
    """A view whose field `secret` is `None` but for an oracle. Reading it then is an error."""

    secret: ClassVar[str]

    def __post_init__(self) -> None:
        if vars(self)[self.secret] is None:
            del vars(self)[self.secret]

    def __getattr__(self, name: str) -> Any:
        if name == self.secret:
            raise AttributeError(
                f"view.{name} is only for a principal whose class says oracle = True"
            )
        raise AttributeError(f"a view has no {name}. It has {', '.join(vars(self))}")


def own_copy(player: Player) -> Player:
    """A whole copy to play with, or a `SettingError` that says what cannot be copied."""
    stream = io.BytesIO()
    writer = _Writer(stream)
    try:
        writer.dump(player)
        stream.seek(0)
        reader = pickle.Unpickler(stream)
        reader.persistent_load = writer.aside.get  # type: ignore[method-assign]
        return reader.load()
    except Exception as error:  # Pickling fails in many ways.
        raise SettingError(
            f"{type(player).__name__} cannot be copied ({error}). Games play with copies, so make "
            "that part in reset(), or keep it outside the object."
        ) from error


class _Writer(cloudpickle.Pickler):
    """Sets code aside, so that a copy has the very same classes, modules and top-level functions.

    Otherwise, loading would give a notebook's live class new methods, cut off from its globals.
    """

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.aside: dict[int, object] = {}

    def persistent_id(self, part: object) -> int | None:
        # A function made inside another may close over the player, so it is copied too.
        is_top_level = type(part) is FunctionType and "<locals>" not in part.__code__.co_qualname
        if is_top_level or isinstance(part, type | ModuleType):
            self.aside[id(part)] = part
        return id(part) if id(part) in self.aside else None


def started(agent: Player, n_arms: int, dice: Dice) -> Player:
    """A copy of a bandit agent, ready for one episode for each stream."""
    if not hasattr(agent, "reset") or isinstance(agent, type):
        raise IllegalMove(
            f"An agent must be an object with reset, act and learn, not {agent!r}. For a class "
            "that plays one episode at a time, use teachlib.OneAtATime."
        )
    copied: Any = own_copy(agent)
    copied.reset(n_arms, dice)
    return copied


def _illegal(player: object, problem: str) -> IllegalMove:
    return IllegalMove(f"{type(player).__name__}.act() returned {problem}")


def _one_number_each(player: object, move: object, n_episodes: int) -> Array:
    try:
        numbers = np.array(move)  # A copy: the player may reuse its array.
    except ValueError:  # Rows of unequal length.
        numbers = np.array(None)
    if numbers.dtype.kind not in "biuf":
        raise _illegal(player, f"{move!r:.60}; it must return an array of numbers")
    if numbers.shape != (n_episodes,):
        raise _illegal(
            player,
            f"shape {numbers.shape}; it must return one number for each episode, shape "
            f"({n_episodes},)",
        )
    return numbers


def checked_arms(
    agent: object, move: object, n_episodes: int, n_arms: int, noun: str = "arm"
) -> Ints:
    """The agent's move as indices, or an `IllegalMove` that names the agent and says `noun`."""
    arms = _one_number_each(agent, move, n_episodes)
    wrong = (arms < 0) | (arms >= n_arms)
    if arms.dtype.kind == "f":
        wrong |= arms != np.floor(arms)
    if np.count_nonzero(wrong):  # Much quicker than `any` on a small batch.
        raise _illegal(
            agent, f"{noun} {arms[wrong][0]}; it must be a whole number, 0 to {n_arms - 1}"
        )
    return arms.astype(np.int64, copy=False)


def checked_levels(
    principal: object, move: object, n_episodes: int, allowed: Sequence[float] | None
) -> Floats:
    """The principal's move as levels, or an `IllegalMove`. `None` allows any finite number."""
    levels = _one_number_each(principal, move, n_episodes).astype(float, copy=False)
    if allowed is None:
        if not np.isfinite(levels).all():
            raise _illegal(principal, "NaN or an infinite adjustment")
        return levels
    if sum(np.count_nonzero(levels == level) for level in allowed) < n_episodes:
        wrong = levels[~np.isin(levels, allowed)][0]
        raise _illegal(principal, f"level {wrong}; the game allows {tuple(allowed)}")
    return levels
