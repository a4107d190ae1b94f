"""A stacked GRU with a linear head, as plain functions of a dictionary of weights.

Each task may have weights of its own. `nn.GRU` offers neither that nor, on CUDA, a second
derivative. Inputs and states are `(tasks, episodes, features)`, and matrices `(tasks, in, out)`.
"""

import math

import torch
from torch import Tensor, nn

from teachlib.dice import Dice
from teachlib.kernels.agreement import agrees
from teachlib.kernels.gru_unroll import Unroll
from teachlib.principals.modules import ModulePass
from teachlib.principals.passes import PlainPass
from teachlib.principals.weights import Weights


def gru_step(
    inputs: Tensor, state: Tensor, input_weight: Tensor, state_weight: Tensor, bias: Tensor
) -> Tensor:
    """One layer's next state (Cho et al., arXiv:1406.1078, in the form of PyTorch's `nn.GRU`)."""
    input_reset, input_update, seen = (inputs @ input_weight).chunk(3, dim=-1)
    recalled, state_reset, state_update = (state @ state_weight).chunk(3, dim=-1)
    recalled_bias, reset_bias, update_bias, seen_bias = bias.chunk(4, dim=-1)
    reset = torch.sigmoid(input_reset + state_reset + reset_bias)
    update = torch.sigmoid(input_update + state_update + update_bias)
    candidate = torch.tanh(seen + seen_bias + reset * (recalled + recalled_bias))
    return (1 - update) * candidate + update * state


def network_step(
    weights: Weights, inputs: Tensor, states: list[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """The logits and each layer's next state. A layer's state is the input of the one above."""
    signal, following = inputs, []
    for depth, state in enumerate(states):
        layer = (weights[f"{depth}.{name}"] for name in ("input_weight", "state_weight", "bias"))
        signal = gru_step(signal, state, *layer)
        following.append(signal)
    return signal @ weights["head.weight"] + weights["head.bias"], following


def new_gru(
    n_inputs: int, n_outputs: int, size: int, n_layers: int, dice: Dice, input_scale: float = 1.0
) -> Weights:
    """Uniform weights as in PyTorch, except the first layer's inputs: those have `input_scale`.

    PyTorch's bound suits `size` active inputs. Ours are one-hot, and would hardly be heard.
    """

    def uniform(rows: int, columns: int, bound: float = 1 / math.sqrt(size)) -> Tensor:
        return torch.tensor(bound * (2 * dice.uniform(rows, columns) - 1), dtype=torch.float32)

    weights: Weights = {}
    for depth in range(n_layers):
        inward = uniform(size, 3 * size) if depth else uniform(n_inputs, 3 * size, input_scale)
        weights[f"{depth}.input_weight"] = inward
        weights[f"{depth}.state_weight"] = uniform(size, 3 * size)
        weights[f"{depth}.bias"] = uniform(1, 4 * size)
    return weights | {"head.weight": uniform(size, n_outputs), "head.bias": uniform(1, n_outputs)}


class GRU(PlainPass):
    """The GRU's pass through a batch of episodes. Its states start at zero."""

    def run(self, inputs: Tensor, states: list[Tensor] | None) -> tuple[Tensor, list[Tensor]]:
        if states is None:
            zeros = inputs.new_zeros(*inputs.shape[1:3], self.weights["head.weight"].shape[1])
            states = [zeros for name in self.weights if name.endswith(".state_weight")]
        steps = []
        for step_inputs in inputs:
            logits, states = network_step(self.weights, step_inputs, states)
            steps.append(logits)
        return torch.stack(steps), states


Pass = PlainPass | Unroll
"""`Unroll` gives what `GRU` gives, several times sooner."""


def start_pass(
    weights: Weights, n_episodes: int, learning_steps: int = 0, module: nn.Module | None = None
) -> Pass:
    """A pass of the `module`, or else of the GRU. To learn, say how many steps will come."""
    if module is not None:
        return ModulePass(module, weights, remembers=learning_steps > 0)
    if Unroll.can_run(weights) and agrees(_tiny_case, gru_step, network_step, GRU.run):
        return Unroll(weights, n_episodes, learning_steps)
    return GRU(weights, remembers=learning_steps > 0)


def _tiny_case(by_kernel: bool) -> tuple[Tensor, list[Tensor]]:
    """Five steps of two tasks, each with two episodes and its own weights."""
    weights = new_gru(5, 3, 4, 2, Dice.seeded(0, 2, "tiny case"))
    weights = {name: (3 * weight).requires_grad_() for name, weight in weights.items()}
    network = Unroll(weights, 4, 5) if by_kernel else GRU(weights, remembers=True)
    for inputs in Dice.seeded(0, 5).normal(4, 5):
        network.step(inputs)
    return network.logits(), list(weights.values())
