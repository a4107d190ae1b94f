"""A store that commit 32f6b65 wrote still loads."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from released_runs import EXAM, RELEASED_RUNS, TESTS

from teachlib.runs import RunError, Runner, Store
from teachlib.runs.listing import listing
from teachlib.runs.replay import rescored_share, retrained_share
from teachlib.runs.scoring import ScoreRun


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "store"))


def test_its_runs_load_without_training_and_are_what_the_code_gives(store):
    for record in Runner(store.folder).obtain(RELEASED_RUNS):
        assert (record.source, record.about["format"]) == ("stored", 1)
        assert min(rescored_share(record), retrained_share(record)) >= 0.9


def test_the_order_of_its_tests_counts(store):
    assert not store.load(ScoreRun("Reactive", replace(EXAM, tests=dict(reversed(TESTS.items())))))


def test_another_runs_weights_are_damage(store):
    record, other = map(store.load, RELEASED_RUNS[:2])
    record.weights_file.write_bytes(other.weights_file.read_bytes())
    with pytest.raises(RunError, match=r"is damaged \(it holds another run's weights"):
        record.weights()


def test_a_record_that_answers_no_run_is_listed_and_opens_whole(store):
    (path,) = set(store.paths()) - set(map(store.path, RELEASED_RUNS))
    (line,) = (line for line in listing(store) if "agent=Mine@" in line)
    assert line.startswith(f"mermaide/{path.name}  MermaideRun(method=MERMAIDE")
    record = store.open(line.split()[0])
    with np.load(path) as file:
        assert {*record.arrays, "about"} == set(file)
    assert record.weights()["policy/head.bias"].shape == (1, 1, 3)
