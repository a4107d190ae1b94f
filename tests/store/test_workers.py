"""Runs across processes: several jobs, a killed sweep, and a run that kills its worker."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toy_runs import ToyRun, wait_for

from teachlib import UCB, Exam, leaderboard
from teachlib.agents import EpsilonGreedy, SampleMeans
from teachlib.games.incentive import IncentiveGame
from teachlib.paths import PACKAGE
from teachlib.runs import RunError, Runner, Store
from teachlib.runs.mermaide import MermaideRun, MermaideTraining
from teachlib.store import workers
from teachlib.store.announcement import Bar
from teachlib.training.recurrent import Recipe

ENVIRONMENT = os.environ | {"PYTHONPATH": f"{Path(__file__).parent}{os.pathsep}{PACKAGE.parent}"}


def real_runs():
    class Greedy(SampleMeans):  # Like a class in a notebook, no worker can import this one.
        revision = 1

        def act(self):
            return self.means.argmax(axis=1)

    recipe, game = Recipe(updates=3, size=16), IncentiveGame(horizon=30)
    return [
        MermaideRun("MERMAIDE", agent, seed, recipe, game, tests={"own": agent}, n_agents=5)
        for seed, agent in enumerate([EpsilonGreedy(0.2), Greedy()])
    ]


def assert_same(records, others):
    for record, other in zip(records, others, strict=True):
        np.testing.assert_equal(record.arrays, other.arrays)
        np.testing.assert_equal(record.weights(), other.weights())


def test_a_seed_gives_the_same_run_whatever_n_jobs(tmp_path, with_workers):
    alone = [Runner(tmp_path / "alone").obtain([run])[0] for run in real_runs()]
    assert_same(alone, Runner(tmp_path / "together", n_jobs=2).obtain(real_runs()))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_resumes_to_the_same_result(tmp_path, stop):
    gate = tmp_path / "gate"
    runs = [ToyRun(0), ToyRun(1, gate=str(gate)), ToyRun(2)]
    script = f"""
import signal
from toy_runs import ToyRun
from teachlib.runs import Runner
signal.signal(signal.SIGINT, signal.default_int_handler)
Runner("store", n_jobs=1).obtain({runs})"""
    command = [sys.executable, "-c", script]
    options = {"env": ENVIRONMENT, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, cwd=tmp_path, **options) as sweep:
        wait_for(gate.with_suffix(".pid").exists)
        wait_for(Store(tmp_path / "store").paths)  # The next run starts while this is written.
        # Ctrl-C reaches the workers too, and a kill only their parent.
        (os.killpg if stop == signal.SIGINT else os.kill)(sweep.pid, stop)
        said = sweep.stderr.read().decode()  # A live worker would hold the pipe open.
    assert ("1 of 3 runs are stored for reuse" in said) == (stop == signal.SIGINT)
    gate.touch()
    resumed = Runner(tmp_path / "store", n_jobs=1).obtain(runs)
    assert [record.source for record in resumed] == ["stored", "trained", "trained"]
    assert_same(resumed, Runner(tmp_path / "whole", n_jobs=1).obtain(runs))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_run_that_kills_its_process_fails_alone_and_by_name(tmp_path, n_jobs):
    runs = [ToyRun(0), ToyRun(1, dies=True), ToyRun(2), ToyRun(3)]
    with pytest.raises(RunError, match=r"(?s)1 of 4 runs failed.*EXIT\(3\).*ToyRun\(seed=1"):
        Runner(tmp_path, n_jobs=n_jobs).obtain(runs)
    assert [bool(Store(tmp_path).load(run)) for run in runs] == [True, False, True, True]


@pytest.mark.parametrize("seeds", [[1], [1, 2]], ids=["in this process", "in workers"])
def test_training_shows_progress_within_a_run(seeds, tmp_path, monkeypatch, with_workers):
    shares = []
    monkeypatch.setattr(Bar, "advance", lambda _, index, share: shares.append((index, share)))
    game, recipe = IncentiveGame(horizon=5), Recipe(updates=4, size=4)
    Runner(tmp_path, n_jobs=1).obtain(
        MermaideTraining("MF-RL", UCB(1), s, recipe, game) for s in seeds
    )
    assert sorted(shares) == [(i, n / 4) for i in range(len(seeds)) for n in range(1, 5)]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_small_board_starts_no_process(tmp_path, monkeypatch, n_jobs):
    monkeypatch.delattr(workers, "Worker")
    board = leaderboard({}, Runner(tmp_path, n_jobs=n_jobs), Exam(n_agents=5), learners={})
    assert {entry.scored.source for entry in board.values()} == {"trained"}


def test_a_device_is_checked_where_it_enters():
    with pytest.raises(ValueError, match="device must be cpu, cuda or cuda:N, not 'gpu'"):
        Runner(device="gpu")
    with pytest.raises(ValueError, match="device must be"):
        MermaideTraining("MF-RL", UCB(1), 0).trainer("gpu")
