"""The Tracker's runs: the one on the leaderboard, its ablations, and its tests on strangers."""

from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from teachlib.agents import EXP3, Mixture, Thompson
from teachlib.arrays import Array
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame
from teachlib.limits import require
from teachlib.principals.tracker import Tracker
from teachlib.runs.mermaide import SEEDS, STATED
from teachlib.runs.rehearsal import fixed_episodes
from teachlib.runs.run import FIRST_UPDATES, Record, Result, Run
from teachlib.runs.scoring import Exam, exam_scores
from teachlib.training.ppo import PPO
from teachlib.training.recurrent import Recipe
from teachlib.training.tracker import TrackerMDP, TrackerNetworks

TRACKER_PPO = PPO(
    updates=500,
    agents_per_update=256,
    epochs=1,
    minibatches=32,
    learning_rate=0.003,
    gae_lambda=0.95,
    entropy=0.05,
    reward_scale=0.03,
)


@dataclass(frozen=True)
class TrackerRun(Run):
    """Trains a Tracker. Its record holds `curve`, and what `Exam.sit` gives.

    Args:
        n_train_agents: Use only the base rewards that MERMAIDE trains on with this seed. With
            `None`, every episode has fresh ones.
        believes: Whether the policy is given the belief, or only counts, payments and rates.
        privileged: Whether the critic sees inside the agent.
    """

    seed: int = SEEDS[0]
    ppo: PPO = TRACKER_PPO
    agent: Mixture = field(default_factory=Mixture)
    n_train_agents: int | None = None
    believes: bool = True
    privileged: bool = True
    hidden: tuple[int, ...] = (64, 64)
    exam: Exam = field(default_factory=lambda: Exam(n_agents=200))

    kind = "tracker"

    def __post_init__(self) -> None:
        steps = self.ppo.agents_per_update * self.exam.game.horizon
        require("agents_per_update x horizon", steps, 1, 1_000_000)

    @property
    def episodes(self) -> int:
        """How many it trains on."""
        return self.ppo.updates * self.ppo.agents_per_update

    def start(self, device: str = "cpu") -> tuple[TrackerMDP, TrackerNetworks, Dice]:
        """The arguments of `PPO.train`."""
        game, dice, pool = self.exam.game, Dice.seeded(self.seed, 1, "tracker"), None
        if self.n_train_agents is not None:
            pool = game.population(self.n_train_agents, self.seed, "train").base_rewards
        mdp = TrackerMDP(game, self.agent, pool, self.believes, self.privileged)
        networks = TrackerNetworks(mdp.reset(dice).shape[1], self.hidden, mdp.n_actions, dice)
        return mdp, networks.to(device), dice

    def compute(self, device: str = "cpu") -> Result:
        mdp, networks, dice = self.start(device)
        curve = np.concatenate(list(self.ppo.train(mdp, networks, dice)))
        weights = networks.policy.weights.detach().half().cpu().numpy()
        arrays = self.exam.sit(Tracker(weights, self.hidden, self.believes))
        return Result({"curve": curve, **arrays}, {"policy": weights})

    def first_updates(self) -> dict[str, Array]:
        return {"curve": np.concatenate(list(islice(self.ppo.train(*self.start()), FIRST_UPDATES)))}

    def rescore(self, record: Record) -> dict[str, Array]:
        return self.exam.first_episodes(tracker_of(record))

    def rehearse(self) -> dict[str, Array]:
        arms = [fixed_episodes(self.exam.game, agent) for agent in self.exam.tests.values()]
        return self.first_updates() | {"arms": np.array(arms)}

    def estimate_seconds(self) -> float:
        return 2e-5 * self.episodes * self.exam.game.horizon + 5e-6 * self.exam.steps

    def headline(self, record: Record) -> float:
        return float(exam_scores(record).mean())

    @property
    def ships_weights(self) -> bool:
        return True  # They are 15 kB.


def tracker_of(record: Record) -> Tracker:
    """The run's trained principal, ready for `game.play`."""
    return Tracker(record.weights()["policy"], record.run.hidden, record.run.believes)


def ablation_runs(seeds: tuple[int, ...] = SEEDS, updates: int = 40) -> dict[str, list[TrackerRun]]:
    """The Tracker with and without each of its two ideas, all on the same short schedule."""
    ppo = replace(TRACKER_PPO, updates=updates)
    variants = {
        "Belief and privileged critic": (True, True),
        "Belief alone": (True, False),
        "Privileged critic alone": (False, True),
        "Neither": (False, False),
    }
    return {
        name: [TrackerRun(seed, ppo, believes=believes, privileged=sees) for seed in seeds]
        for name, (believes, sees) in variants.items()
    }


def equal_data_runs(seeds: tuple[int, ...], recipe: Recipe) -> dict[str, list[TrackerRun]]:
    """The Tracker on MERMAIDE's diet: its 15 agents, one training setting, and as many episodes."""
    episodes = 15 * recipe.episodes
    ppo = replace(TRACKER_PPO, updates=recipe.updates, agents_per_update=episodes, minibatches=8)
    settings = {
        "beta=0.17": Mixture(betas=(0.17, 0.17), ucb_share=1),
        "epsilon=0.1": Mixture(epsilons=(0.1, 0.1), ucb_share=0),
    }
    return {
        name: [TrackerRun(seed, ppo, agent, n_train_agents=15) for seed in seeds]
        for name, agent in settings.items()
    }


def unfamiliar_exams(n_agents: int = 200) -> dict[str, Exam]:
    """Agents and games that the Tracker never met in training."""
    exam = Exam(n_agents=n_agents)
    return {
        "EXP3": replace(exam, tests={"EXP3": EXP3()}),
        "Thompson": replace(exam, tests={"Thompson": Thompson(0.25)}),
        "Noise 0.1": replace(exam, game=IncentiveGame(noise=0.1)),
        "Noise 0.3": replace(exam, game=IncentiveGame(noise=0.3)),
        "Target arm 0": replace(exam, game=IncentiveGame(target=0)),
    }


def tracker_runs() -> list[Run]:
    groups = [*ablation_runs().values(), *equal_data_runs(SEEDS, STATED).values()]
    return [TrackerRun(), *(run for group in groups for run in group)]
