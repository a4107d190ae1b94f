"""A kernel runs only where it gives what the plain code gives, so an edit always takes effect."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

Case = Callable[[bool], tuple[Tensor, list[Tensor]]]
"""A tiny case, by the kernel if told `True`, else by the plain code: its outputs and its leaves."""


def agrees(case: Case, *plain: Any) -> bool:
    """Whether the kernel works here, and gives the plain code's values and gradients on `case`.

    It is tried once in each process, and again if any of the `plain` functions is redefined.
    """
    # IPython's autoreload keeps a function, and replaces its code.
    return _tried(case, plain, *(getattr(function, "__code__", None) for function in plain))


@cache
@torch.inference_mode(False)
@torch.enable_grad()
def _tried(case: Case, plain: tuple[Any, ...], *codes: Any) -> bool:
    try:
        with torch.random.fork_rng([]), torch.device("cpu"), torch.autocast("cpu", enabled=False):
            by_kernel, by_plain_code = _outcome(*case(True)), _outcome(*case(False))
        torch.testing.assert_close(by_kernel, by_plain_code, rtol=1e-4, atol=5e-5)
    except Exception:  # If the fault is in the plain code, running that will show it.
        print(
            f"The kernel for {case.__module__} does not give the plain code's numbers here, so "
            "the plain code runs, more slowly.",
            file=sys.stderr,
        )
        return False
    return True


def _outcome(outputs: Tensor, leaves: list[Tensor]) -> list[Tensor]:
    return [outputs, *torch.autograd.grad(outputs.sin().sum(), leaves)]
