"""An exam in MERMAIDE's game, and the run in which one principal sits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from teachlib.agents.protocol import Agent
from teachlib.arrays import Array, Floats
from teachlib.games.incentive import (
    Episodes,
    IncentiveGame,
    Population,
    Principal,
    require_same_game,
)
from teachlib.games.moves import own_copy
from teachlib.limits import Checked, SettingError, require, require_kind, require_one_of
from teachlib.principals.recurrent import RecurrentPrincipal
from teachlib.principals.rules import RULES, Rule, play_rule
from teachlib.progress import report
from teachlib.runs.paper import TEST_AGENTS, ExamAgents, Shots
from teachlib.store.identity import in_library
from teachlib.store.record import Record
from teachlib.store.run import Result, Run
from teachlib.training.mermaide import Adapting

_BATCH = 250
_EPISODES_KEPT = 20

Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Exam(Checked):
    """The test settings by name, the game, and the agents that every principal meets.

    With `shots`, a principal first plays so many unscored episodes with each agent, as in
    MERMAIDE's Algorithm 2. See `Principal` for how to learn from a shot. Tune on the `split`
    "validation". With your own table, each of the split's rows plays once, so `n_agents` is cut
    to their number.
    """

    tests: dict[str, Agent] = field(default_factory=TEST_AGENTS.copy, repr=False)
    game: IncentiveGame = field(default_factory=IncentiveGame)
    n_agents: ExamAgents = 2_000
    seed: int = 0
    shots: Shots = 0
    split: Split = "test"

    FEW = 200
    """The agents on which the book's runs are tested, whatever their seed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require("seed", self.seed, -(2**63))
        if not (isinstance(self.tests, Mapping) and self.tests):
            raise SettingError(f"tests must be a dictionary of agents by name, not {self.tests!r}")
        require_kind("game", self.game, IncentiveGame)
        if self.game.base_rewards is not None:
            object.__setattr__(self, "n_agents", len(self.population()))

    def population(self) -> Population:
        """The agents, apart from their algorithm. They are the same in every test setting."""
        return self.game.population(self.n_agents, self.seed, self.split)

    def sit(self, principal: Principal | str) -> dict[str, Array]:
        """Play a principal, or a rule by its name. Every array's first axis is the test setting.

        `hits` and `cost` are by agent, `paid` is the mean level at each step, and `arms` and
        `levels` are the first few episodes.
        """
        batches = list(self.population().batches(_BATCH))
        rows: list[tuple[Any, ...]] = []
        for agent in self.tests.values():
            hits = []
            cost = []
            paid = np.zeros(self.game.horizon)
            for batch in batches:
                played = self._play(principal, agent, batch)
                if batch is batches[0]:
                    arms = played.arms[:_EPISODES_KEPT]
                    levels = played.levels[:_EPISODES_KEPT].astype(np.float16)
                hits.append(played.hits.astype(np.float32))
                cost.append(played.cost.astype(np.float32))
                paid += played.levels.sum(axis=0) / self.n_agents
                report((len(rows) + len(hits) / len(batches)) / len(self.tests))
            rows.append((np.hstack(hits), np.hstack(cost), np.float16(paid), arms, levels))
        columns = map(np.stack, zip(*rows, strict=True))
        return dict(zip(("hits", "cost", "paid", "arms", "levels"), columns, strict=True))

    def _play(self, principal: Principal | str, agent: Agent, batch: Population) -> Episodes:
        if isinstance(principal, str):
            return play_rule(principal, self.game, agent, batch, self.shots)
        # A copy, or what it remembered of one setting would be a free shot in the next.
        return self.game.play(agent, own_copy(principal), batch, self.shots)

    def shortened(self, n_agents: int) -> "Exam":
        """The same exam for its first few agents."""
        return replace(self, n_agents=min(n_agents, self.n_agents))

    def first_episodes(self, principal: Principal | str, n_agents: int = 10) -> dict[str, Array]:
        """The `hits` and `cost` that `sit` gives, for the first few agents alone."""
        arrays = self.shortened(n_agents).sit(principal)
        return {name: arrays[name] for name in ("hits", "cost")}

    @property
    def steps(self) -> int:
        return len(self.tests) * self.n_agents * self.game.horizon * (1 + self.shots)


def exam_scores(record: Record) -> Floats:
    """`(test settings, agents)`."""
    return (record["hits"] - record["cost"]).astype(float)


@dataclass(frozen=True, repr=False)
class ScoreRun(Run):
    """One principal sits one exam. With a reader's code in either, it is played each time."""

    principal: Principal | str = field(repr=False)
    exam: Exam = field(default_factory=Exam)

    kind = "score"
    is_quick = True

    def __post_init__(self) -> None:
        if isinstance(self.principal, str):
            require_one_of("A rule", self.principal, RULES)
        if isinstance(self.principal, RecurrentPrincipal):
            require_same_game(self.principal.trained_in, self.exam.game)
        # What cannot change the scores should not change the key.
        if self._ignores_shots():
            object.__setattr__(self, "exam", replace(self.exam, shots=0))
        if type(self.principal) is Adapting and not self.exam.shots:
            object.__setattr__(self, "principal", self.principal.unadapted())

    def _ignores_shots(self) -> bool:
        kind = RULES[self.principal] if isinstance(self.principal, str) else type(self.principal)
        return in_library(kind) and issubclass(kind, Rule) and not hasattr(kind, "after_shot")

    def __repr__(self) -> str:
        name = self.principal if isinstance(self.principal, str) else type(self.principal).__name__
        return f"ScoreRun({name}, {self.exam})"

    def compute(self, device: str = "cpu") -> Result:
        return Result(self.exam.sit(self.principal))

    def rescore(self, record: Record) -> dict[str, Array]:
        return self.exam.first_episodes(self.principal)

    def estimate_seconds(self) -> float | None:
        agents = self.exam.tests.values()
        if any(hasattr(agent, "make") or not in_library(type(agent)) for agent in agents):
            return None  # A reader's or a library's learner may be a hundred times slower.
        if isinstance(self.principal, RecurrentPrincipal):
            return self.exam.steps * (2.4e-5 if self.exam.shots else 7e-6)
        return self.exam.steps * 3e-6


class BriefScoreRun(ScoreRun):
    """The same, for comparisons over many exams: its record holds only `hits` and `cost`."""

    kind = "brief_score"

    def compute(self, device: str = "cpu") -> Result:
        return Result(self.exam.first_episodes(self.principal, self.exam.n_agents))
