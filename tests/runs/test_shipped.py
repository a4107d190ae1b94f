"""The shipped runs: that they are all there, test as recorded, and reach the book's marks.

Training drifts between processors, so nothing here trains.
"""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from teachlib.agents import Mixture
from teachlib.principals.recurrent import METHODS
from teachlib.report import paired
from teachlib.runs import SHIPPED, Runner, study
from teachlib.runs.leaderboard import leaderboard, over_seeds, training_runs
from teachlib.runs.mermaide import scores
from teachlib.runs.paper import SEEDS, TEST_AGENTS
from teachlib.runs.scoring import Exam
from teachlib.runs.tracker import TrackerRun, tracker_of
from teachlib.store import source
from teachlib.store.record import AGREED
from teachlib.store.replay import rescored_share
from teachlib.training.recurrent import Recipe

board = cache(leaderboard)


@pytest.fixture(scope="module")
def records():
    return [SHIPPED.open(file) for file in SHIPPED.files.values()]


def book_run(method, setting, seed=SEEDS[0]):
    return study.method_run(method, setting, seed, study.tuned(method))


def test_every_listed_file_exists():
    assert SHIPPED.files
    assert [file for file in SHIPPED.files.values() if not (SHIPPED.folder / file).is_file()] == []


def test_every_stored_file_is_a_listed_record_or_its_weights(records):
    stored = {path for path in SHIPPED.folder.glob("*/**/*") if path.is_file()}
    stored -= {record.path for record in records}
    stored -= {record.weights_file for record in records}
    assert stored == set()


def test_the_records_stand_for_todays_source():
    assert SHIPPED.library == source.digests(source.computing_files())


def test_the_results_are_under_40_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.folder.rglob("*") if path.is_file()) < 40e6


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


@pytest.mark.parametrize("method", [name for name, each in METHODS.items() if not each.oracle])
def test_each_method_has_the_best_of_ten_trials_on_validation_agents(method, records):
    trials = defaultdict(list)
    for record in records:
        settings = record.about["settings"]
        if (settings.get("method"), settings.get("split")) == (method, "validation"):
            fields = {name: value for name, value in settings["recipe"].items() if name != "class"}
            trials[Recipe(**fields)] += [scores([record], test) for test in settings["tests"]]
    assert len(trials) == 10
    best, second, *_ = sorted(trials, key=lambda recipe: np.mean(trials[recipe]), reverse=True)
    chosen = second if method == "MF-MAML" else best  # Its best is unstable in longer training.
    assert chosen == Recipe(**study.TUNED[method])


def test_the_oracle_methods_work():
    assert min(mean_score(method, "beta=0.17") for method in ("SB-RL", "SB-MAML")) >= 170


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
