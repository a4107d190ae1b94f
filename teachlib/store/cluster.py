"""Computes runs on a Dask cluster's workers, which send their results back."""

import multiprocessing
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from teachlib.store.job import Job, Outcome, failure
from teachlib.store.run import RunError
from teachlib.store.workers import Worker

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 20
_SILENT_SECONDS = 120


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler."""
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
    try:
        yield client
    finally:
        with suppress(TimeoutError):
            client.close(_CONNECT_SECONDS)


def cores(client: Any) -> int:
    """How many runs the cluster takes at once. Waits a little for a worker if it has none."""
    for second in range(_WORKER_SECONDS):
        if threads := sum(client.nthreads(callback_timeout=_SILENT_SECONDS).values()):
            return threads
        if second == 0:
            print(f"Waiting up to {_WORKER_SECONDS} s for a Dask worker.", flush=True)
        time.sleep(1)
    start = f"dask worker {client.scheduler.address}"
    raise RunError(f"The Dask scheduler has no workers. Start some with `{start}`.")


def _compute(packed: bytes) -> Outcome:
    """In a process of its own, so that it meets no old module and cannot kill Dask's worker."""
    multiprocessing.current_process().daemon = False  # Or Dask's worker may start no process.
    with closing(Worker()) as worker:
        return worker.compute(packed, lambda _: None)


def on_cluster(jobs: dict[int, Job], client: Any) -> Generator[tuple[int, Outcome]]:
    """Yield each job's index and outcome as it finishes. Dask reruns those whose worker died."""
    from distributed import wait

    left = set(jobs)
    futures = {}
    try:
        for index, job in jobs.items():
            if packed := job.packed():
                futures[index] = client.submit(_compute, packed, pure=False)
            else:
                why = job.origin.doubt if job.origin.altered else "it holds what cannot be pickled"
                yield index, RunError(f"It cannot be sent to a cluster: {why}.")
                left.remove(index)
        while left:
            cores(client)  # It raises if the last worker has gone.
            with suppress(TimeoutError), client.as_current():
                wait([futures[index] for index in left], _CONNECT_SECONDS, "FIRST_COMPLETED")
            for index in [i for i in left if futures[i].status in ("finished", "error")]:
                yield index, _outcome(futures.pop(index), client)
                left.remove(index)
    except Exception as error:  # Dask reports a lost scheduler by several kinds of error.
        lost = RunError(
            f"The Dask scheduler died, or stopped answering ({type(error).__name__}). "
            "Start it again."
        )
        for index in left:
            yield index, error if isinstance(error, RunError) else lost


def _outcome(future: Any, client: Any) -> Outcome:
    if error := future.exception(_SILENT_SECONDS):  # Its workers died, or lack teachlib.
        return RunError(f"The cluster could not run it. {failure(error)}")

    async def fetch() -> Outcome:
        return await client.gather(future, asynchronous=True)

    return client.sync(fetch, callback_timeout=_SILENT_SECONDS)
