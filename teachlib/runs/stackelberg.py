"""One principal for the Stackelberg game: pretrained, given its best step size, and tested."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.stackelberg import StackelbergGame
from teachlib.limits import require_one_of
from teachlib.principals.feedforward import logits, new_network
from teachlib.principals.weights import Weights
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.stackelberg import Pretraining, held_out, k_shot_chances

METHODS = ("MAML", "Pretrained", "From scratch")
OBSERVATIONS = np.linspace(-0.25, 1.25, 301)
"""Where a record holds the policy's chance of intervening, before any shot."""


@dataclass(frozen=True)
class StackelbergRun(Run):
    """Every method tries each of `inner_rates`, and keeps the one whose payoff on validation
    agents, averaged over `shots`, is highest. MAML trains once for each rate.

    The record holds `chances` of an intervention `(shots, agents)` on the test agents, `policy` at
    `OBSERVATIONS`, the chosen `inner_rate`, each rate's `validation` payoff and the loss `curve`.
    """

    kind = "stackelberg"
    ships_weights = True

    method: str
    game: StackelbergGame = field(default_factory=StackelbergGame)
    seed: int = 11
    pretraining: Pretraining = field(default_factory=Pretraining)
    hidden: int = 32
    # Up to where payoffs level off: stopping sooner would flatter MAML.
    inner_rates: tuple[float, ...] = (0.1, 1.0, 10.0, 1e3, 1e6, 1e9)
    shots: tuple[int, ...] = (0, 1, 2, 5, 10, 20, 50, 100)
    n_agents: int = 2_000
    n_validation_agents: int = 400

    def __post_init__(self) -> None:
        require_one_of("method", self.method, METHODS)

    def pretrain(self, inner_rate: float | None, device: str = "cpu") -> tuple[Weights, Floats]:
        """The weights from which the shots start, and the loss at each update on the way.

        With an `inner_rate` it trains by MAML, and otherwise by REINFORCE.
        """
        weights = new_network(self.hidden, Dice.seeded(self.seed, 1, "stackelberg", "weights"))
        weights = {name: weight.to(device) for name, weight in weights.items()}
        if self.method == "From scratch":
            return weights, np.empty(0)
        losses = self.pretraining.train(self.game, weights, self.seed, inner_rate)
        return weights, np.fromiter(losses, float)

    def compute(self, device: str = "cpu") -> Result:
        tasks = held_out(self.game, self.n_validation_agents, "validation")
        if self.method == "MAML":
            starts = [self.pretrain(rate, device) for rate in self.inner_rates]
        else:
            starts = [self.pretrain(None, device)] * len(self.inner_rates)
        validation = []
        for (weights, _), rate in zip(starts, self.inner_rates, strict=True):
            chances = k_shot_chances(tasks, weights, rate, self.shots)
            validation.append(self.game.expected_payoff(tasks.types, chances).mean())
        best = int(np.argmax(validation))
        weights, curve = starts[best]
        rate = self.inner_rates[best]
        stored = {name: weight.numpy(force=True) for name, weight in weights.items()}
        seen = torch.tensor(OBSERVATIONS[None]).to(weights["head.bias"])
        arrays = {
            "chances": self.test(stored, rate, self.n_agents),
            "policy": logits(weights, seen).sigmoid()[0].numpy(force=True),
            "inner_rate": np.array(rate),
            "validation": np.array(validation),
            "curve": curve.astype(np.float32),
        }
        return Result(arrays, stored)

    def test(self, stored: dict[str, Array], rate: float, n_agents: int) -> Floats:
        """The `chances` of the first `n_agents` test agents, from stored weights."""
        weights = {name: torch.tensor(weight) for name, weight in stored.items()}
        return k_shot_chances(held_out(self.game, n_agents), weights, rate, self.shots)

    def rescore(self, record: Record) -> dict[str, Array]:
        rate = float(record["inner_rate"])
        return {"chances": self.test(record.weights(), rate, min(50, self.n_agents))}

    def retrain(self, record: Record) -> dict[str, Array]:
        """With the rate that the whole training chose."""
        return Run.retrain(replace(self, inner_rates=(float(record["inner_rate"]),)), record)

    def payoffs(self, record: Record) -> Floats:
        """The principal's expected payoff, `(shots, agents)`."""
        types = held_out(self.game, self.n_agents).types
        return self.game.expected_payoff(types, record["chances"].astype(float))

    def estimate_seconds(self) -> float:
        trainings = {"MAML": len(self.inner_rates), "Pretrained": 1, "From scratch": 0}[self.method]
        return 0.003 * trainings * self.pretraining.updates + 0.015 * max(self.shots)
