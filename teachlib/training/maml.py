"""One-episode adaptation, and MAML's loss through it (MERMAIDE, Algorithm 2).

One task is one agent, and all tasks are adapted at once.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from teachlib.limits import SettingError
from teachlib.principals.rollout import Rollout
from teachlib.principals.variant import Variant, checked_loss
from teachlib.principals.weights import Weights
from teachlib.training.reinforce import Play, plain_advantages, policy_loss, reinforce_loss


@dataclass
class Baseline:
    """Running means, over training, of the return at each step and of its squared error.

    A single episode has no group to be compared with, so a shot is compared with these.
    """

    mean: Tensor
    variance: Tensor

    def advantages(self, returns: Tensor) -> Tensor:
        if (now := returns.shape[-1]) != (then := len(self.mean)):
            raise SettingError(
                f"These weights were trained with horizon={then}, and cannot take a shot in a game "
                f"with horizon={now}: a shot is compared, step by step, with training's returns. "
                "Play without shots, or train at this horizon."
            )
        return (returns - self.mean) / (self.variance.sqrt() + 1e-8)

    def update(self, returns: Tensor, rate: float) -> None:
        self.mean = self.mean.lerp(returns.mean(dim=(0, 1)), rate)
        self.variance = self.variance.lerp((returns - self.mean).square().mean(), rate)


def per_task(weights: Weights, n_tasks: int) -> Weights:
    """The same weights for each task, without a copy. Gradients come back task by task."""
    return {name: weight.expand(n_tasks, *weight.shape[1:]) for name, weight in weights.items()}


def sgd_step(weights: Weights, loss: Tensor, rate: float, second_order: bool = False) -> Weights:
    """The weights less `rate` times the gradient of `loss`.

    With `second_order`, that gradient is itself differentiable.
    """
    gradients = torch.autograd.grad(
        loss, list(weights.values()), create_graph=second_order, materialize_grads=True
    )
    return {
        name: weight.add(gradient, alpha=-rate)
        for (name, weight), gradient in zip(weights.items(), gradients, strict=True)
    }


def adapt(
    method: Variant,
    shot: Rollout,
    baseline: Baseline | None,
    rate: float,
    second_order: bool = False,
) -> Weights:
    """Each task's weights after one SGD step on its one episode.

    The loss is summed over the episode's steps. Averaged instead, a step at the paper's rate would
    be 200 times shorter, and change nothing. The plain recipe has no `baseline`. The paper's
    methods leave the loss and the step as they are here, and a variant may change either.
    """
    advantages = baseline.advantages(shot.returns) if baseline else plain_advantages(shot.returns)
    loss = policy_loss(shot.logits(), shot.choices, advantages).sum()
    loss = checked_loss(method.shot_loss(loss, shot, advantages), "shot_loss")
    before = shot.acting.weights
    return method.shot_step(before, sgd_step(before, loss, rate, second_order))


def maml_loss(
    method: Variant,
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
    fresh = play(adapt(method, shot, baseline, inner_rate, second_order), episodes)
    plain = baseline is None
    return reinforce_loss(fresh.logits(), fresh.choices, fresh.returns, entropy_bonus, plain), fresh


def sampling_loss(logits: Tensor, choices: Tensor, returns: Tensor, usual_scores: Tensor) -> Tensor:
    """The term that MAML leaves out: the starting weights also decide which shot is played.

    `logits` and `choices` are the shot's, and `returns` those of the adapted policy's episodes.
    A shot is made likelier if the adapted policy then beat that agent's usual score (Rothfuss et
    al., ProMP, arXiv:1810.06784). The scale is that of `group_advantages`, whose baseline includes
    the episode itself and so shrinks the rest of the gradient by `(n - 1) / n`.
    """
    n = returns.shape[1]
    scale = (returns - returns.mean(dim=1, keepdim=True)).std() + 1e-8
    lead = (returns[..., 0].mean(dim=1) - usual_scores) / scale * (n - 1) / n
    return policy_loss(logits, choices, lead[:, None, None]).mean()
