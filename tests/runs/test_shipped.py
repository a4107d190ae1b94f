"""The shipped runs: that they are all there, test as recorded, and reach the book's marks.

Training drifts between processors, so nothing here trains. `test_miniatures.py` checks training.
"""

from functools import cache

import numpy as np
import pytest

from teachlib.agents import Mixture
from teachlib.principals.recurrent import METHODS
from teachlib.report import estimate, paired
from teachlib.runs import SHIPPED, Result, Runner, Store, study
from teachlib.runs.leaderboard import leaderboard, over_seeds, training_runs
from teachlib.runs.mermaide import scores
from teachlib.runs.paper import SEEDS, TEST_AGENTS, TRAINING_AGENTS, family_of
from teachlib.runs.scoring import Exam
from teachlib.runs.tracker import TrackerRun, tracker_of
from teachlib.store import equal_sources
from teachlib.store.origin import Origins
from teachlib.store.record import AGREED
from teachlib.store.replay import rescored_share
from teachlib.studies import catalogue, mermaide, meta_learning, miniatures
from teachlib.training.recurrent import Recipe

board, book_runs = cache(leaderboard), cache(catalogue.book_runs)


def book_run(method, setting, seed=SEEDS[0]):
    return study.method_run(method, setting, seed, study.tuned(method))


def test_the_store_holds_the_books_runs_and_nothing_else():
    origins = Origins()
    records = {run.key: SHIPPED.load(run, origins.of(run)) for run in book_runs()}
    assert not [run for run in book_runs() if records[run.key] is None]
    needed = {record.path for record in records.values()}
    weights = {record.weights_file for record in records.values() if record.run.ships_weights}
    stored = set(SHIPPED.folder.rglob("*.*")) - {equal_sources.PATH, miniatures.PATH}
    assert stored - weights == needed
    assert sum(path.stat().st_size for path in stored) < 40e6


def test_a_record_of_each_kind_tests_as_recorded():
    weighted = [run for run in book_runs() if run.is_quick or run.ships_weights]
    for run in {run.kind: run for run in reversed(weighted)}.values():
        assert rescored_share(SHIPPED.load(run)) >= AGREED, run


@pytest.mark.parametrize("method", METHODS)
def test_shipped_weights_give_the_recorded_scores(method):
    record = SHIPPED.load(book_run(method, "beta=0.67"))
    assert rescored_share(record) >= AGREED


def mean_score(method, setting):
    records = [SHIPPED.load(book_run(method, setting, seed)) for seed in SEEDS]
    return scores(records, setting).mean()


@pytest.mark.parametrize(
    ("setting", "best", "mark"),
    [("beta=0.17", 160, 150), ("beta=0.67", 95, 88), ("epsilon=0.1", 134, 125)],
)
def test_the_methods_without_an_oracle_work(setting, best, mark):
    assert max(mean_score(name, setting) for name, m in METHODS.items() if not m.oracle) >= best
    assert mean_score("MERMAIDE", setting) >= mark


@pytest.mark.parametrize("method", mermaide.FOUR)
def test_each_method_has_the_best_of_as_many_trials(method):
    trials, runs = meta_learning.trials(method), meta_learning.trial_runs()

    def score(trial):
        return np.mean(
            [
                scores([SHIPPED.load(r)], t)
                for r in runs[method, trials.index(trial)]
                for t in r.tests
            ]
        )

    assert len({Recipe(**trial) for trial in trials}) == 10
    assert study.TUNED[method] == sorted(trials, key=score)[-2 if method == "MF-MAML" else -1]
    assert meta_learning.BEST_RATES[method] == max(trials[:3], key=score)["rate"]


@pytest.mark.parametrize("method", mermaide.FOUR)
def test_each_method_trains_until_its_curves_are_flat(method):
    contest = mermaide.contest_runs(mermaide.contest_recipes())
    runs = [run for setting in TRAINING_AGENTS for run in contest[setting, method]]
    rise = estimate([mermaide.late_rise(SHIPPED.load(run)) for run in runs])
    assert -1.5 <= rise.low < rise.high <= 1.5


@pytest.mark.parametrize(("tests_of", "reach"), [(family_of, 2), (lambda _: TEST_AGENTS, 4)])
def test_the_main_contest_has_seeds_enough(tests_of, reach):
    def by_seed_and_agent(method):
        for setting, agent in TRAINING_AGENTS.items():
            records = [SHIPPED.load(book_run(method, setting, s)) for s in mermaide.RANKING_SEEDS]
            yield from (scores(records, test) for test in tests_of(agent))

    gap = paired(*(np.mean([*by_seed_and_agent(m)], axis=0) for m in ("MERMAIDE", "MF-RL")))
    assert gap.high - gap.value <= reach


def test_exams_are_of_the_weights_in_the_given_store(tmp_path):
    run, fresh = training_runs()["MF-RL (beta=0.17)"], Store(tmp_path)
    record = SHIPPED.load(run)
    halved = {name: weight / 2 for name, weight in record.weights().items()}
    fresh.save(run, Result(record.arrays, halved), {})
    shipped = {exam.key for exam in book_runs()}
    assert len([exam for exam in catalogue.exams(fresh) if exam.key not in shipped]) == 1


def test_the_oracle_methods_work():
    assert min(mean_score(method, "beta=0.17") for method in ("SB-RL", "SB-MAML")) >= 170


def test_hardly_a_run_sits_at_never_pay():
    contest = mermaide.contest_runs(mermaide.contest_recipes())
    groups = mermaide.table_6_runs() | mermaide.table_7_runs() | contest
    runs, idle = [run for group in groups.values() for run in group], []
    for run in runs:
        (setting,) = (name for name, agent in run.tests.items() if agent == run.agent)
        record = SHIPPED.load(run)
        if record[f"paid/{setting}"].sum() < 5 or scores([record], setting).mean() < 15:
            idle.append(run.seed)  # Never paying scores 3 to 13.
    assert len(idle) < 0.02 * len(runs)
    assert set(idle).isdisjoint(mermaide.SIX_SEEDS)  # The baselines chapter names the others.


@pytest.mark.parametrize(("shots", "mark"), [(0, 121.5), (1, 126)])
def test_the_tracker_reaches_its_mark_and_beats_reactive_everywhere(shots, mark):
    entries = leaderboard(exam=Exam(shots=shots))
    assert {entry.scored.source for entry in entries.values()} == {"shipped"}
    tracker = entries["Tracker"]
    assert not tracker.oracle
    assert (over_seeds(board(), Runner(), shots=shots)["Tracker"].mean(axis=1) >= mark).all()
    assert (tracker.scores.mean(axis=1) > entries["Reactive"].scores.mean(axis=1)).all()
    assert rescored_share(tracker.scored) >= AGREED


def test_one_shot_beats_the_oracle_rule_on_agents_of_another_seed():
    exam, tracker = Exam(n_agents=100, seed=2027, shots=1), tracker_of(SHIPPED.load(TrackerRun()))
    ours, theirs = ((s["hits"] - s["cost"]).mean(axis=0) for s in map(exam.sit, (tracker, "RB")))
    assert paired(ours, theirs).low > 0


def test_methods_are_ranked_by_their_mean_over_seeds():
    name, means = "MERMAIDE (beta=0.17)", over_seeds(board(), Runner())
    records = [SHIPPED.load(book_run("MERMAIDE", "beta=0.17", seed)) for seed in SEEDS]
    tested = np.mean([scores(records, test, False) for test in TEST_AGENTS], axis=(0, 2))
    np.testing.assert_allclose(means[name].mean(axis=1), tested)
    adapted = np.mean([scores(records, test) for test in TEST_AGENTS], axis=(0, 2))
    np.testing.assert_allclose(over_seeds(board(), shots=1)[name].mean(axis=1), adapted)
    assert means["RB"].shape == (Exam.FEW,)
    assert (np.diff([each.mean() for each in means.values()]) <= 0).all()


def test_the_mixture_entries_have_the_trackers_agents_and_episodes():
    runs = training_runs()
    for name in ("MF-RL (mixture)", "MERMAIDE (mixture)"):
        assert (runs[name].agent, runs[name].episodes) == (Mixture(), runs["Tracker"].episodes)


def test_the_leaderboard_knows_who_has_an_oracle():
    oracles = {name.partition(" ")[0] for name, entry in board().items() if entry.oracle}
    assert oracles == {"RB", "SB-RL", "SB-MAML"}
    sees = board().table()["Sees"]
    assert (sees["RB"], sees["RB (level 1)"]) == ("oracle and hindsight", "oracle")
    assert board()["RB (level 1)"].scores.mean() == pytest.approx(116.6, abs=0.1)
