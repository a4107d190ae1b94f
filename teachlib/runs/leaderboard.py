"""Every principal for MERMAIDE's game on the same agents and noise, a reader's own included."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd

from teachlib.arrays import Floats
from teachlib.games.incentive import Principal
from teachlib.limits import SettingError
from teachlib.principals.recurrent import METHODS
from teachlib.principals.rules import RB, RULES
from teachlib.runs.entrants import Board, check_entrants, report_failures
from teachlib.runs.mermaide import (
    SEEDS,
    TRAINING_AGENTS,
    MermaideRun,
    MermaideTraining,
    method_run,
    principal_of,
    scores,
)
from teachlib.runs.run import Record, Run, RunError
from teachlib.runs.runner import SHIPPED, Runner
from teachlib.runs.scoring import BoundRun, Exam, ScoreRun, exam_scores
from teachlib.runs.store import Store
from teachlib.runs.study import UPDATES, tuned
from teachlib.runs.tracker import TrackerRun, tracker_of
from teachlib.runs.tracker_study import mixture_run
from teachlib.training.recurrent import Recipe

PLAIN_RB = "RB (level 1)"
FEW = MermaideRun.n_agents


def _rules() -> dict[str, Principal | str]:
    """The board's rules by name. A reader may have added to `RULES`."""
    return {**{rule: rule for rule in RULES}, PLAIN_RB: RB(1.0)}


@dataclass(frozen=True)
class Entry:
    """A principal's scores, and the record of its training if it had any."""

    scored: Record
    trained: Record | None

    @property
    def oracle(self) -> bool:
        principal = self.scored.run.principal
        kind = RULES[principal] if isinstance(principal, str) else principal
        return bool(getattr(kind, "oracle", False))

    @property
    def sees(self) -> str:
        """Every principal sees the history. RB, by that name, picks its level after the event."""
        principal = self.scored.run.principal
        if isinstance(principal, str) and RULES[principal] is RB:
            return "oracle and hindsight"
        return "oracle" if self.oracle else "history"

    @property
    def is_rule(self) -> bool:
        return isinstance(self.scored.run.principal, str) or type(self.scored.run.principal) is RB

    @property
    def scores(self) -> Floats:
        """`(test settings, agents)`."""
        return exam_scores(self.scored)

    @property
    def training_cost(self) -> tuple[float | None, float | None]:
        """Episodes and minutes. A reader's principal may state them, in attributes so named."""
        principal = self.scored.run.principal
        if self.trained:
            return self.trained.run.episodes, self.trained.training_seconds / 60
        if self.is_rule:
            return 0, 0.0
        stated = (getattr(principal, name, None) for name in ("episodes", "minutes"))
        episodes, minutes = (each if isinstance(each, Real) else None for each in stated)
        return cast(float | None, episodes), cast(float | None, minutes)

    def replay_agreement(self, n_agents: int = 5) -> float:
        """The share of the first few agents' episodes that score the same when played again."""
        run = self.scored.run
        return self.scored.agreement(run.exam.first_episodes(run.principal, n_agents))


class Leaderboard(Board[Entry]):
    """Entries by name, best first. `failures` says why any is missing."""

    @property
    def own(self) -> list[str]:
        """The names of your own entries."""
        return [n for n, entry in self.items() if not entry.trained and n not in _rules()]

    def table(self) -> pd.DataFrame:
        """Each principal's mean over the test settings, what it may see, and its training."""
        rows = {}
        for name, entry in self.items():
            by_agent, (episodes, minutes) = entry.scores.mean(axis=0), entry.training_cost
            rows[name] = {
                "Score": by_agent.mean(),
                "Standard error": by_agent.std(ddof=1) / np.sqrt(len(by_agent)),
                "Hits": entry.scored["hits"].mean(dtype=float),
                "Cost": entry.scored["cost"].mean(dtype=float),
                "Sees": entry.sees,
                "Episodes": episodes,
                "Minutes": minutes,
            }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Principal")
        return table.assign(Episodes=table["Episodes"].astype(float).round().astype("Int64"))


def training_runs(
    recipe: Recipe | None = None, tracker: TrackerRun | None = None, updates: int = UPDATES
) -> dict[str, Run]:
    """The Tracker, and the first seed of each of the paper's methods in each training setting.

    MF-RL and MERMAIDE also enter as trained on the Tracker's mixture, with as many episodes.
    Without a `recipe` for all, each method takes the book's, for so many `updates`.
    """
    tracker = tracker or TrackerRun()
    runs: dict[str, Run] = {"Tracker": tracker}
    for method in METHODS:
        for setting in TRAINING_AGENTS:
            own = recipe or tuned(method, updates=updates)
            runs[f"{method} ({setting})"] = method_run(method, setting, SEEDS[0], own)
    return runs | {f"{m} (mixture)": mixture_run(m, tracker) for m in ("MF-RL", "MERMAIDE")}


def _principal(record: Record) -> Principal:
    return tracker_of(record) if isinstance(record.run, TrackerRun) else principal_of(record)


def leaderboard(
    own: Mapping[str, Principal] | None = None,
    runner: Runner | None = None,
    exam: Exam | None = None,
    learners: Mapping[str, Run] | None = None,
) -> Leaderboard:
    """Score your `own` principals, by name, beside the book's. Stored scores are loaded.

    One that cannot play is reported, and listed in the board's `failures`. Give the `exam`
    other shots, agents or another game. With shots on more than 200 agents, the paper's methods
    that trained on one setting would take over an hour, and sit only if they are in `learners`.
    """
    runner, own, exam = runner or Runner(), own or {}, exam or Exam()
    learners = affordable(training_runs(), exam) if learners is None else learners
    check_entrants(own, [*_rules(), *learners])
    trained = dict(zip(learners, runner.attempt(learners.values()), strict=True))
    entrants: dict[str, Principal | str | Record | RunError] = {**_rules(), **trained, **own}
    runs, entries, failures = {}, {}, {}
    for name, entrant in entrants.items():
        try:
            if isinstance(entrant, RunError):
                raise entrant
            player = _principal(entrant) if isinstance(entrant, Record) else entrant
            runs[name] = ScoreRun(player, exam)
        except (RunError, ValueError) as error:
            failures[name] = str(error)
    for name, scored in zip(runs, runner.attempt(runs.values()), strict=True):
        if isinstance(scored, Record):
            entries[name] = Entry(scored, cast(Record | None, trained.get(name)))
        else:
            failures[name] = str(scored)
    report_failures(failures)
    return Leaderboard(sorted(entries.items(), key=lambda e: -e[1].scores.mean()), failures)


def affordable(learners: Mapping[str, Run], exam: Exam) -> dict[str, Run]:
    """Those that sit this exam by default. A gradient shot is slow, since each agent then has its
    own weights: on `FEW` agents all take it, and on more only those trained on the mixture.
    """
    return {name: run for name, run in learners.items() if _sits(run, exam)}


def _sits(run: Run, exam: Exam) -> bool:
    on_one_setting = isinstance(run, MermaideTraining) and not run.fresh_agents
    return not (on_one_setting and exam.shots and exam.n_agents > FEW)


def over_seeds(
    board: Leaderboard, runner: Runner, seeds: Sequence[int] = SEEDS, shots: int = 0
) -> dict[str, Floats]:
    """From a board without shots, each entry's mean over the test settings after `shots`, best
    first. The shape is `(seeds, agents)`, or `(agents,)` if it was not trained here.

    The Tracker sits the exam once for each seed. For the paper's methods that would take hours.
    So the entry's scores are shifted by what another seed, and the shots, change on the `FEW`
    agents of their stored tests. That is unbiased. In another game, or with other shots, those
    tests say nothing: the entry then takes its shots on `FEW` agents, and its seed stands alone.
    """
    found = {}
    for name, entry in board.items():
        first, sat = entry.trained, entry.scored.run
        if sat.exam.shots:
            raise SettingError("over_seeds needs a board without shots. Give it those as `shots`.")
        exam, plain = replace(sat.exam, shots=shots), entry.scores.mean(axis=0)
        if first is None:
            found[name] = _means(runner, [sat.principal], exam)[0] if shots else plain
        elif isinstance(first.run, TrackerRun):
            trained = runner.obtain(replace(first.run, seed=seed) for seed in seeds)
            found[name] = _means(runner, map(tracker_of, trained), exam)
        elif _was_tested_on(first.run, exam):
            records = runner.obtain(replace(first.run, seed=seed) for seed in seeds)
            theirs = np.mean([scores(records, test, shots > 0) for test in exam.tests], axis=(0, 2))
            own = np.mean([scores([first], test, False) for test in exam.tests])
            found[name] = plain + (theirs - own)[:, None]
        else:
            few = _means(runner, [_principal(first)], exam.shortened(FEW)) if shots else plain[:FEW]
            found[name] = plain[None] + (few - plain[:FEW]).mean()
    return dict(sorted(found.items(), key=lambda pair: -pair[1].mean()))


def _means(runner: Runner, principals: Iterable[Principal | str], exam: Exam) -> Floats:
    records = runner.obtain(ScoreRun(principal, exam) for principal in principals)
    return np.array([exam_scores(record).mean(axis=0) for record in records])


def _was_tested_on(run: Run, exam: Exam) -> bool:
    return (
        type(run) is MermaideRun
        and (run.game, exam.shots) in ((exam.game, 0), (exam.game, run.shots))
        and all(run.tests.get(name) == agent for name, agent in exam.tests.items())
    )


def examined_runs() -> list[Run]:
    """Those whose weights sit the book's exams."""
    return [*training_runs().values(), *(TrackerRun(seed) for seed in SEEDS[1:])]


def leaderboard_runs(store: Store = SHIPPED) -> list[Run]:
    """The book's exams, for those of the trained principals that are in the store."""
    runs: list[Run] = [BoundRun(), *map(ScoreRun, _rules().values())]
    for record in filter(None, map(store.load, examined_runs())):
        principal = _principal(record)
        runs += [ScoreRun(principal, e) for e in (Exam(), Exam(shots=1)) if _sits(record.run, e)]
    return runs
