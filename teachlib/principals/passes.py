"""A recurrent network's pass through a batch of episodes, in plain PyTorch."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from teachlib.arrays import Floats
from teachlib.principals.weights import Weights


class PlainPass(ABC):
    """One pass through a batch of episodes, which are split evenly among the weights' tasks.

    A policy must run step by step, since each input depends on its last action. To learn from
    the episodes afterwards, make a pass that `remembers`, and ask for their `logits`.
    """

    def __init__(self, weights: Weights, remembers: bool = False) -> None:
        self.weights = weights
        self._remembers = remembers
        self._like = next(iter(weights.values()))
        self._state = None
        self._inputs: list[Tensor] = []

    @abstractmethod
    def run(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        """From `(steps, tasks, episodes, features)` to such logits, and the state after them.

        The first state is `None`.
        """

    @torch.no_grad()
    def step(self, inputs: Floats) -> Floats:
        """From inputs `(episodes, features)` to logits `(episodes, outputs)`, without a graph."""
        by_task = torch.tensor(inputs).to(self._like).unflatten(0, (len(self._like), -1))
        if self._remembers:
            self._inputs.append(by_task)
        logits, self._state = self.run(by_task[None], self._state)
        return logits.flatten(0, 2).cpu().numpy()

    def logits(self, every: int = 1) -> Tensor:
        """The steps again, `(episodes, steps, outputs)`, now differentiable in the weights.

        With `every`, only every so many of each task's episodes are included.
        """
        logits, _ = self.run(torch.stack(self._inputs)[:, :, ::every], None)
        return logits.flatten(1, 2).transpose(0, 1).contiguous()
