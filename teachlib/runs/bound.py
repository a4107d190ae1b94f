"""The run that computes the upper bound on an exam's scores."""

from dataclasses import dataclass, field

import numpy as np

from teachlib.agents.bandits import UCB
from teachlib.arrays import Array
from teachlib.games.incentive_bound import upper_bound
from teachlib.runs.scoring import Exam
from teachlib.store.record import Record
from teachlib.store.run import Result, Run

_BATCH = 1_000


@dataclass(frozen=True)
class BoundRun(Run):
    """The upper bound on an exam's scores. Its record holds `bound`, `(test settings, agents)`."""

    exam: Exam = field(default_factory=Exam)

    kind = "bound"
    is_quick = True

    def compute(self, device: str = "cpu") -> Result:
        batches = list(self.exam.population().batches(_BATCH))
        bounds = [
            np.concatenate([upper_bound(self.exam.game, agent, batch) for batch in batches])
            for agent in self.exam.tests.values()
        ]
        return Result({"bound": np.array(bounds, np.float32)})

    def rescore(self, record: Record) -> dict[str, Array]:
        """A whole batch, since the bound's grid is laid out for the agents that share one."""
        return BoundRun(self.exam.shortened(_BATCH)).compute().arrays

    def estimate_seconds(self) -> float:
        # Against UCB it searches a grid of lifts at each step, which takes most of the time.
        settings = sum(isinstance(agent, UCB) for agent in self.exam.tests.values())
        game = self.exam.game
        return 2e-7 * settings * self.exam.n_agents * game.horizon * game.n_arms
