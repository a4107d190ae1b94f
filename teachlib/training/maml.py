"""One-episode adaptation, and MAML's loss through it (MERMAIDE, Algorithm 2).

One task is one agent, and all tasks are adapted at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from teachlib.principals.gru import Weights
from teachlib.training.reinforce import Play, Rollout, plain_advantages, policy_loss, reinforce_loss


@dataclass
class Baseline:
    """Running means, over training, of the return at each step and of its squared error.

    A single episode has no group to be compared with, so a shot is compared with these.
    """

    mean: Tensor
    variance: Tensor

    def advantages(self, returns: Tensor) -> Tensor:
        return (returns - self.mean) / (self.variance.sqrt() + 1e-8)

    def update(self, returns: Tensor, rate: float) -> None:
        self.mean = self.mean.lerp(returns.mean(dim=(0, 1)), rate)
        self.variance = self.variance.lerp((returns - self.mean).square().mean(), rate)


def per_task(weights: Weights, n_tasks: int) -> Weights:
    """The same weights for each task, without a copy. Gradients come back task by task."""
    return {name: weight.expand(n_tasks, -1, -1) for name, weight in weights.items()}


def adapt(
    shot: Rollout, baseline: Baseline | None, rate: float, second_order: bool = False
) -> Weights:
    """Each task's weights after one SGD step on its one episode.

    The loss is summed over the episode's steps. Averaged instead, a step at the paper's rate would
    be 200 times shorter, and change nothing. The plain recipe has no `baseline`.
    """
    weights = shot.acting.weights
    advantages = baseline.advantages if baseline else plain_advantages
    loss = policy_loss(shot, advantages(shot.returns)).sum()
    gradients = torch.autograd.grad(loss, list(weights.values()), create_graph=second_order)
    steps = zip(weights.items(), gradients, strict=True)
    return {name: weight.add(gradient, alpha=-rate) for (name, weight), gradient in steps}


def shot_by_shot(
    policy: Weights, play: Play, n_tasks: int, baseline: Baseline | None, rate: float
) -> Iterator[Weights]:
    """Algorithm 2: each task's weights after no shot, after one, after two, and so on."""
    policy = per_task(policy, n_tasks)
    while True:
        yield policy
        policy = {name: weight.detach().requires_grad_() for name, weight in policy.items()}
        policy = adapt(play(policy, 1), baseline, rate)


def maml_loss(
    shot: Rollout,
    play: Play,
    episodes: int,
    baseline: Baseline | None,
    inner_rate: float,
    entropy_bonus: float,
    second_order: bool = True,
) -> tuple[Tensor, Rollout]:
    """REINFORCE's loss on fresh episodes of the adapted policies, and those episodes.

    Its gradient reaches the starting weights through the inner step, or past it at first order.
    """
    fresh = play(adapt(shot, baseline, inner_rate, second_order), episodes)
    return reinforce_loss(fresh, entropy_bonus, plain=baseline is None), fresh


def sampling_loss(shot: Rollout, fresh: Rollout, usual_scores: Tensor) -> Tensor:
    """The term that MAML leaves out: the starting weights also decide which shot is played.

    A shot is made likelier if the adapted policy then beat that agent's usual score (Rothfuss et
    al., ProMP, arXiv:1810.06784). The scale is that of `group_advantages`, whose baseline includes
    the episode itself and so shrinks the rest of the gradient by `(n - 1) / n`.
    """
    returns, n = fresh.returns, fresh.returns.shape[1]
    scale = (returns - returns.mean(dim=1, keepdim=True)).std() + 1e-8
    lead = (returns[..., 0].mean(dim=1) - usual_scores) / scale * (n - 1) / n
    return policy_loss(shot, lead[:, None, None].expand_as(shot.returns)).mean()
