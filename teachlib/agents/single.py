"""Lets an ordinary agent, which plays one episode at a time, into the batched games."""

import inspect
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.generators import generators_in, globals_put_back, seed_all
from teachlib.limits import SettingError

_REPLAYED = 3  # The episodes of each batch that are played again, to check that they repeat.


class _Life:
    """One agent in one episode. Every call to it comes with a seed for all its generators."""

    def __init__(self, make: Callable[[], Any], seed: int, keeps_calls: bool = False) -> None:
        seed_all(seed)
        self.agent = make()
        self.seed = seed
        self.keeps_calls = keeps_calls
        self.generators = generators_in(self.agent)
        self.calls: list[tuple[int, str, tuple[Any, ...], Any]] = []

    def call(self, seed: int, method: str, *arguments: Any) -> Any:
        seed_all(seed, self.generators)
        result = getattr(self.agent, method)(*arguments)
        if self.keeps_calls:
            self.calls.append((seed, method, arguments, None if arguments else np.copy(result)))
        return result

    def repeats(self, make: Callable[[], Any]) -> bool:
        """Whether a new agent, alone and with the same luck and rewards, makes the same pulls."""
        twin = _Life(make, self.seed)
        for seed, method, arguments, pull in self.calls:
            result = twin.call(seed, method, *arguments)
            if pull is not None and not np.array_equal(result, pull):
                return False
        return True


@dataclass
class OneAtATime:
    """Plays a batch with one ordinary agent for each episode.

    Before each call, the episode's dice seed the global generators of `random`, NumPy and PyTorch,
    and every generator that the agent has held since it was made, at any depth. So each agent has
    its own luck, the same for every principal. What it draws from the global ones while it is made
    is its setting, and lasts through shots. An agent that does not repeat is refused.

    Args:
        make: Makes a fresh agent; a class will do. It is given the number of arms as `n_arms`, or
            else as its one argument that has no default, if no other could be meant.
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
        self.t = 0
        self.new = _given_arms(self.make, n_arms)
        seeds = enumerate(dice.lasting.integers(2**32).tolist())
        with globals_put_back():
            self._check_methods(self.new())  # This also gets its imports done before any seeding.
        with globals_put_back():  # Again, since those imports may have brought PyTorch's.
            self.lives = [_Life(self.new, seed, row < _REPLAYED) for row, seed in seeds]

    def act(self) -> Array:
        self.t += 1
        with globals_put_back():
            pulls = [life.call(seed, self.choose) for life, seed in self._lives_and_seeds()]
            # At steps 1, 2, 4, ...: no horizon is known, and all these cost two episodes at most.
            if self.t.bit_count() == 1:
                self._check_repeats()
                self._check_own_luck()
        return np.array(pulls)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        with globals_put_back():
            for row, (life, seed) in enumerate(self._lives_and_seeds()):
                life.call(seed, self.update, int(arms[row]), float(rewards[row]))

    def _lives_and_seeds(self) -> Iterator[tuple[_Life, int]]:
        return zip(self.lives, self.dice.integers(2**32).tolist(), strict=True)

    def _check_methods(self, agent: object) -> None:
        self.name = type(agent).__name__
        for method in (self.choose, self.update):
            if not hasattr(agent, method):
                raise SettingError(
                    f"{self.name} has no method {method}. Give OneAtATime the names of yours, as "
                    "choose and update."
                )

    def _check_repeats(self) -> None:
        if not all(life.repeats(self.new) for life in self.lives[:_REPLAYED]):
            raise SettingError(
                f"{self.name} does not repeat: with the same luck and rewards, a new one pulled "
                "other arms. Make its generators in __init__ and keep them in the agent, draw any "
                "random setting from the global `random`, and let no two agents share what they "
                "learn."
            )

    def _check_own_luck(self) -> None:
        first = self.lives[0]
        last = self.lives[-1]
        if first.seed == last.seed:  # The rows are one agent's.
            return
        for one, other in zip(generators_in(first.agent), generators_in(last.agent), strict=False):
            if one is not other and pickle.dumps(one) == pickle.dumps(other):
                raise SettingError(
                    f"Every {self.name} would have the same luck, since it makes a generator with "
                    "a fixed seed while it plays. Make it in __init__, or seed it with "
                    "random.getrandbits(32)."
                )


def _given_arms(make: Callable[..., Any], n_arms: int) -> Callable[[], Any]:
    takes = inspect.signature(make).parameters
    others = [p for p in takes.values() if p.name != "n_arms" and "VAR" not in p.kind.name]
    needed = [p for p in others if p.default is p.empty]
    if "n_arms" in takes and not needed:
        return partial(make, n_arms=n_arms)
    # In Greedy(epsilon, k=10) either argument might count the arms. In Greedy(k, epsilon=0.1), one.
    candidates = [p for p in others if not isinstance(p.default, float | bool | str)]
    if "n_arms" not in takes and len(needed) == len(candidates) == 1:
        return partial(make, n_arms)
    raise SettingError(
        f"OneAtATime cannot tell how to give {make!r} the number of arms. Wrap it, as in "
        "OneAtATime(lambda n_arms: Mine(0.1, n_arms))."
    )
