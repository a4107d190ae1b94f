"""Soft actor-critic for discrete actions, for a stack of independent principals."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.mdp import MDP
from teachlib.limits import Checked, Count, NonNegative, Share, require
from teachlib.principals.stacked import StackedMLP, log_probabilities
from teachlib.principals.weights import with_gradients
from teachlib.training.experience import Descent, Experience, rollouts, rows_of


class TwinCritics(nn.Module):
    """Two estimates of every action's value: `(2, stack, actions, batch)`."""

    def __init__(self, sizes: Sequence[int], dice: Dice) -> None:
        super().__init__()
        self.twins = nn.ModuleList(StackedMLP(sizes, dice.fork(twin), 0.1) for twin in range(2))

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([twin(features).mT for twin in self.twins])


class SoftActorCritic(nn.Module):
    """What SAC trains: an actor and twin critics for each stream of `dice`."""

    def __init__(self, n_features: int, hidden: Sequence[int], n_actions: int, dice: Dice) -> None:
        super().__init__()
        sizes = [n_features, *hidden, n_actions]
        self.actor = StackedMLP(sizes, dice.fork("actor"), gain=0.01)
        self.critics = TwinCritics(sizes, dice.fork("critics"))


def soft_values(logits: Tensor, twin_values: Tensor, temperature: float) -> Tensor:
    """The policy's mean of the lower critic, plus `temperature` x its entropy: `(stack, batch)`."""
    logs = log_probabilities(logits)
    return (logs.exp() * (twin_values.amin(dim=0) - temperature * logs)).sum(dim=1)


@torch.no_grad()
def targets(
    actor: nn.Module,
    lagging_critics: nn.Module,
    temperature: float,
    rewards: Tensor,
    following: Tensor,
    discounts: Tensor,
) -> Tensor:
    """What the critics should say of the actions taken: `(stack, batch)`."""
    future = soft_values(actor(following), lagging_critics(following), temperature)
    return rewards + discounts * future


def losses(
    network: SoftActorCritic, temperature: float, features: Tensor, actions: Tensor, targets: Tensor
) -> Tensor:
    """One loss for each principal: its critics' error, less its policy's soft value."""
    twin_values = network.critics(features)
    taken = twin_values.gather(2, actions[:, None].expand(2, -1, -1, -1))[:, :, 0]
    worth = soft_values(network.actor(features), twin_values.detach(), temperature)
    return ((taken - targets).square().sum(dim=0) - worth).mean(dim=1)


class Replay:
    """Each principal's latest `capacity` episodes, which only that principal samples."""

    def __init__(self, capacity: int, horizon: int) -> None:
        self.n_steps = capacity * horizon
        self.horizon = horizon
        self.columns: list[Tensor] = []

    def add(self, played: Experience) -> None:
        new = [column.flatten(1, 2) for column in (played.features, played.actions, played.rewards)]
        if self.columns:
            stale = max(0, self.columns[0].shape[1] + new[0].shape[1] - self.n_steps)
            new = [torch.cat([a[:, stale:], b], 1) for a, b in zip(self.columns, new, strict=True)]
        self.columns = new

    def sample(self, size: int, dice: Dice) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Features, actions, rewards, the next features, and whether the episode went on."""
        features, actions, rewards = self.columns
        rows = torch.as_tensor(dice.integers(actions.shape[1], size), device=actions.device)
        goes_on = (rows + 1) % self.horizon != 0
        return (
            rows_of(features, rows),
            actions.gather(1, rows),
            rewards.gather(1, rows),
            rows_of(features, rows + goes_on),
            goes_on,
        )


@dataclass(frozen=True)
class SAC(Checked):
    """SAC's settings, and its training loop.

    Args:
        updates: How many times to play and then learn.
        agents_per_update: The episodes that each principal plays for one update.
        gradient_steps: Minibatches from the replay buffer in each update.
        replay_agents: How many of the latest episodes the buffer holds.
        temperature: The worth of a unit of entropy, in the game's own rewards.
        anneal: Whether the learning rate falls to 0 in a line, and the temperature in a parabola.
        target_rate: How far the target critics move towards the critics at each step.
        reward_scale: Rewards are multiplied by this, to keep the critics' targets near 1.
    """

    updates: Count = 120
    agents_per_update: Count = 8
    gradient_steps: Count = 16
    batch_size: Count = 128
    replay_agents: int = 80
    learning_rate: Share = 0.01
    anneal: bool = True
    discount: Share = 1.0
    temperature: NonNegative = 0.6
    target_rate: Share = 0.6
    max_gradient_norm: NonNegative = 1.0
    reward_scale: NonNegative = 0.05

    network = SoftActorCritic
    """`network(n_features, hidden, n_actions, dice)` makes the usual one, once for each stream."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require("replay_agents", self.replay_agents, self.agents_per_update, whole=True)

    @with_gradients
    def train(self, mdp: MDP, network: SoftActorCritic, dice: Dice) -> Iterator[Floats]:
        """Train one principal for each stream of `dice`, in place, as the iterator is consumed.

        Each update yields the mean outcome of the episodes that it played, `(stack,)`.
        """
        descent = Descent(network, self.max_gradient_norm)
        replay = Replay(self.replay_agents, mdp.horizon)
        lagging = copy.deepcopy(network.critics).requires_grad_(False)
        pairs = list(zip(lagging.parameters(), network.critics.parameters(), strict=True))
        device = next(network.parameters()).device
        for update, left, experience in rollouts(self, mdp, network.actor, dice, device):
            replay.add(experience)
            temperature = left**2 * self.reward_scale * self.temperature
            sampler = dice.fork("replay", update)
            for _ in range(self.gradient_steps):
                features, actions, rewards, following, goes_on = replay.sample(
                    self.batch_size, sampler
                )
                wanted = targets(
                    network.actor,
                    lagging,
                    temperature,
                    self.reward_scale * rewards,
                    following,
                    self.discount * goes_on,
                )
                descent.step(
                    losses(network, temperature, features, actions, wanted),
                    left * self.learning_rate,
                )
                for old, new in pairs:
                    old.lerp_(new.detach(), self.target_rate)
            yield experience.outcomes
