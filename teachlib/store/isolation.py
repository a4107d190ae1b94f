"""Shields a run from its caller's global state, and the caller from the run's."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from teachlib.generators import globals_put_back, seed_all


@contextmanager
def isolated(seed: int = 0) -> Iterator[None]:
    """One thread, PyTorch's and NumPy's defaults, and seeded global generators."""
    with globals_put_back(), np.errstate(all="warn", under="ignore"), ExitStack() as restoring:
        seed_all(seed)
        if torch := sys.modules.get("torch"):
            for setting, value in [
                ("num_threads", 1),  # Sums split over threads round differently.
                ("default_dtype", torch.float32),
                ("float32_matmul_precision", "highest"),
            ]:
                change = getattr(torch, f"set_{setting}")
                restoring.callback(change, getattr(torch, f"get_{setting}")())
                change(value)
            if torch.get_default_device().type != "cpu":
                restoring.enter_context(torch.device("cpu"))
            restoring.enter_context(torch.inference_mode(False))
            restoring.enter_context(torch.enable_grad())
            restoring.enter_context(torch.autocast("cpu", enabled=False))
        yield
