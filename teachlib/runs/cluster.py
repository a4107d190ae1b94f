"""Computes runs on a Dask cluster's workers, which send their results back."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from teachlib.runs.job import Finished, Job, failure
from teachlib.runs.run import RunError
from teachlib.runs.workers import Worker

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 20


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler, once that has a worker."""
    try:
        from distributed import Client
    except ImportError as error:
        raise RunError('scheduler needs Dask: run pip install ".[dask]" in the book.') from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"No Dask scheduler answers at {scheduler!r}. Start one with `dask scheduler` and give "
            "its address, such as tcp://HOST:8786, or leave scheduler empty to train here."
        ) from error
    with client:
        if not _has_workers(client):
            raise RunError(_no_workers(scheduler))
        yield client


def _has_workers(client: Any) -> bool:
    if not client.nthreads():
        print(f"Waiting up to {_WORKER_SECONDS} s for a Dask worker.", flush=True)
    deadline = time.monotonic() + _WORKER_SECONDS
    while not client.nthreads() and time.monotonic() < deadline:
        time.sleep(0.2)
    return bool(client.nthreads())


def _no_workers(scheduler: str) -> str:
    return f"The Dask scheduler has no workers. Start some with `dask worker {scheduler}`."


def _compute(index: int, packed: bytes) -> Finished:
    """In a process of its own, so that it meets no old module and cannot kill Dask's worker."""
    worker = Worker()
    try:
        return worker.compute(index, packed, lambda _: None)
    finally:
        worker.close()


def on_cluster(jobs: Sequence[Job], client: Any) -> Iterator[Finished]:
    """Yield each run as soon as it is finished. Dask reruns those whose worker died."""
    from distributed import wait

    pending = {}
    for job in jobs:
        if packed := job.packed():
            pending[client.submit(_compute, job.index, packed, pure=False)] = job.index
        else:
            why = "it holds something that cannot be pickled"
            if job.origin.patched:
                why = job.origin.doubt or "a constant in one of your modules is not as in its file"
            yield Finished(job.index, RunError(f"It cannot be sent to a cluster: {why}."), {})
    while pending:
        with suppress(TimeoutError), client.as_current():
            wait(list(pending), _CONNECT_SECONDS, "FIRST_COMPLETED")
        for future in [future for future in pending if future.done()]:
            index = pending.pop(future)
            try:
                finished = future.result()
            except Exception as error:  # Its workers kept dying, or one of them lacks teachlib.
                cause = RunError(f"The cluster could not run it. {failure(error)}")
                finished = Finished(index, cause, {})
            yield finished
        if pending and not _has_workers(client):
            cause = RunError(_no_workers(client.scheduler.address))
            yield from (Finished(index, cause, {}) for index in pending.values())
            return
