"""An ordinary recurrent `nn.Module` in the place of the paper's GRU.

Its `forward(inputs, state)` takes `(steps, episodes, features)` and the state that it last gave,
or `None` at the start. It returns logits `(steps, episodes, outputs)` and its new state.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from teachlib.dice import Dice
from teachlib.kernels.gru_unroll import shared
from teachlib.limits import SettingError
from teachlib.principals.passes import PlainPass
from teachlib.principals.weights import Weights, seeded, with_gradients

Builder = Callable[[int, int], nn.Module | None]
"""Makes a network from its numbers of inputs and outputs. `None` stands for the paper's GRU."""


class ModulePass(PlainPass):
    """Calls the module task by task, since PyTorch's recurrent layers fail under `vmap`."""

    def __init__(self, module: nn.Module, weights: Weights, remembers: bool) -> None:
        super().__init__(weights, remembers)
        self.module = module.to(self._like)

    @torch.backends.cudnn.flags(enabled=False)  # Its layers have no second derivative.
    def run(self, inputs: Tensor, states: Any) -> tuple[Tensor, Any]:
        by_task = inputs.unbind(1)
        if shared(self.weights) and not torch.is_grad_enabled():
            by_task = (inputs.flatten(1, 2),)
        outputs = []
        for task, (own_inputs, *own) in enumerate(
            zip(by_task, *self.weights.values(), strict=False)
        ):
            named = dict(zip(self.weights, own, strict=True))
            state = states[task] if states else None
            outputs.append(functional_call(self.module, named, (own_inputs, state)))
        logits, states = zip(*outputs, strict=True)
        return torch.stack(logits, dim=1), states


@with_gradients
def built(build: Builder, n_inputs: int, n_outputs: int, seed: int = 0) -> nn.Module | None:
    """The network, with whatever is random in it decided by `seed` alone."""
    with seeded(seed):
        return build(n_inputs, n_outputs)


def first_weights(build: Builder, n_inputs: int, n_outputs: int, dice: Dice) -> Weights | None:
    """The parameters that training starts from, or `None` for the paper's GRU."""
    module = built(build, n_inputs, n_outputs, dice.fork("module").integers(2**32).item())
    if module is None:
        return None
    _check(module, torch.tensor(dice.normal(2, 3, n_inputs)[0]).float(), (2, 3, n_outputs))
    return {name: w.detach()[None] for name, w in module.named_parameters() if w.requires_grad}


def _check(module: nn.Module, inputs: Tensor, shape: tuple[int, ...]) -> None:
    """Refuse a network that would learn from other logits than those with which it played."""
    name = type(module).__name__
    try:
        together = module(inputs, None)[0]
    except (RuntimeError, TypeError, ValueError) as error:
        raise SettingError(
            f"{name} fails on inputs (2 steps, 3 episodes, {inputs.shape[2]} features), in "
            f"forward(inputs, state) with the state None: {error}"
        ) from error
    if together.shape != shape:
        raise SettingError(
            f"{name}.forward must return a pair: logits (steps, episodes, outputs), here {shape}, "
            f"and its state. The first part of what it returned has the shape {together.shape}."
        )
    first, state = module(inputs[:1, 2:], None)
    second, _ = module(inputs[1:, 2:], state)
    if not torch.allclose(torch.cat([first, second]), together[:, 2:], atol=1e-5):
        raise SettingError(
            f"{name} gives one episode other logits step by step than in a whole batch. It must "
            "go on from the state that it is given, take the steps on the first axis (no "
            "batch_first), and use no dropout, batch norm or later step. Attention needs a "
            "causal mask."
        )
