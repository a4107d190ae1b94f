"""The training loop that MERMAIDE's six methods and all their variants share."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Literal

import numpy as np
import torch
from torch import Tensor

from teachlib.arrays import Array
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame
from teachlib.limits import Checked, Count, NonNegative, Range
from teachlib.principals.gru import new_gru
from teachlib.principals.modules import first_weights
from teachlib.principals.rollout import Rollout
from teachlib.principals.variant import Variant, checked_loss, policy_shape
from teachlib.principals.weights import Weights, learnable, with_gradients
from teachlib.principals.world_model import WorldModel
from teachlib.progress import counted
from teachlib.training.maml import Baseline, maml_loss, per_task, sampling_loss
from teachlib.training.reinforce import Play, reinforce_loss


@dataclass(frozen=True)
class Recipe(Checked):
    """How a recurrent principal learns. The rates and sizes default to the paper's.

    Args:
        updates: Adam steps. The book's Tables 6 and 7 take 240.
        episodes: Episodes with each training agent in an update. MAML adapts on one of them.
        rate: Adam's learning rate, for the policy and the world model.
        inner_rate: The SGD step of a shot, in MAML and at test time.
        entropy_bonus: The weight of the entropy bonus. Advantages are scaled to a deviation of 1.
        second_order: Whether MAML differentiates through the inner step.
        size: The units in each layer of a GRU. A variant's own network has its own shape.
        layers: The layers of a GRU.
        input_scale: The bound of a GRU's first layer's initial input weights.
        sampling_term: Whether MAML's gradient includes how the weights change the shot's play.
        baseline: "stabilised" compares an episode with others that had its luck, and a shot with
            training's running mean. "plain" standardises each episode's returns by themselves.
    """

    updates: Count = 120
    episodes: Annotated[int, Range(low=3)] = 4  # At least a shot, and two to compare.
    rate: NonNegative = 1e-3
    inner_rate: NonNegative = 7e-4
    entropy_bonus: NonNegative = 0.01
    second_order: bool = False
    size: Annotated[int, Range(1, 1_024)] = 128
    layers: Annotated[int, Range(1, 8)] = 2
    input_scale: NonNegative = 2.0
    sampling_term: bool = False
    baseline: Literal["stabilised", "plain"] = "stabilised"

    def plain(self) -> "Recipe":
        """As a textbook would have it: no group baseline, no bonus, PyTorch's initial weights."""
        return replace(self, baseline="plain", entropy_bonus=0, input_scale=self.size**-0.5)


@dataclass
class Learner:
    """All that training changes. `world_model` is empty for a method without one."""

    policy: Weights
    world_model: Weights
    baseline: Baseline

    @classmethod
    def new(
        cls, game: IncentiveGame, method: Variant, recipe: Recipe, seed: int, device: str = "cpu"
    ) -> "Learner":
        """Untrained, with first weights that the seed alone decides."""
        shape = policy_shape(method, game)
        dice = Dice.seeded(seed, 1, "policy")
        own = first_weights(method.policy_network, *shape, dice)
        policy = own or new_gru(*shape, recipe.size, recipe.layers, dice, recipe.input_scale)
        model = WorldModel(
            game,
            seed=seed,
            size=recipe.size,
            layers=recipe.layers,
            input_scale=recipe.input_scale,
            network=method.world_network,
        )
        return cls(
            {name: weight.to(device) for name, weight in policy.items()},
            {name: w.to(device) for name, w in model.weights.items() if method.has_world_model},
            Baseline(
                torch.zeros(game.horizon).float().to(device), torch.ones(()).float().to(device)
            ),
        )

    def to_arrays(self) -> dict[str, Array]:
        """As stored: the networks in half precision."""
        parts = {"policy": self.policy, "world_model": self.world_model}
        halves = {f"{p}/{n}": w.half() for p, weights in parts.items() for n, w in weights.items()}
        tensors = halves | {f"baseline/{n}": value for n, value in vars(self.baseline).items()}
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Learner":
        """From what `to_arrays` gave, on PyTorch's default device."""
        parts: dict[str, Weights] = {"policy": {}, "world_model": {}, "baseline": {}}
        for path, array in arrays.items():
            part, name = path.split("/")
            parts[part][name] = torch.tensor(array, dtype=torch.float32)
        return cls(parts["policy"], parts["world_model"], Baseline(**parts["baseline"]))


class Trainer:
    """Improves a learner in place, by REINFORCE or by MAML, one `update` at a time."""

    def __init__(
        self, learner: Learner, play: Play, n_agents: int, recipe: Recipe, method: Variant
    ) -> None:
        self.learner = learner
        self.play = play
        self.n_agents = n_agents
        self.recipe = recipe
        self.method = method
        self.updates_done = 0
        learner.policy |= learnable(learner.policy)
        learner.world_model |= learnable(learner.world_model)
        networks = [*learner.policy.values(), *learner.world_model.values()]
        self.optimiser = torch.optim.Adam(networks, recipe.rate)
        self._usual_scores: Tensor | None = None

    @with_gradients
    def update(self) -> float:
        """Play `recipe.episodes` with each agent and take one step. Returns their mean score."""
        learner = self.learner
        recipe = self.recipe
        method = self.method
        plain = recipe.baseline == "plain"
        if method.meta_learns:
            first = self.play(per_task(learner.policy, self.n_agents), 1)
            self._track(first.returns)
            loss, scored = maml_loss(
                method,
                first,
                self.play,
                recipe.episodes - 1,
                None if plain else learner.baseline,
                recipe.inner_rate,
                recipe.entropy_bonus,
                recipe.second_order,
            )
            if recipe.sampling_term:
                loss = loss + self._sampling_loss(first, scored)
        else:
            first = scored = self.play(learner.policy, recipe.episodes)
            self._track(first.returns)
            loss = reinforce_loss(
                scored.logits(), scored.choices, scored.returns, recipe.entropy_bonus, plain
            )
        loss = checked_loss(method.training_loss(loss, scored), "training_loss")
        if learner.world_model:  # The two networks share no weight, so their losses just add.
            loss = loss + checked_loss(method.world_loss(*first.guesses()), "world_loss")
        self.optimiser.zero_grad()
        loss.backward()
        norms = [
            torch.nn.utils.clip_grad_norm_(network.values(), 1.0)
            for network in (learner.policy, learner.world_model)
            if network
        ]
        self.updates_done += 1
        if not all(value.isfinite() for value in (loss, *norms)):
            raise FloatingPointError(f"the loss went NaN or infinite at update {self.updates_done}")
        self.optimiser.step()
        return scored.returns[..., 0].mean().item()

    def train(self, at_most: int | None = None) -> Array:
        """All the recipe's updates, or `at_most` so many. Returns the learning curve."""
        updates = islice(counted(self.recipe.updates), at_most)
        return np.array([self.update() for _ in updates], np.float32)

    def _sampling_loss(self, shot: Rollout, fresh: Rollout) -> Tensor:
        """Its baseline is each agent's running mean score, which this shot has no part in."""
        scores = fresh.returns[..., 0].mean(dim=1)
        usual = scores if self._usual_scores is None else self._usual_scores
        self._usual_scores = usual.lerp(scores, 0.3)
        return sampling_loss(shot.logits(), shot.choices, fresh.returns, usual)

    def _track(self, returns: Tensor) -> None:
        self.learner.baseline.update(returns, rate=max(0.1, 1 / (1 + self.updates_done)))
