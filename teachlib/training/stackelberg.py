"""REINFORCE and second-order MAML in the Stackelberg game. One task is one agent's type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor
from torch.distributions import Bernoulli

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.stackelberg import StackelbergGame
from teachlib.principals.feedforward import logits
from teachlib.principals.weights import Weights, learnable, with_gradients
from teachlib.progress import counted
from teachlib.training.maml import per_task, sgd_step

_STRATA = 16  # Observations over which a test averages each agent's chance of an intervention.


@dataclass(frozen=True)
class Tasks:
    """Agents of the given types. Each call of a method plays new rounds with them."""

    game: StackelbergGame
    types: Floats
    dice: Dice

    def loss(self, weights: Weights, rounds: int, entropy_bonus: float = 0.0) -> Tensor:
        """Play, and return REINFORCE's loss for each agent.

        The baseline is what intervening is sure to bring, so even one round has an advantage.
        """
        like = weights["head.bias"]
        seen = torch.tensor(self.game.observe(self.types, self.dice, rounds)).to(like)
        policy = Bernoulli(logits=logits(weights, seen), validate_args=False)
        moves = self.dice.uniform(rounds) < policy.probs.numpy(force=True)
        advantages = self.game.payoff(self.types[:, None], moves) - (1 - self.game.cost)
        gains = torch.tensor(advantages).to(like) * policy.log_prob(torch.tensor(moves).to(like))
        loss: Tensor = -(gains + entropy_bonus * policy.entropy()).mean(dim=1)
        return loss

    def adapt(self, weights: Weights, rate: float, second_order: bool = False) -> Weights:
        """One shot: a round with each agent, then an SGD step on that agent's own weights."""
        loss = self.loss(weights, rounds=1).sum()
        return sgd_step(weights, loss, rate, second_order)

    def maml_loss(self, weights: Weights, rate: float, rounds: int, entropy_bonus: float) -> Tensor:
        """The loss on fresh rounds after one shot, differentiable through that shot's step."""
        adapted = self.adapt(per_task(weights, len(self.types)), rate, second_order=True)
        return self.loss(adapted, rounds - 1, entropy_bonus)


@dataclass(frozen=True)
class Pretraining:
    """Training before the test. Every update draws `tasks` new types and plays `rounds` with each.

    MAML's shot is one of those rounds, so both methods see the same number.
    """

    updates: int = 500
    tasks: int = 64
    rounds: int = 8
    learning_rate: float = 0.01
    entropy_bonus: float = 0.01

    @with_gradients
    def train(
        self, game: StackelbergGame, weights: Weights, seed: int, inner_rate: float | None = None
    ) -> Iterator[float]:
        """Train in place, by MAML if `inner_rate` is given, and yield each update's loss."""
        dice = Dice.seeded(seed, self.tasks, "stackelberg", "train")
        weights |= learnable(weights)
        optimiser = torch.optim.Adam(weights.values(), self.learning_rate)
        for _ in counted(self.updates):
            tasks = Tasks(game, dice.uniform(), dice)
            if inner_rate is None:
                loss = tasks.loss(weights, self.rounds, self.entropy_bonus).mean()
            else:
                loss = tasks.maml_loss(weights, inner_rate, self.rounds, self.entropy_bonus).mean()
            if not loss.isfinite():
                raise FloatingPointError("the loss became NaN or infinite")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            yield loss.item()


def held_out(game: StackelbergGame, n_agents: int, split: str = "test") -> Tasks:
    """The agents on which every method and seed is scored. A larger `n_agents` only appends."""
    dice = Dice.seeded(0, n_agents, "stackelberg", split)
    return Tasks(game, dice.fork("types").uniform(), dice)


@with_gradients
def k_shot_chances(tasks: Tasks, weights: Weights, rate: float, shots: Sequence[int]) -> Floats:
    """Each agent's chance of an intervention after each number of `shots`, `(shots, agents)`."""
    tasks = Tasks(tasks.game, tasks.types, tasks.dice.fork("shots"))
    quantiles = (np.arange(_STRATA) + tasks.dice.fork("strata").uniform(1)) / _STRATA
    seen = torch.tensor(tasks.types[:, None] + tasks.game.noise * ndtri(quantiles))

    weights = per_task(weights, len(tasks.types))
    chances = {}
    for k in range(max(shots) + 1):
        if k > 0:
            weights = tasks.adapt(learnable(weights), rate)
        if k in shots:
            by_observation = logits(weights, seen.to(weights["head.bias"])).sigmoid()
            chances[k] = by_observation.mean(dim=1).numpy(force=True)
    return np.array([chances[k] for k in shots])
