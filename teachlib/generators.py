"""Finds and seeds the random generators of code that knows nothing of `Dice`."""

import gc
import logging
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_STRIDE = 0x9E3779B9


def generators_in(holder: object) -> list[Any]:
    """The generators of Python, NumPy and PyTorch that an object holds, at any depth."""
    kinds = (random.Random, np.random.RandomState, np.random.BitGenerator, *map(type, _of_torch()))
    found, seen, parts = [], set(), [holder]
    for part in parts:
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, kinds):
            found.append(part)
        elif isinstance(part, FunctionType):  # Its globals are not the holder's.
            parts += [*(part.__closure__ or ()), *(part.__defaults__ or ())]
        elif not isinstance(part, type | ModuleType | logging.Logger):  # These lead everywhere.
            parts += gc.get_referents(part)
    return found


def seed_all(seed: int, held: Iterable[Any] = ()) -> None:
    """Seed the global generators and the `held` ones, in place, from a number below 2**32.

    Most run one algorithm, so each gets a seed of its own.
    """
    random.seed(seed + 2**32)
    np.random.seed(seed)  # noqa: NPY002
    for generator in (*held, *_of_torch()):
        seed = (seed + _STRIDE) % 2**32
        if isinstance(generator, random.Random | np.random.RandomState):
            generator.seed(seed)
        elif isinstance(generator, np.random.BitGenerator):
            generator.state = type(generator)(seed).state
        else:
            generator.manual_seed(seed)


@contextmanager
def globals_put_back() -> Iterator[None]:
    """Leaves the global generators as they were."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    torch = [(generator, generator.get_state()) for generator in _of_torch()]
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        for generator, state in torch:
            generator.set_state(state)


def _of_torch() -> list[Any]:
    """PyTorch's global generator, if anything has imported that slow module."""
    torch = sys.modules.get("torch")
    return [torch.default_generator] if torch else []
