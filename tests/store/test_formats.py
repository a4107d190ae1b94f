"""The stores that earlier releases wrote still open whole, and their weights still play."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from released_runs import EXAM, FORMAT_1_RUNS, FORMAT_2_RUNS

from teachlib.principals.tracker import Tracker
from teachlib.runs import Runner, Store
from teachlib.store import listing
from teachlib.store.identity import agree, describe
from teachlib.store.record import AGREED
from teachlib.store.replay import rescored_share

BOTH = pytest.mark.parametrize("version", [1, 2])


@pytest.fixture
def version():
    return 1


@pytest.fixture
def store(tmp_path, version):
    return Store(shutil.copytree(Path(__file__).with_name(f"format_{version}"), tmp_path / "store"))


@BOTH
def test_every_record_is_listed_and_opens_whole(store, version, capsys):
    listing.records(store.folder)
    for path, line in zip(store.paths(), capsys.readouterr().out.splitlines(), strict=True):
        record = store.open(line.split()[0])
        assert record.about["format"] == version
        with np.load(path) as file:
            np.testing.assert_equal(record.arrays, {n: file[n] for n in file if n != "about"})
        if (weights := path.with_suffix(".weights.npz")).exists():
            with np.load(weights) as file:
                np.testing.assert_equal(record.weights(), dict(file))


@pytest.mark.parametrize(("version", "runs"), [(1, FORMAT_1_RUNS), (2, FORMAT_2_RUNS)], ids="12")
def test_its_weights_play_as_recorded(store, runs):
    records = [store.open(path) for path in store.paths()]
    for run in runs:
        settings = json.loads(json.dumps(describe(run), sort_keys=True))
        (record,) = (
            record
            for record in records
            if agree(settings, json.loads(json.dumps(record.about["settings"], sort_keys=True)))
        )
        assert rescored_share(replace(record, run=run)) >= AGREED, run


@BOTH
def test_its_runs_are_computed_again_with_a_word_on_why_and_no_file_is_lost(store, capsys):
    before = {path: path.read_bytes() for path in store.folder.glob("*/*")}
    (record,) = Runner(store.folder).obtain(FORMAT_1_RUNS[1:2])
    assert record.source == "trained"
    assert "this code has changed: teachlib's release" in capsys.readouterr().out
    assert before == {path: path.read_bytes() for path in before}


@BOTH
def test_its_tracker_plays_as_it_did(store, version):
    (record,) = (store.open(path) for path in store.paths() if path.parent.name == "tracker")
    again = EXAM.sit(Tracker(record.weights()["policy"], (4,), cautious=version > 1))
    assert again["cost"].mean() == pytest.approx(record["cost"].mean(), rel=0.25)
