"""Every run that the book shows at its default parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from teachlib.runs.leaderboard import affordable, rules, training_runs, with_seeds
from teachlib.runs.mermaide import MermaideRun
from teachlib.runs.paper import SEEDS
from teachlib.runs.regret import regret_run
from teachlib.runs.rl2rl import TeachingRun
from teachlib.runs.rl2rl_grid import GridRun
from teachlib.runs.scoring import BoundRun, Exam, ScoreRun
from teachlib.runs.tracker import TrackerRun, tracker_of
from teachlib.store.folder import Store
from teachlib.store.run import Run
from teachlib.store.runner import SHIPPED
from teachlib.studies import generalist, mermaide, meta_learning, rl2rl, tracker
from teachlib.studies.leaderboard import EXAM, one_for_each_method
from teachlib.studies.stackelberg import stackelberg_runs


def book_runs(store: Store = SHIPPED) -> list[Run]:
    """Each once, trainings before their tests. The exams are those of the weights in `store`."""
    runs = [*trainings(), *exams(store)]
    firsts = [first for run in runs if (first := run.prerequisite)]
    return list({run.key: run for run in [*firsts, *runs]}.values())


def trainings() -> list[Run]:
    """The runs that their settings alone decide."""
    entries = training_runs() | generalist.ablations()
    return _joined(
        mermaide.table_6_runs(),
        mermaide.table_7_runs(),
        mermaide.contest_runs(mermaide.contest_recipes()),
        *meta_learning.experiments().values(),
        stackelberg_runs(),
        rl2rl.table_1_runs(TeachingRun()),
        rl2rl.figure_2_runs(TeachingRun()),
        {"regret": [regret_run()], "grid": rl2rl.figure_3_runs(GridRun())},
        rl2rl.horizon_runs(),
        rl2rl.noise_runs(TeachingRun()),
        {name: with_seeds(run, SEEDS) for name, run in entries.items()},
        tracker.ablation_runs(),
        tracker.equal_data_runs(),
    )


def examined() -> list[Run]:
    """The runs whose weights sit the exams."""
    return _with_weights(training_runs() | generalist.ablations())


def _with_weights(entries: Mapping[str, Run]) -> list[Run]:
    return [
        run for each in entries.values() for run in with_seeds(each, SEEDS) if run.ships_weights
    ]


def exams(store: Store) -> list[Run]:
    """The runs that score rules, and those of the trained principals that are in the store."""
    runs: list[Run] = [BoundRun(EXAM)]
    runs += [ScoreRun(rule, exam) for rule in rules().values() for exam in (Exam(), EXAM)]
    for exam in (Exam(), Exam(shots=1)):  # Those of `leaderboard`, which the manual shows.
        runs += _sittings(affordable(training_runs(), exam).values(), exam, store)
    runs += _sittings(one_for_each_method(training_runs()).values(), EXAM, store)
    # The paper's methods hold this exam in their own records.
    ours = [run for run in _with_weights(training_runs()) if not isinstance(run, MermaideRun)]
    for exam in (EXAM, replace(EXAM, shots=1)):
        runs += _sittings(ours, exam, store)
    trackers = [record for seed in SEEDS if (record := store.load(TrackerRun(seed)))]
    for first in trackers[:1]:
        runs += _joined(tracker.caution_runs(tracker_of(first)))
    runs += _joined(tracker.shot_runs(trackers), tracker.reading_runs(trackers))
    return runs + generalist.exams(store)


def _sittings(trained: Iterable[Run], exam: Exam, store: Store) -> list[Run]:
    records = filter(None, map(store.load, trained))
    return [ScoreRun(record.run.principal(record), exam) for record in records]


def _joined(*experiments: Mapping[Any, Iterable[Run]]) -> list[Run]:
    return [run for groups in experiments for group in groups.values() for run in group]
