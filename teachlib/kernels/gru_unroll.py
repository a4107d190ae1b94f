"""`principals.gru.GRU` on the compiled loops: each step is taped, so none is taken twice."""

import numpy as np
import torch
from torch import Tensor

from teachlib.arrays import Floats
from teachlib.kernels import gru_compiled
from teachlib.kernels.gru_layer import Layer, Tape, blank, replay, times


def shared(weights: dict[str, Tensor]) -> bool:
    """Whether all tasks have the very same weights, and so can play as one task."""
    return all(weight.stride(0) == 0 for weight in weights.values())


def _layers(weights: dict[str, Tensor]) -> list[Layer]:
    depths = range(len(weights) // len(Layer._fields))
    return [Layer(*(weights[f"{depth}.{name}"] for name in Layer._fields)) for depth in depths]


class Unroll:
    """One pass of a GRU through a batch of episodes, which are split evenly among its tasks.

    With `taped_steps`, it keeps that many steps' work, so that `logits` can be differentiated.
    """

    @staticmethod
    def can_run(weights: dict[str, Tensor]) -> bool:
        """The loops need a CPU, single precision, and a size that 4 divides."""
        head = weights["head.weight"]
        return head.is_cpu and head.dtype == torch.float32 and head.shape[1] % 4 == 0

    def __init__(self, weights: dict[str, Tensor], n_episodes: int, taped_steps: int = 0) -> None:
        self.weights = weights
        self._taping = taped_steps > 0
        self._t = 0
        distinct = slice(1 if shared(weights) else None)
        fixed = {name: weight.detach()[distinct].contiguous() for name, weight in weights.items()}
        self._head = fixed["head.weight"].numpy(), fixed["head.bias"].numpy()
        tasks, size, _ = fixed["head.weight"].shape
        self._batch = tasks, n_episodes // tasks
        self._inputs: list[Floats] = []
        self._shape = n_episodes, fixed["0.input_weight"].shape[1]

        def space(steps: int, width: int) -> Tensor:
            return blank(steps, *self._batch, width)

        self._tapes, self._arrays = [], []
        slots = taped_steps or min(tasks, 2)  # Tasks take their steps in pairs.
        heard = self._shape[1]
        for layer in _layers(fixed):
            # After an edit to the plain GRU's shapes, the loops would run past their arrays' ends.
            shapes = [(tasks, heard, 3 * size), (tasks, size, 3 * size), (tasks, 1, 4 * size)]
            if [weight.shape for weight in layer] != shapes:
                raise ValueError("the compiled loops cannot run weights of these shapes")
            heard = size
            tape = Tape(space(slots, 4 * size), space(slots, size), space(slots + 1, size))
            tape.states[0] = 0
            self._tapes.append(tape)
            self._arrays.append([part.numpy() for part in (*layer, *tape)])

    def step(self, inputs: Floats) -> Floats:
        """From inputs `(episodes, features)` to logits `(episodes, outputs)`, without a graph."""
        if np.shape(inputs) != self._shape:  # The compiled loops check nothing.
            raise ValueError(
                f"these weights take inputs (episodes, features) of the shape {self._shape}, not "
                f"{np.shape(inputs)}: they may belong to another game"
            )
        signal = np.array(inputs, np.float32, order="C").reshape(*self._batch, self._shape[1])
        if self._taping:
            self._inputs.append(signal)
        for arrays in self._arrays:
            gru_compiled.advance(*arrays, signal, self._t)
            signal = arrays[-1][(self._t + 1) % len(arrays[-1])]
        self._t += 1
        return (signal @ self._head[0] + self._head[1]).reshape(len(inputs), -1)

    def logits(self, every: int = 1) -> Tensor:
        """Logits `(episodes, steps, outputs)`, differentiable in the weights it was made with.

        With `every`, only every so many of each task's episodes are included.
        """
        if self._t != len(self._tapes[0].blocks) or not self._taping:
            raise ValueError(f"logits need exactly `taped_steps` steps, and {self._t} were taken")

        def chosen(sequence: Tensor) -> Tensor:
            tasks = len(self.weights["head.bias"])
            return sequence.view(len(sequence), tasks, -1, sequence.shape[-1])[:, :, ::every]

        signal = chosen(torch.from_numpy(np.stack(self._inputs)))
        for layer, tape in zip(_layers(self.weights), self._tapes, strict=True):
            signal = replay(layer, signal, Tape(*map(chosen, tape)))
        logits = times(signal, self.weights["head.weight"]) + self.weights["head.bias"]
        return logits.flatten(1, 2).transpose(0, 1)
