"""Proximal policy optimisation (Schulman et al., 2017) for a stack of independent principals."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.mdp import MDP
from teachlib.limits import Checked, Count, NonNegative, Share
from teachlib.principals.stacked import ActorCritic, log_probabilities
from teachlib.principals.weights import with_gradients
from teachlib.training.experience import Descent, Experience, rollouts, rows_of


def advantages(rewards: Tensor, values: Tensor, discount: float, gae_lambda: float) -> Tensor:
    """Generalised advantage estimates for whole episodes. Time is the last axis."""
    following = nn.functional.pad(values[..., 1:], (0, 1))  # Nothing follows the last step.
    estimates = (rewards + discount * following - values).movedim(-1, 0).contiguous()
    for step in reversed(range(len(estimates) - 1)):
        estimates[step].add_(estimates[step + 1], alpha=discount * gae_lambda)
    return estimates.movedim(0, -1)


def clipped_loss(log_ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """PPO's surrogate, from `(stack, batch)` to one loss for each principal."""
    centred = advantages - advantages.mean(dim=1, keepdim=True)
    scaled = centred / (centred.square().mean(dim=1, keepdim=True).sqrt() + 1e-8)
    ratios = log_ratios.exp()
    return -torch.minimum(ratios * scaled, ratios.clamp(1 - clip, 1 + clip) * scaled).mean(dim=1)


@dataclass(frozen=True)
class PPO(Checked):
    """PPO's settings, and its training loop.

    Args:
        updates: How many times to play and then learn.
        agents_per_update: The episodes that each principal plays for one update.
        anneal: Whether the learning rate falls to 0 in a line, and the entropy bonus in a parabola.
        entropy: The weight of the bonus for an undecided policy. Costs come at once and gains come
            late, so with a small bonus a principal often settles on doing nothing.
        reward_scale: Rewards are multiplied by this, to keep the critic's targets near 1.
    """

    updates: Count = 120
    agents_per_update: Count = 8
    epochs: Count = 2
    minibatches: Count = 2
    learning_rate: Share = 0.015
    anneal: bool = True
    discount: Share = 1.0
    gae_lambda: Share = 0.95
    clip: Share = 0.2
    entropy: NonNegative = 0.25
    value_weight: NonNegative = 0.5
    max_gradient_norm: NonNegative = 0.5
    reward_scale: NonNegative = 0.05

    network = ActorCritic
    """`network(n_features, hidden, n_actions, dice)` makes the usual one, once for each stream."""

    @with_gradients
    def train(self, mdp: MDP, network: nn.Module, dice: Dice) -> Iterator[Floats]:
        """Train one principal for each stream of `dice`, in place, as the iterator is consumed.

        `network` maps features `(stack, batch, ...)` to logits `(stack, batch, actions)` and values
        `(stack, batch)`. If it has an `actor` that gives the logits alone, that plays the episodes.
        Each update yields the mean outcome of the episodes that it learned from, `(stack,)`.
        """
        descent = Descent(network, self.max_gradient_norm)
        device = next(network.parameters()).device
        policy = getattr(network, "actor", lambda features: network(features)[0])
        for update, left, experience in rollouts(self, mdp, policy, dice, device):
            samples = self.samples(network, experience)
            n_samples = samples[0].shape[1]
            shuffler = dice.fork("minibatches", update)
            for _ in range(self.epochs):
                order = torch.as_tensor(shuffler.uniform(n_samples).argsort(axis=1), device=device)
                for rows in order.tensor_split(min(self.minibatches, n_samples), dim=1):
                    minibatch = (rows_of(column, rows) for column in samples)
                    losses = self.losses(network, left**2 * self.entropy, *minibatch)
                    descent.step(losses, left * self.learning_rate)
            yield experience.outcomes

    @torch.no_grad()
    def samples(self, network: nn.Module, experience: Experience) -> list[Tensor]:
        """The arguments of `losses` for every step played, each `(stack, samples, ...)`."""
        features = experience.features.flatten(1, 2)
        actions = experience.actions.flatten(1)
        # In pieces the size of a minibatch, so that the hidden layers stay in the cache.
        pieces = [network(piece) for piece in features.chunk(self.minibatches, dim=1)]
        logits, values = (torch.cat(column, dim=1) for column in zip(*pieces, strict=True))
        chosen = log_probabilities(logits).gather(1, actions[:, None])[:, 0]
        rewards = self.reward_scale * experience.rewards
        gains = advantages(rewards, values.view_as(rewards), self.discount, self.gae_lambda)
        gains = gains.flatten(1).contiguous()
        return [features, actions, chosen, gains, gains + values]

    def losses(
        self,
        network: nn.Module,
        entropy_weight: float,
        features: Tensor,
        actions: Tensor,
        old_log_probabilities: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> Tensor:
        """One loss for each principal, from its own samples alone."""
        logits, values = network(features)
        logs = log_probabilities(logits)
        log_ratios = logs.gather(1, actions[:, None])[:, 0] - old_log_probabilities
        entropy = -(logs.exp() * logs).sum(dim=1).mean(dim=1)
        value_error = (values - returns).square().mean(dim=1)
        surrogate = clipped_loss(log_ratios, advantages, self.clip)
        return surrogate + self.value_weight * value_error - entropy_weight * entropy
