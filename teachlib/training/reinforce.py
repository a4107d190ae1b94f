"""REINFORCE for a recurrent policy, as pure functions of arrays.

Choices, returns and advantages are `(agents, episodes, steps)`. Logits have a last axis of choices.
"""

from collections.abc import Callable

from torch import Tensor

from teachlib.principals.rollout import Rollout
from teachlib.principals.weights import Weights

Play = Callable[[Weights, int], Rollout]
"""Plays so many new episodes with each agent, under the given policy weights."""


def group_advantages(returns: Tensor) -> Tensor:
    """Each return less the mean of the same agent's episodes at that step, at unit deviation."""
    advantages = returns - returns.mean(dim=1, keepdim=True)
    return advantages / (advantages.std() + 1e-8)


def plain_advantages(returns: Tensor) -> Tensor:
    """The textbook's: each episode's returns, standardised over its own steps."""
    deviations = returns - returns.mean(dim=2, keepdim=True)
    return deviations / (deviations.square().mean(dim=2, keepdim=True).sqrt() + 1e-8)


def policy_loss(
    logits: Tensor, choices: Tensor, advantages: Tensor, entropy_bonus: float = 0.0
) -> Tensor:
    """Each episode's `-sum_t (advantage * log pi(choice) + entropy_bonus * entropy)`."""
    log_pi = logits.log_softmax(-1)
    chosen = log_pi.gather(-1, choices.unsqueeze(-1)).squeeze(-1)
    entropy = -(log_pi.exp() * log_pi).sum(-1)
    return -(advantages * chosen + entropy_bonus * entropy).sum(-1)


def reinforce_loss(
    logits: Tensor, choices: Tensor, returns: Tensor, entropy_bonus: float, plain: bool = False
) -> Tensor:
    """The training loss: the mean over episodes, with each agent's own episodes as its baseline."""
    advantages = plain_advantages if plain else group_advantages
    return policy_loss(logits, choices, advantages(returns), entropy_bonus).mean()
