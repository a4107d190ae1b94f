"""A run that costs nothing, and can be told to stall, fail or die."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teachlib.dice import Dice
from teachlib.runs import Result, Run


@dataclass(frozen=True)
class ToyRun(Run):
    seed: int
    scale: float = 1.0
    gate: str = ""
    """If set, the run writes its process id to `<gate>.pid`, and waits until the file exists."""
    dies: bool = False

    kind = "toy"
    revision = 1

    def compute(self, device="cpu"):
        if self.dies:
            os._exit(3)
        if self.gate:
            Path(self.gate + ".new").write_text(str(os.getpid()))
            Path(self.gate + ".new").replace(self.gate + ".pid")
            wait_for(Path(self.gate).exists)
        scores = Dice.seeded(self.seed, 50).normal() * (self.scale or np.nan)
        return Result({"scores": scores}, {"w": scores.astype(np.float16)})

    def estimate_seconds(self):
        return 90


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
