"""Theorem 1's regret, measured exactly while PPO or UCBVI learns a small bandit game."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch

from teachlib.arrays import Array, Floats
from teachlib.games.teaching import TeachingGame
from teachlib.games.teaching_exact import ExactTeaching
from teachlib.limits import Checked, NonNegative, Range
from teachlib.principals.stacked import log_probabilities
from teachlib.runs.rl2rl import TeachingRun
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.ucbvi import UCBVI

SMALL_GAME = TeachingGame(alpha=0.25, horizon=8, n_arms=2, noise="coin")


@dataclass(frozen=True)
class RegretRun(Run):
    """Its record holds `best`, the optimal value `(count,)`, and `values`, the exact value of the
    policy that taught each update's agents `(count, updates)`."""

    kind = "rl2rl_regret"

    training: TeachingRun

    def compute(self, device: str = "cpu") -> Result:
        exact = ExactTeaching(self.training.game, self.training.environments)
        states = [torch.as_tensor(stage, device=device) for stage in exact.features()]
        _, actor, updates = self.training.start(device)

        @torch.no_grad()
        def chances(features: torch.Tensor) -> Floats:
            logs = log_probabilities(actor(features.flatten(1, 2)))
            return logs.exp().mT.unflatten(1, (-1, 2)).cpu().numpy()

        # Each update is taught by the policy as the update before left it.
        values = [exact.values([chances(stage) for stage in states])]
        curve = []
        for outcomes in updates:
            curve.append(outcomes)
            values.append(exact.values([chances(stage) for stage in states]))
        return Result(
            {
                "values": np.array(values[:-1], np.float32).T,
                "curve": np.array(curve).T,
                "best": exact.values(),
            }
        )

    def estimate_seconds(self) -> float:
        return self.training.learner.updates * self.training.count * 3e-3


@dataclass(frozen=True)
class UcbviRun(Run, Checked):
    """UCBVI teaches agents in each of the `count` bandits that PPO meets with the same seed.

    It plans anew whenever the number of agents has grown by a thirtieth, and stops on reaching
    `n_agents`. Its record holds the `agents` taught under each plan and all before `(plans,)`, and
    the exact `regret` summed over them `(count, plans)`.
    """

    kind = "rl2rl_ucbvi"
    is_quick = True

    game: TeachingGame = SMALL_GAME
    bonus: NonNegative = 1.0
    n_agents: Annotated[int, Range(1, 1_000_000)] = 100_000
    seed: int = 0
    count: Annotated[int, Range(1, 100)] = 20

    def compute(self, device: str = "cpu") -> Result:
        exact = ExactTeaching(self.game, self.game.environments(self.count, self.seed))
        learner = UCBVI(exact, self.bonus)
        best = exact.values()
        agents = []
        regrets = []
        while learner.taught < self.n_agents:
            batch = 1 + learner.taught // 30
            policy = learner.plan()
            learner.teach(policy, batch)
            agents.append(learner.taught)
            regrets.append(batch * (best - exact.values(policy)))
        return Result({"agents": np.array(agents), "regret": np.cumsum(regrets, axis=0).T})

    def rescore(self, record: Record) -> dict[str, Array]:
        return replace(self, n_agents=min(self.n_agents, 40)).compute().arrays
