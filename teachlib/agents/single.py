"""Lets an ordinary agent, which plays one episode at a time, into the batched games."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice


@dataclass
class OneAtATime:
    """Plays a batch with one ordinary agent for each episode.

    The agents may draw from the global `random` or `numpy.random`. Both are seeded from the
    episode's dice before each call, so every principal meets the same luck, and are then put back.

    Args:
        make: From the number of arms to a fresh agent. A class will do.
        choose: The name of its method that takes nothing and returns an arm.
        update: The name of its method that takes the arm and the reward.
    """

    make: Callable[[int], Any]
    choose: str = "act"
    update: str = "learn"

    def __post_init__(self) -> None:
        if not callable(self.make):
            raise TypeError(f"OneAtATime takes a class or a function, not the object {self.make!r}")

    def reset(self, n_arms: int, dice: Dice) -> None:
        self.dice = dice
        self.agents = self._each(lambda _: self.make(n_arms))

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
