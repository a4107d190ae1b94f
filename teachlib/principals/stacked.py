"""Many small networks, one for each principal, that run as one batched matrix product."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from teachlib.dice import Dice
from teachlib.kernels.agreement import agrees
from teachlib.kernels.stacked import quick_tanh_network
from teachlib.limits import require
from teachlib.principals.weights import with_gradients


def layers_of(weights: Tensor, sizes: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
    """Views of each layer's matrix `(stack, out, in)` and bias `(stack, 1, out)`."""
    shapes = [(n_out, n_in) for n_in, n_out in pairwise(sizes)]
    parts = weights.split_with_sizes([n for out, in_ in shapes for n in (out * in_, out)], dim=1)
    return [
        (matrix.view(-1, *shape), bias.unsqueeze(1))
        for shape, matrix, bias in zip(shapes, parts[::2], parts[1::2], strict=True)
    ]


def tanh_network(inputs: Tensor, layers: list[tuple[Tensor, Tensor]]) -> Tensor:
    """From `(stack, batch, in)` to `(stack, batch, out)`. The last layer is linear."""
    *hidden, (last_matrix, last_bias) = layers
    for matrix, bias in hidden:
        inputs = torch.tanh(inputs @ matrix.mT + bias)
    return inputs @ last_matrix.mT + last_bias


class StackedMLP(nn.Module):
    """One tanh network for each stream of `dice`: `(stack, batch, in)` to `(stack, batch, out)`.

    Row i of `weights` is the whole of network i.

    Args:
        sizes: The widths of the input, the hidden layers and the output.
        gain: Scales the last layer's first weights. A small one starts a policy near uniform.
    """

    @with_gradients
    def __init__(self, sizes: Sequence[int], dice: Dice, gain: float = 1.0) -> None:
        super().__init__()
        for size in sizes:
            require("each layer's width", size, 1, 10_000, whole=True)
        self.sizes, parts = tuple(sizes), []
        for depth, (n_in, n_out) in enumerate(pairwise(sizes), start=2):
            scale = (gain if depth == len(sizes) else math.sqrt(2)) / math.sqrt(n_in)
            parts += [scale * dice.normal(n_out * n_in), np.zeros((len(dice), n_out))]
        self.weights = nn.Parameter(torch.tensor(np.hstack(parts), dtype=torch.float32))

    def forward(self, inputs: Tensor) -> Tensor:
        suits_kernel = inputs.is_cpu and inputs.dtype == torch.float32
        return self._outputs(inputs, suits_kernel and agrees(_tiny_case, tanh_network, layers_of))

    def _outputs(self, inputs: Tensor, by_kernel: bool) -> Tensor:
        layers = partial(layers_of, sizes=self.sizes)
        if by_kernel:
            return quick_tanh_network(inputs, self.weights, layers)
        return tanh_network(inputs, layers(self.weights))


def _tiny_case(by_kernel: bool) -> tuple[Tensor, list[Tensor]]:
    """Two networks with two hidden layers, on five inputs each."""
    dice = Dice.seeded(0, 2, "tiny case")
    network = StackedMLP([3, 5, 4, 2], dice)
    network.weights.data += 0.3  # Biases start at 0, which would hide an edit to them.
    inputs = torch.tensor(dice.normal(5, 3)).float().requires_grad_()
    return network._outputs(inputs, by_kernel), [inputs, network.weights]


class ActorCritic(nn.Module):
    """What PPO trains: separate networks for the actions' logits and for the state's value."""

    def __init__(self, n_features: int, hidden: Sequence[int], n_actions: int, dice: Dice) -> None:
        super().__init__()
        self.actor = StackedMLP([n_features, *hidden, n_actions], dice.fork("actor"), gain=0.01)
        self.critic = StackedMLP([n_features, *hidden, 1], dice.fork("critic"))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.actor(features), self.critic(features)[..., 0]


def log_probabilities(logits: Tensor) -> Tensor:
    """From `(stack, batch, actions)` logits to `(stack, actions, batch)` log probabilities.

    A softmax over a short last axis is several times slower than over a middle one.
    """
    return logits.mT.log_softmax(dim=1)
