"""Runs on a real Dask scheduler and its workers, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client
from readers_code import EXAM, PAYER, copy_of_teachlib, edit
from test_workers import assert_same, real_runs
from toy_runs import ToyRun, wait_for

from teachlib.runs import RunError, Runner, Store
from teachlib.runs.scoring import ScoreRun
from teachlib.store import cluster


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def dask_cluster(folder, n_workers, nanny="--no-nanny"):
    """Its processes work in `folder`, and can import nothing of the tests'.

    Gives the scheduler's address and its process.
    """
    address, dask = free_address(), [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host=127.0.0.1", "--nthreads=1", nanny, *quiet]
    commands = [[*dask, "scheduler", f"--host={address}", *quiet], *[worker] * n_workers]
    processes = [subprocess.Popen(command, cwd=folder) for command in commands]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) == 0

    try:
        wait_for(listening)
        # On a busy machine, its port opens well before it can answer.
        Client(address, timeout=90, set_as_default=False).close()
        yield address, processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path):
    gate, elsewhere = tmp_path / "gate", tmp_path / "elsewhere"
    elsewhere.mkdir()
    runs = [ToyRun(0, gate=str(gate)), real_runs()[1]]
    with dask_cluster(elsewhere, 2) as (scheduler, _), ThreadPoolExecutor(1) as pool:
        remote = pool.submit(Runner(tmp_path / "remote", scheduler=scheduler).obtain, runs)
        wait_for(lambda: gate.with_suffix(".pid").exists() or (remote.done() and remote.result()))
        os.kill(psutil.Process(int(gate.with_suffix(".pid").read_text())).ppid(), signal.SIGKILL)
        gate.touch()
        assert_same(remote.result(timeout=180), Runner(tmp_path / "local", n_jobs=1).obtain(runs))
    assert not list(elsewhere.rglob("*.npz"))


def test_a_local_files_class_travels_and_a_deadly_run_fails_alone(tmp_path, project):
    mine = project.load(mine=PAYER)
    (tmp_path / "elsewhere").mkdir()
    # Under a nanny, as by default, a worker is a daemon.
    with dask_cluster(tmp_path / "elsewhere", 1, "--nanny") as (scheduler, _):
        runner = Runner(tmp_path / "store", scheduler=scheduler)
        dead, before = runner.attempt([ToyRun(0, dies=True), ScoreRun(mine.Payer(), EXAM)])
        mine = project.load(mine=PAYER.replace("STEPS = 0", "STEPS = 20"))
        (after,) = runner.obtain([ScoreRun(mine.Payer(), EXAM)])
    assert "Its process died" in str(dead)
    assert (before["cost"].mean(), after["cost"].mean()) == (0, 20)


def test_a_worker_with_another_teachlib_is_refused(tmp_path):
    copy = copy_of_teachlib(tmp_path / "elsewhere")
    edit(copy / "teachlib/agents/bandits.py", "bounds += self.means", "bounds -= self.means")
    refusal = r"process on .* is refused: its teachlib/agents/bandits.py is not"
    with dask_cluster(copy, 1) as (scheduler, _), pytest.raises(RunError, match=refusal):
        Runner(tmp_path / "store", scheduler=scheduler).obtain([ScoreRun("S2", EXAM)])
    assert not list((tmp_path / "store").rglob("*.npz"))


def test_a_scheduler_without_workers_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_WORKER_SECONDS", 1)
    with (
        dask_cluster(tmp_path, 0) as (scheduler, _),
        pytest.raises(RunError, match="has no workers"),
    ):
        Runner(tmp_path, scheduler=scheduler).obtain([ToyRun(0)])
    assert capsys.readouterr().out == "Waiting up to 1 s for a Dask worker.\n"


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "silent"])
def test_a_lost_scheduler_is_named_and_finished_runs_are_kept(tmp_path, monkeypatch, end):
    gate, store = tmp_path / "gate", Store(tmp_path / "store")
    runs = [ToyRun(0), ToyRun(1, gate=str(gate))]
    with ThreadPoolExecutor(1) as pool, dask_cluster(tmp_path, 2) as (scheduler, process):
        remote = pool.submit(Runner(store.folder, scheduler=scheduler).attempt, runs)
        wait_for(lambda: gate.with_suffix(".pid").exists() and store.paths())
        monkeypatch.setattr(cluster, "_SILENT_SECONDS", 1)
        process.send_signal(end)
        finished, lost = remote.result(timeout=180)
    assert finished.path == store.load(runs[0]).path
    assert isinstance(lost, RunError)
    assert "The Dask scheduler died" in str(lost)


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(RunError, match=f"No Dask scheduler answers at '{address}'"):
            Runner(tmp_path, scheduler=address).obtain([ToyRun(0)])
