"""Playing an MDP with a stack of policies, and the descent step that PPO and SAC share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.mdp import MDP
from teachlib.principals.stacked import log_probabilities
from teachlib.progress import counted

Policy = Callable[[Tensor], Tensor]
"""From features `(stack, batch, ...)` to logits `(stack, batch, actions)`."""


@dataclass(frozen=True)
class Experience:
    """Whole episodes. Every tensor begins `(stack, episodes, horizon)`."""

    features: Tensor
    actions: Tensor
    rewards: Tensor

    @property
    def outcomes(self) -> Floats:
        """Each principal's total reward, averaged over its episodes."""
        return self.rewards.sum(dim=2).mean(dim=1).cpu().numpy()


def steps(
    mdp: MDP, policy: Policy, stack: int, episodes: Dice, device: torch.device | str = "cpu"
) -> Iterator[tuple[Floats, Ints, Floats]]:
    """Play one episode for each stream, yielding each step's features, actions and rewards."""
    features = mdp.reset(episodes)
    luck = episodes.fork("principal")
    for _ in range(mdp.horizon):
        with torch.no_grad():
            inputs = torch.as_tensor(features, dtype=torch.float32, device=device)
            chances = log_probabilities(policy(inputs.unflatten(0, (stack, -1)))).exp()
        actions = luck.choice(chances.mT.reshape(len(episodes), -1).cpu().numpy())
        following, rewards = mdp.step(actions)
        yield features, actions, rewards
        features = following


def rollouts(
    learner: Any, mdp: MDP, policy: Policy, dice: Dice, device: torch.device
) -> Iterator[tuple[int, float, Experience]]:
    """For each update of PPO or SAC: its number, the share of the learning rate that annealing has
    left, and every step that each principal has just played with fresh agents.
    """
    for update in counted(learner.updates):
        agents = dice.fork("agents", update).spawn(learner.agents_per_update)
        played = steps(mdp, policy, len(dice), agents, device)
        features, actions, rewards = (
            torch.as_tensor(np.stack(column, axis=1), device=device).unflatten(0, (len(dice), -1))
            for column in zip(*played, strict=True)
        )
        left = 1 - learner.anneal * update / learner.updates
        yield update, left, Experience(features.float(), actions, rewards.float())


def evaluate(mdp: MDP, policy: Policy, stack: int, episodes: Dice) -> Floats:
    """Play, and keep only each episode's total reward: `(stack, episodes)`."""
    totals = np.zeros(len(episodes))
    for _, _, rewards in steps(mdp, policy, stack, episodes):
        totals += rewards
    return totals.reshape(stack, -1)


def rows_of(tensor: Tensor, rows: Tensor) -> Tensor:
    """From `(stack, samples, ...)`, each principal's own `rows`, which are `(stack, batch)`."""
    starts = torch.arange(len(tensor), device=rows.device)[:, None] * tensor.shape[1]
    return tensor.flatten(0, 1).index_select(0, (starts + rows).flatten()).unflatten(0, rows.shape)


class Descent:
    """Adam, with each principal's gradient clipped by its own norm.

    Adam works weight by weight, so one optimiser serves the stack and shares nothing. In a stack of
    more than one, every parameter's first axis must run over the principals.
    """

    def __init__(self, network: nn.Module, max_gradient_norm: float) -> None:
        self.parameters = list(network.parameters())
        self.max_gradient_norm = max_gradient_norm
        self.adam = torch.optim.Adam(self.parameters, eps=1e-5, fused=True)

    def step(self, losses: Tensor, learning_rate: float) -> None:
        """One step down `losses`, which holds one loss for each principal."""
        total = losses.sum()
        if not total.isfinite():
            raise FloatingPointError("the loss is NaN or infinite; try a smaller learning rate")
        self.adam.zero_grad()
        total.backward()
        grads = [p.grad.view(len(losses), -1) for p in self.parameters if p.grad is not None]
        norms = torch.stack([grad.norm(dim=1) for grad in grads]).norm(dim=0)
        shrink = (self.max_gradient_norm / (norms[:, None] + 1e-6)).clamp(max=1)
        for grad in grads:
            grad.mul_(shrink)
        self.adam.param_groups[0]["lr"] = learning_rate
        self.adam.step()
