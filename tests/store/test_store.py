import errno
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from readers_code import EXAM
from toy_runs import ToyRun

from teachlib.agents import UCB, EpsilonGreedy
from teachlib.games.incentive import IncentiveGame
from teachlib.runs import Result, RunError, Runner, Store, provenance, provenance_and_replay
from teachlib.runs.mermaide import MermaideRun
from teachlib.runs.scoring import ScoreRun
from teachlib.store import runner
from teachlib.store.shipped import Shipped
from teachlib.training.recurrent import Recipe


def obtain(folder, *runs, **options):
    return Runner(folder, n_jobs=1, **{"progress": False} | options).obtain(runs)


def test_a_run_is_trained_once_and_then_loaded(tmp_path):
    first, twin = obtain(tmp_path, ToyRun(1), ToyRun(1, scale=1.0))
    again, other = obtain(tmp_path, ToyRun(1), ToyRun(1, scale=2))
    assert first is twin
    np.testing.assert_array_equal(again["scores"], first["scores"])
    np.testing.assert_array_equal(other["scores"], 2 * first["scores"])
    np.testing.assert_array_equal(again.weights()["w"], first["scores"].astype(np.float16))
    assert provenance([again, other]) == (
        "1 run loaded from your results folder (ToyRun, revision 1); "
        "1 run trained just now (ToyRun, revision 1)."
    )


def test_training_is_announced_with_an_estimate(tmp_path, capsys):
    obtain(tmp_path, ToyRun(1), ToyRun(2), progress=True)
    assert capsys.readouterr().out.startswith("Training 2 runs: about 3 min on 1 core.")


def test_shipped_runs_are_read_and_never_overwritten(tmp_path, monkeypatch):
    run = ScoreRun("Reactive", EXAM)
    (shipped,) = obtain(tmp_path / "book", run)
    listed = {"source": shipped.about["library"], "records": {run.key: str(shipped.path)}}
    (tmp_path / "book/shipped.json").write_text(json.dumps(listed))
    stamp = shipped.path.stat().st_mtime_ns
    monkeypatch.setattr(runner, "SHIPPED", Shipped(tmp_path / "book"))
    assert obtain(tmp_path / "mine", run)[0].source == "shipped"
    assert not (tmp_path / "mine").exists()
    assert obtain(tmp_path / "mine", run, retrain=True)[0].source == "trained"
    with pytest.raises(RunError, match="book's own results"):
        obtain(tmp_path / "mine/../book", run, retrain=True)
    assert shipped.path.stat().st_mtime_ns == stamp


def test_every_setting_is_in_the_key():
    run = MermaideRun("MF-RL", UCB(0.2), 0)
    changes = {"method": "WM-RL", "agent": EpsilonGreedy(0.2), "split": "validation"}
    changes |= {"tests": {"x": UCB(1)}, "levels": (0, 1), "second_order": True}
    changes |= {"sampling_term": True, "baseline": "plain", "test_rate": 0.1, "budget": 5}
    changes |= {"ties": "random", "base_rewards": np.random.default_rng(0).random((50, 10))}

    def variants(settings):
        for field in fields(settings):
            value = getattr(settings, field.name)
            if isinstance(value, Recipe | IncentiveGame):
                yield from (replace(settings, **{field.name: each}) for each in variants(value))
            else:
                changed = changes[field.name] if field.name in changes else value + 1
                yield replace(settings, **{field.name: changed})

    keys = [each.key for each in (run, *variants(run))]
    assert len(set(keys)) == len(keys) > 20


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + bytes(20) + data[220:],
        lambda data: b"version https://git-lfs",
    ],
)
def test_a_damaged_record_names_its_file_and_the_remedy(tmp_path, spoil):
    (record,) = obtain(tmp_path, ToyRun(1))
    record.path.write_bytes(spoil(record.path.read_bytes()))
    with pytest.raises(RunError, match=rf"{record.path.name} is damaged.*retrain=True"):
        obtain(tmp_path, ToyRun(1))
    obtain(tmp_path, ToyRun(1), retrain=True)
    assert obtain(tmp_path, ToyRun(1))[0].source == "stored"


def test_newer_misplaced_and_pickled_records_are_refused(tmp_path):
    record, other = obtain(tmp_path, ToyRun(1), ToyRun(2))
    other.path.write_bytes(record.path.read_bytes())
    with pytest.raises(RunError, match="belongs to other settings"):
        obtain(tmp_path, ToyRun(2))
    np.savez(other.path, about=json.dumps(other.about), scores=np.array([{}]))
    with pytest.raises(RunError, match="is damaged"):
        obtain(tmp_path, ToyRun(2))
    np.savez(record.path, about=json.dumps(record.about | {"format": 99}))
    with pytest.raises(RunError, match=rf"{record.path.name} has format 99.*Upgrade teachlib"):
        obtain(tmp_path, ToyRun(1))


def test_another_runs_weights_are_damage(tmp_path):
    record, other = obtain(tmp_path, ToyRun(1), ToyRun(2))
    record.weights_file.write_bytes(other.weights_file.read_bytes())
    with pytest.raises(RunError, match=r"is damaged \(it holds another run's weights"):
        obtain(tmp_path, ToyRun(1))[0].weights()


def test_a_run_with_nan_fails_alone_and_is_not_stored(tmp_path):
    with pytest.raises(RunError, match=r"(?s)1 of 2 runs failed.*NaN.*scale=0"):
        obtain(tmp_path, ToyRun(1, scale=0), ToyRun(2))
    store = Store(tmp_path)
    assert store.load(ToyRun(1, scale=0)) is None
    assert store.load(ToyRun(2))


def test_a_full_disk_loses_neither_the_finished_run_nor_a_stored_one(tmp_path, monkeypatch, capsys):
    obtain(tmp_path, ToyRun(1))
    before = {path: path.read_bytes() for path in tmp_path.glob("toy/*")}

    def full(file):
        if os.fstat(file).st_size > 100:  # There is room for the probe, and not for a record.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        obtain(tmp_path, ToyRun(1), retrain=True)
        (record,) = obtain(tmp_path, ToyRun(2))
        assert re.search("No space left on device.*returned but not", capsys.readouterr().err)
    assert {path: path.read_bytes() for path in tmp_path.glob("toy/*")} == before
    Store(tmp_path).write(record)
    for each in (record, Store(tmp_path).load(ToyRun(2))):
        np.testing.assert_equal(
            [each.arrays, each.weights()], [*vars(ToyRun(2).compute()).values()]
        )


@pytest.mark.parametrize("blocked", ["toy/store", "."], ids=["the store", "the kind's folder"])
def test_a_store_that_cannot_be_written_is_refused_before_training(tmp_path, blocked):
    (tmp_path / "toy").touch()  # A file in the way stops root too, as permissions would not.
    with pytest.raises(RunError, match=r"Cannot write to .*another results_dir"):
        obtain(tmp_path / blocked, ToyRun(1, gate=str(tmp_path / "gate")))
    assert not (tmp_path / "gate.pid").exists()


def test_writers_that_share_a_store_never_show_half_a_record(tmp_path):
    store, run = Store(tmp_path), ToyRun(1)

    def write_and_read(number):
        store.save(run, Result({"x": number}, {"w": number}), {})
        return store.load(run)

    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(write_and_read, range(40)))
    # Each record has been overwritten since it was loaded, and still has its own weights.
    assert [record.weights()["w"] for record in records] == [record["x"] for record in records]


def test_loading_reads_no_folder_and_so_takes_linear_time(tmp_path, monkeypatch):
    runs = [ToyRun(seed) for seed in range(3)]
    for run in runs:
        Store(tmp_path).save(run, run.compute(), {})
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(str(folder)) or scandir(folder))
    assert {record.source for record in obtain(tmp_path, *runs)} == {"stored"}
    assert listed
    assert not [folder for folder in listed if str(tmp_path) in folder]


@pytest.mark.parametrize("gpus", [0, 1])
def test_a_missing_gpu_is_named(tmp_path, monkeypatch, gpus):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    with pytest.raises(RunError, match="device is 'cuda:99'"):
        obtain(tmp_path, ToyRun(1), device="cuda:99")


def test_a_replay_speaks_only_when_it_differs(tmp_path):
    run = ScoreRun("Reactive", EXAM)
    obtain(tmp_path, run)
    (record,) = obtain(tmp_path, run)
    assert provenance_and_replay([record]) == "1 run loaded from your results folder."
    Store(tmp_path).save(run, Result(record.arrays | {"hits": record["hits"] + 1}), {})
    warning = f"Testing {record.path.name} again does not give the recorded result"
    assert warning in provenance_and_replay(obtain(tmp_path, run))
