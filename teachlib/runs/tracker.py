"""The run that trains a Tracker."""

from dataclasses import dataclass, field

import numpy as np

from teachlib.agents.bandits import Mixture
from teachlib.arrays import Array
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame
from teachlib.limits import Checked, Share, require
from teachlib.principals.tracker import Tracker
from teachlib.principals.tracker.training import TrackerMDP, TrackerNetworks
from teachlib.runs.paper import SEEDS
from teachlib.runs.scoring import Exam
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.ppo import PPO

TRACKER_PPO = PPO(
    updates=400,
    agents_per_update=256,
    epochs=2,
    minibatches=32,
    learning_rate=0.003,
    gae_lambda=0.95,
    entropy=0.03,
    reward_scale=0.03,
)


@dataclass(frozen=True)
class TrackerRun(Run, Checked):
    """Trains a Tracker. Its record holds `curve`, and what `Exam.sit` gives.

    Args:
        informed: The share of the training episodes that follow a shot with the same agent.
        abroad: The share that are played with some other penalty, noise and number of arms.
    """

    seed: int = SEEDS[0]
    ppo: PPO = TRACKER_PPO
    agent: Mixture = field(default_factory=Mixture)
    hidden: tuple[int, ...] = (96, 96)
    exam: Exam = field(default_factory=lambda: Exam(n_agents=200))
    informed: Share = 0.25
    abroad: float = 0.25

    kind = "tracker"
    ships_weights = True  # They are 30 kB.

    def __post_init__(self) -> None:
        super().__post_init__()
        self.game.require_plain("The Tracker's training")
        steps = self.ppo.agents_per_update * self.game.horizon
        require("agents_per_update x horizon", steps, 1, 1_000_000)
        require("abroad", self.abroad, 0, 1 - self.informed)

    @property
    def game(self) -> IncentiveGame:
        """The game that it trains in."""
        return self.exam.game

    @property
    def episodes(self) -> int:
        """How many it trains on, shots included."""
        shots = int(self.informed * self.ppo.agents_per_update)
        return self.ppo.updates * (self.ppo.agents_per_update + shots)

    def start(self, device: str = "cpu") -> tuple[TrackerMDP, TrackerNetworks, Dice]:
        """The arguments of `PPO.train`."""
        dice = Dice.seeded(self.seed, 1, "tracker")
        mdp = TrackerMDP(self.game, self.agent, self.informed, self.abroad)
        networks = TrackerNetworks(mdp.reset(dice).shape[1], self.hidden, mdp.n_actions, dice)
        return mdp, networks.to(device), dice

    def compute(self, device: str = "cpu") -> Result:
        mdp, networks, dice = self.start(device)
        curve = np.array([mdp.scores.mean() for _ in self.ppo.train(mdp, networks, dice)])
        weights = networks.policy.weights.detach().half().cpu().numpy()
        arrays = self.exam.sit(self._tracker(weights))
        return Result({"curve": curve, **arrays}, {"policy": weights})

    def principal(self, record: Record) -> Tracker:
        """The trained principal, ready for `game.play`."""
        return self._tracker(record.weights()["policy"])

    def _tracker(self, weights: Array) -> Tracker:
        return Tracker(weights, self.hidden, levels=self.game.levels, trained_in=self.game)

    def rescore(self, record: Record) -> dict[str, Array]:
        return self.exam.first_episodes(tracker_of(record))

    def estimate_seconds(self) -> float:
        return 2.2e-5 * self.episodes * self.game.horizon + 5e-6 * self.exam.steps


def tracker_of(record: Record) -> Tracker:
    """The run's trained principal, ready for `game.play`."""
    return record.known_run.principal(record)
