"""The run that trains a Generalist."""

from dataclasses import dataclass, field

import numpy as np

from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame
from teachlib.limits import require, require_kind
from teachlib.principals.generalist import Generalist
from teachlib.principals.generalist.network import new_network
from teachlib.principals.weights import seeded
from teachlib.runs.paper import SEEDS
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.generalist import Critic, Schooling


@dataclass(frozen=True)
class GeneralistRun(Run):
    """Trains a Generalist. Its record holds `curve`, the mean training scores by update, game (this
    one and another) and episode (the shot and the next).

    Args:
        shared: Whether all arms share one world model. Without that, one LSTM reads all the arms,
            as in RL² (Duan et al.).
    """

    seed: int = SEEDS[0]
    schooling: Schooling = field(default_factory=Schooling)
    game: IncentiveGame = field(default_factory=IncentiveGame)
    shared: bool = True

    kind = "generalist"
    ships_weights = True  # They are 80 kB.

    def __post_init__(self) -> None:
        require_kind("schooling", self.schooling, Schooling)
        self.game.require_plain("The Generalist's training")
        cells = self.schooling.agents * self.game.horizon * self.game.n_arms
        require("agents x horizon x n_arms", cells, 1, 2_000_000)

    @property
    def episodes(self) -> int:
        """How many it trains on, shots included."""
        return 4 * self.schooling.agents * self.schooling.updates

    @property
    def _n_arms(self) -> int | None:
        return None if self.shared else self.game.n_arms

    def compute(self, device: str = "cpu") -> Result:
        dice = Dice.seeded(self.seed, 1, "generalist")
        first, second = dice.fork("weights").integers(2**31, 2)[0].tolist()
        network = new_network(len(self.game.levels), self._n_arms, first).to(device)
        with seeded(second):
            critic = Critic().float().to(device)
        curve = np.array(list(self.schooling.train(network, critic, self.game, dice, self.shared)))
        return Result({"curve": curve.astype(np.float32)}, network.half().state_dict())

    def principal(self, record: Record) -> Generalist:
        """The trained principal, ready for `game.play`."""
        return Generalist(record.weights(), self.game.levels, self._n_arms, self.game)

    def estimate_seconds(self) -> float:
        return 8e-6 * self.episodes * self.game.horizon * self.game.n_arms
