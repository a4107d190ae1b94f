"""Lets an ordinary agent, which plays one episode at a time, into the batched games."""

import inspect
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import SettingError


@dataclass
class OneAtATime:
    """Plays a batch with one ordinary agent for each episode.

    The agents may draw from the global `random` or `numpy.random`. Both are seeded from the
    episode's dice before each call, so every principal meets the same luck, and are then put back.
    A generator that an agent keeps as an attribute is seeded once, from the same dice.

    Args:
        make: Makes a fresh agent; a class will do. It is given the number of arms as `n_arms`, or
            else as its one argument that has no default.
        choose: The name of its method that takes nothing and returns an arm.
        update: The name of its method that takes the arm and the reward.
    """

    make: Callable[..., Any]
    choose: str = "act"
    update: str = "learn"

    def __post_init__(self) -> None:
        if not callable(self.make):
            raise TypeError(f"OneAtATime takes a class or a function, not the object {self.make!r}")

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.dice = dice
        self.agents = self._each(lambda _: self._new(n_arms))

    def _new(self, n_arms: int) -> Any:
        takes = inspect.signature(self.make).parameters
        needs = [p for p in takes.values() if p.default is p.empty and "VAR" not in p.kind.name]
        if len(needs) > 1 or not (needs or "n_arms" in takes):
            raise SettingError(
                f"OneAtATime cannot tell how to give {self.make!r} the number of arms. Wrap it, "
                "as in OneAtATime(lambda n_arms: Mine(0.1, n_arms))."
            )
        agent = self.make(n_arms=n_arms) if "n_arms" in takes else self.make(n_arms)
        if missing := [name for name in (self.choose, self.update) if not hasattr(agent, name)]:
            raise SettingError(
                f"{type(agent).__name__} has no method {missing[0]}. Give OneAtATime the names of "
                "yours, as choose and update."
            )
        for name, held in list(getattr(agent, "__dict__", {}).items()):
            if isinstance(held, np.random.Generator):
                setattr(agent, name, np.random.default_rng(random.getrandbits(32)))
            elif isinstance(held, np.random.RandomState | random.Random):
                setattr(agent, name, type(held)(random.getrandbits(32)))
        return agent

    def act(self) -> Array:
        return np.array(self._each(lambda i: getattr(self.agents[i], self.choose)()))

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self._each(lambda i: getattr(self.agents[i], self.update)(int(arms[i]), float(rewards[i])))

    def _each(self, call: Callable[[int], Any]) -> list[Any]:
        results = []
        with _generators_put_back():
            for episode, seed in enumerate(self.dice.integers(2**32).tolist()):
                random.seed(seed + 2**32)  # Another seed, since both are the same generator.
                np.random.seed(seed)  # noqa: NPY002
                results.append(call(episode))
        return results


@contextmanager
def _generators_put_back() -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
