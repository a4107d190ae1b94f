"""MERMAIDE's experiments as runs: train one method on one kind of agent, then test it on many."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch

from teachlib.agents.bandits import EXP3
from teachlib.agents.protocol import Agent
from teachlib.arrays import Array, Floats
from teachlib.games.incentive import IncentiveGame, Population, Principal
from teachlib.games.moves import own_copy
from teachlib.limits import Checked, NonNegative, Range, SettingError, require, require_device
from teachlib.principals.recurrent import METHODS, RecurrentPrincipal
from teachlib.principals.variant import Variant, require_a_change
from teachlib.principals.world_model import WorldModel
from teachlib.runs.paper import SEEDS, TEST_AGENTS, ExamAgents, Shots, family_of
from teachlib.store.identity import in_library
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.mermaide import Adapting, Rollouts
from teachlib.training.recurrent import Learner, Recipe, Trainer

STATED = Recipe(updates=240)
"""The paper's stated rates, for as many updates as the book trains."""


@dataclass(frozen=True)
class MermaideTraining(Run, Checked):
    """One method, trained on agents that all run `agent`. Its record holds the `curve`.

    With `fresh_agents`, every update has `n_train_agents` new ones.
    """

    method: str | Variant
    agent: Agent
    seed: int
    recipe: Recipe = field(default_factory=Recipe)
    game: IncentiveGame = field(default_factory=IncentiveGame)
    n_train_agents: Annotated[int, Range(1, 200)] = 15
    fresh_agents: bool = field(default=False, kw_only=True)

    kind = "mermaide_training"

    def __post_init__(self) -> None:
        if not isinstance(self.method, Variant) and self.method not in list(METHODS):
            raise SettingError(
                f"method must be one of {', '.join(METHODS)}, or an instance of a Variant, such as "
                f"Mine(), not {self.method!r}"
            )
        super().__post_init__()
        require_a_change(self.variant)
        episodes = max(25, self.n_train_agents * self.recipe.episodes)
        require("n_train_agents x episodes", episodes, 1, 2_000)
        require("n_train_agents x episodes x horizon", episodes * self.game.horizon, 1, 400_000)

    @property
    def variant(self) -> Variant:
        """The method itself, where it was given by its name."""
        return METHODS[self.method] if isinstance(self.method, str) else self.method

    @property
    def episodes(self) -> int:
        """How many it trains on, MAML's shots included."""
        return self.recipe.updates * self.recipe.episodes * self.n_train_agents

    def trainer(self, device: str = "cpu") -> Trainer:
        """An untrained learner in its loop. Call `update` on it to train step by step."""
        require_device(device)
        method = self.variant
        learner = Learner.new(self.game, method, self.recipe, self.seed, device)
        agents = self.game.population(self.n_train_agents, self.seed, "train")
        calls = 1 + method.meta_learns if self.fresh_agents else None  # MAML plays twice.
        play = Rollouts(self.game, self.agent, agents, method, learner.world_model, calls)
        return Trainer(learner, play, len(agents), self.recipe, method)

    def compute(self, device: str = "cpu") -> Result:
        trainer = self.trainer(device)
        return Result({"curve": trainer.train()}, trainer.learner.to_arrays())

    def principal(self, record: Record) -> Principal:
        """The trained principal, ready for `game.play`. Given shots, it follows Algorithm 2."""
        learner = Learner.from_arrays(record.weights())
        return Adapting(
            self.variant,
            learner.policy,
            learner.world_model,
            trained_in=self.game,
            baseline=None if self.recipe.baseline == "plain" else learner.baseline,
            rate=self.shot_size,
        )

    @property
    def shot_size(self) -> float:
        return self.recipe.inner_rate

    def estimate_seconds(self) -> float:
        method = self.variant
        meta = method.meta_learns * (3 if self.recipe.second_order else 0.6)
        return self._seconds(self.episodes * (1 + 0.6 * method.has_world_model + meta))

    def _seconds(self, episodes: float) -> float:
        return 1.2e-5 * episodes * self.game.horizon * (self.recipe.size / 128) ** 2

    @property
    def ships_weights(self) -> bool:
        """The book ships seed 11's weights, and every seed's for MERMAIDE on the mixture."""
        return self.seed == SEEDS[0] or (self.fresh_agents and self.method == "MERMAIDE")


@dataclass(frozen=True)
class MermaideRun(MermaideTraining):
    """One method, trained on agents that all run `agent`, and tested by Algorithm 2.

    The training is a run of its own, so another test uses the weights that are stored. The test
    plays `principal(record)`, so a subclass may return another principal there.

    Args:
        method: MF-RL, MF-MAML, SB-RL, SB-MAML, WM-RL or MERMAIDE, or a `Variant` of your own.
        seed: Draws the first weights, the training agents and their luck. Test agents stay fixed.
        tests: The test settings by name. By default the ten and EXP3; an oracle method, which only
            Table 6 shows, meets just its own family.
        shots: The K of the K-shot test. K = 0 is always scored too.
        split: "test", or "validation" for tuning.
        n_train_agents: The agents that it trains on.
        fresh_agents: Whether every update has new training agents.
        test_rate: The size of a shot at test time, if not the recipe's `inner_rate`.

    Its record holds `curve`, the mean training score at each update, and for each test setting
    `scores` (K = 0 and K = `shots`, by agent) and, at K = 0, `paid` (the mean level at each step),
    `repeat_accuracy` and `world_accuracy` (by agent, the share of pulls that were foreseen).
    """

    tests: dict[str, Agent] = field(default_factory=dict, repr=False)
    n_agents: ExamAgents = 200
    shots: Shots = 1
    split: Literal["test", "validation"] = "test"
    test_rate: NonNegative | None = None

    kind = "mermaide"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.tests:
            own_family = family_of(self.agent) if self.variant.oracle else {}
            object.__setattr__(self, "tests", own_family or TEST_AGENTS | {"EXP3": EXP3()})

    @property
    def prerequisite(self) -> MermaideTraining | None:
        if not in_library(type(self)):  # A reader's subclass may train in its own way.
            return None
        recipe = self.recipe
        if not self.variant.meta_learns:  # Its training takes no shot.
            shot = ("inner_rate", "second_order", "sampling_term")
            recipe = replace(recipe, **{name: getattr(Recipe, name) for name in shot})
        return MermaideTraining(
            self.method,
            self.agent,
            self.seed,
            recipe,
            self.game,
            self.n_train_agents,
            fresh_agents=self.fresh_agents,
        )

    @property
    def shot_size(self) -> float:
        return self.recipe.inner_rate if self.test_rate is None else self.test_rate

    def population(self) -> Population:
        """The test agents, which are the same for every method, seed and rule."""
        return self.game.population(self.n_agents, split=self.split)

    def compute(self, device: str = "cpu") -> Result:
        return self.compute_from(super().compute(device), device)

    def compute_from(self, trained: Result, device: str = "cpu") -> Result:
        untested = Record(
            self, trained.arrays, {}, Path(), "trained", unsaved_weights=trained.weights
        )
        with torch.device(device):
            principal = self.principal(untested)
        measures = self._measures(principal, self.population())
        return Result(trained.arrays | measures, trained.weights)

    def _measures(self, principal: Principal, population: Population) -> dict[str, Array]:
        return {
            f"{what}/{name}": array.astype("f4")
            for name, agent in self.tests.items()
            for what, array in self.test(principal, agent, population).items()
        }

    def rescore(self, record: Record) -> dict[str, Array]:
        """Every test setting, on a few agents. `paid` is a mean over all, and so is left out."""
        measures = self._measures(self.principal(record), self.population()[:10])
        return {name: array for name, array in measures.items() if not name.startswith("paid/")}

    def scores_in(self, record: Record, exam: Any) -> Floats | None:
        same_agents = (exam.game, exam.seed, exam.split) == (self.game, 0, self.split)
        own_agents = type(self).population is not MermaideRun.population
        covers = exam.n_agents <= self.n_agents and exam.shots in (0, self.shots)
        same_tests = all(self.tests.get(name) == agent for name, agent in exam.tests.items())
        if own_agents or not (same_agents and covers and same_tests):
            return None
        by_test = np.vstack([scores([record], test, exam.shots > 0) for test in exam.tests])
        return by_test[:, : exam.n_agents]

    def test(self, principal: Principal, agent: Agent, population: Population) -> dict[str, Array]:
        """The record's arrays for one test setting."""
        unadapted = []
        paid = []
        repeated = []
        foreseen = []
        for agents in population.batches(200):
            player = own_copy(principal)
            played = self.game.play(agent, player, agents)
            unadapted.append(played.score)
            paid.append(played.levels.sum(axis=0) / len(population))
            last_arms = np.pad(played.arms[:, :-1], ((0, 0), (1, 0)))  # The first guess is arm 0.
            repeated.append((played.arms == last_arms).mean(axis=1))
            if isinstance(player, RecurrentPrincipal) and player.guesses:
                foreseen.append((played.arms == np.transpose(player.guesses)).mean(axis=1))
        adapted = self.game.play(agent, own_copy(principal), population, self.shots)
        return {
            "scores": np.stack([np.concatenate(unadapted), adapted.score]),
            "paid": np.sum(paid, axis=0),
            "repeat_accuracy": np.concatenate(repeated),
        } | ({"world_accuracy": np.concatenate(foreseen)} if foreseen else {})

    def estimate_seconds(self) -> float:
        weight = 1 + 0.6 * self.variant.has_world_model
        return self._seconds(len(self.tests) * self.n_agents * (1 + 2 * self.shots) * weight)


@dataclass(frozen=True)
class ShotsRun(MermaideRun):
    """The same test after 0, 1, 2, 5, 10, 20, 50 and more shots, up to `shots`.

    For each test setting its record holds `scores`, `(numbers of shots, agents)`.
    """

    LADDER = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500)

    shots: Shots = 20

    kind = "mermaide_shots"

    @property
    def ladder(self) -> list[int]:
        return [*(k for k in self.LADDER if k < self.shots), self.shots]

    def test(self, principal: Principal, agent: Agent, population: Population) -> dict[str, Array]:
        batches = population.batches(getattr(principal, "agents_at_once", len(population)))
        by_batch = [list(self._climb(own_copy(principal), agent, agents)) for agents in batches]
        return {"scores": np.hstack(by_batch)}

    def _climb(self, player: Principal, agent: Agent, agents: Population) -> Iterator[Floats]:
        """What `game.play` scores at each of the ladder's numbers, with no shot taken twice."""
        for k in range(self.shots + 1):
            if k > 0:
                self.game.take_shot(agent, player, agents, k - 1)
            if k in self.ladder:  # A copy plays, so that a scored episode is no free shot.
                yield self.game.play(agent, own_copy(player), agents).score

    def rescore(self, record: Record) -> dict[str, Array]:
        """The first shot alone. Many are a training, which drifts between processors."""
        return MermaideRun.rescore(replace(self, shots=min(self.shots, 1)), record)


def scores(records: list[Record], test: str, adapted: bool = True) -> Floats:
    """One test setting's scores, `(records, agents)`, after all the shots or at K = 0."""
    return np.array([record[f"scores/{test}"][-1 if adapted else 0] for record in records], float)


def principal_of(record: Record) -> Principal:
    """The run's trained principal, ready for `game.play`. Given shots, it follows Algorithm 2."""
    return record.known_run.principal(record)


def world_model_of(record: Record) -> WorldModel:
    """The run's trained world model."""
    run = record.known_run
    if not (weights := Learner.from_arrays(record.weights()).world_model):
        raise SettingError(f"{run.method} has no world model. WM-RL and MERMAIDE do.")
    return WorldModel(run.game, weights, network=run.variant.world_network)
