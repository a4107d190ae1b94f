"""A network's weights as a dictionary, and learning that works in any of PyTorch's modes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor

Weights = dict[str, Tensor]
"""Every weight has a leading axis of tasks. It has length 1 for one network, and one entry for each
agent once MAML has adapted it."""

Function = TypeVar("Function", bound=Callable[..., Any])


def with_gradients(function: Function) -> Function:
    """Lets a function or a generator learn under its caller's `no_grad` or `inference_mode`."""
    return torch.inference_mode(False)(torch.enable_grad()(function))


@with_gradients
def learnable(weights: Weights) -> Weights:
    """The same weights, at the start of a new graph. Any from inference mode must be copied."""
    return {
        name: (weight.clone() if weight.is_inference() else weight).detach().requires_grad_()
        for name, weight in weights.items()
    }


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Modules that are made here draw from `seed` alone. PyTorch's generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
