"""What every run of PPO or SAC does: train a stack of actors in an MDP, and test them."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import torch
from torch import nn

from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.limits import Checked, Range
from teachlib.store.record import Record
from teachlib.store.run import Result, Run

MAX_TEST_AGENTS = 2_000

TestAgents = Annotated[int, Range(1, MAX_TEST_AGENTS)]


class PolicyRun(Run, Checked):
    """A subclass has the fields `learner` and `hidden`, and gives the task and the test."""

    @abstractmethod
    def task(self) -> tuple[Any, Dice]:
        """The MDP, and a stream of dice for each principal."""

    @abstractmethod
    def test(self, mdp: Any, actor: Any) -> dict[str, Array]:
        """Play held-out agents."""

    def start(self: Any, device: str = "cpu") -> tuple[Any, Any, Iterator[Floats]]:
        """The MDP, the untrained actors, and the updates that train them as they are consumed."""
        mdp, dice = self.task()
        n_features = mdp.reset(dice).shape[1]
        network = self.learner.network(n_features, self.hidden, mdp.n_actions, dice).to(device)
        return mdp, network.actor, self.learner.train(mdp, network, dice)

    def compute(self, device: str = "cpu") -> Result:
        mdp, actor, updates = self.start(device)
        curve = np.stack(list(updates), axis=-1)
        weights = _as_stored(actor)
        return Result({"curve": curve} | self.test(mdp, actor), weights)

    def restored(self, record: Record) -> nn.Module:
        """The trained actors."""
        _, actor, _ = self.start()
        actor.load_state_dict({name: torch.tensor(w) for name, w in record.weights().items()})
        return actor

    def rescore(self, record: Record) -> dict[str, Array]:
        return {"outcome": self.test(self.task()[0], self.restored(record))["outcome"]}


def _as_stored(actor: nn.Module) -> dict[str, Array]:
    """Round the actor to half precision and move it to the CPU, so it is scored as it is stored."""
    weights = {name: w.numpy().copy() for name, w in actor.cpu().half().state_dict().items()}
    actor.float()
    return weights
