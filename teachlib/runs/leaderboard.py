"""Every principal for MERMAIDE's game on the same agents and noise, a reader's own included."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd

from teachlib.arrays import Floats
from teachlib.games.incentive import Principal
from teachlib.limits import SettingError
from teachlib.principals.recurrent import METHODS
from teachlib.principals.rules import RULES
from teachlib.runs.mermaide import SEEDS, TRAINING_AGENTS, principal_of
from teachlib.runs.run import Record, Run, RunError
from teachlib.runs.runner import SHIPPED, Runner
from teachlib.runs.scoring import BoundRun, Exam, ScoreRun, exam_scores
from teachlib.runs.store import Store
from teachlib.runs.study import UPDATES, method_run, tuned
from teachlib.runs.tracker import TrackerRun, tracker_of, unfamiliar_exams
from teachlib.training.recurrent import Recipe

YARDSTICKS = ("No intervention", "Reactive", "RB")
"""The rules that the Tracker is set beside on unfamiliar agents."""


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
    def scores(self) -> Floats:
        """`(test settings, agents)`."""
        return exam_scores(self.scored)

    @property
    def training_cost(self) -> tuple[float | None, float | None]:
        """Episodes and minutes. A reader's principal may state them, in attributes so named."""
        principal = self.scored.run.principal
        if self.trained:
            return self.trained.run.episodes, self.trained.training_seconds / 60
        if isinstance(principal, str):
            return 0, 0.0
        stated = (getattr(principal, name, None) for name in ("episodes", "minutes"))
        episodes, minutes = (each if isinstance(each, Real) else None for each in stated)
        return cast(float | None, episodes), cast(float | None, minutes)

    def replay_agreement(self, n_agents: int = 5) -> float:
        """The share of the first few agents' episodes that score the same when played again."""
        run = self.scored.run
        return self.scored.agreement(run.exam.first_episodes(run.principal, n_agents))


class Leaderboard(dict[str, Entry]):
    """Entries by name, best first."""

    def __init__(
        self, entries: Iterable[tuple[str, Entry]] = (), failures: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(entries)
        self.failures = dict(failures or {})
        """Why each principal that is missing could not play."""

    @property
    def own(self) -> list[str]:
        """The names of your own entries."""
        return [name for name, entry in self.items() if not entry.trained and name not in RULES]

    def __missing__(self, name: str) -> Entry:
        if name in self.failures:
            raise RunError(f"{name} could not play. {self.failures[name]}")
        raise KeyError(name)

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
                "Sees": "oracle" if entry.oracle else "history",
                "Episodes": episodes,
                "Minutes": minutes,
            }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Principal")
        return table.assign(Episodes=table["Episodes"].astype(float).round().astype("Int64"))


def training_runs(
    recipe: Recipe | None = None, tracker: TrackerRun | None = None, updates: int = UPDATES
) -> dict[str, Run]:
    """The Tracker, and the first seed of each of the paper's methods in each training setting.

    Without a `recipe` for all, each method takes the book's, for so many `updates`.
    """
    return {"Tracker": tracker or TrackerRun()} | {
        f"{method} ({setting})": method_run(
            method, setting, SEEDS[0], recipe or tuned(method, updates=updates)
        )
        for method in METHODS
        for setting in TRAINING_AGENTS
    }


def _principal(record: Record) -> Principal:
    return tracker_of(record) if isinstance(record.run, TrackerRun) else principal_of(record)


def leaderboard(
    own: Mapping[str, Principal] | None = None,
    runner: Runner | None = None,
    exam: Exam | None = None,
    learners: Mapping[str, Run] | None = None,
) -> Leaderboard:
    """Score your `own` principals, by name, beside the book's. Stored scores are loaded.

    One that cannot play is reported, and listed in the board's `failures`.
    """
    runner, own = runner or Runner(), own or {}
    learners = training_runs() if learners is None else learners
    if taken := sorted(own.keys() & {*RULES, *learners}):
        raise SettingError(f"{taken[0]!r} is on the leaderboard already. Choose another name.")
    for name, principal in own.items():
        if isinstance(principal, type) or not hasattr(principal, "act"):
            examples = "such as Mine() or GymPrincipal(model)"
            raise TypeError(f"{name!r} must be a principal, {examples}, not {principal!r}.")
    trained = dict(zip(learners, runner.attempt(learners.values()), strict=True))
    entrants: dict[str, Principal | str | Record | RunError] = {rule: rule for rule in RULES}
    runs, entries, failures = {}, {}, {}
    for name, entrant in {**entrants, **trained, **own}.items():
        try:
            if isinstance(entrant, RunError):
                raise entrant
            player = _principal(entrant) if isinstance(entrant, Record) else entrant
            runs[name] = ScoreRun(player, exam or Exam())
        except (RunError, ValueError) as error:
            failures[name] = str(error)
    for name, scored in zip(runs, runner.attempt(runs.values()), strict=True):
        if isinstance(scored, Record):
            entries[name] = Entry(scored, cast(Record | None, trained.get(name)))
        else:
            failures[name] = str(scored)
    for name, reason in failures.items():
        print(f"{name} could not play, and is left out. {reason}", file=sys.stderr)
    return Leaderboard(sorted(entries.items(), key=lambda e: -e[1].scores.mean()), failures)


def leaderboard_runs(store: Store = SHIPPED) -> list[Run]:
    """The book's exams, for those of the trained principals that are in the store."""
    trained = [record for run in training_runs().values() if (record := store.load(run))]
    trackers = [tracker_of(record) for record in trained if isinstance(record.run, TrackerRun)]
    runs = [BoundRun(), *map(ScoreRun, RULES), *map(ScoreRun, map(_principal, trained))]
    for exam in unfamiliar_exams().values():
        runs += [ScoreRun(rule, exam) for rule in YARDSTICKS]
        runs += [ScoreRun(tracker, exam) for tracker in trackers]
    return runs
