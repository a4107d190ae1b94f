"""Computes runs on this machine's cores, in fresh processes. Workers never touch the store."""

import os
import signal
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from functools import partial
from multiprocessing.connection import Connection, Pipe
from threading import Thread, local

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from teachlib.progress import listener
from teachlib.store.job import Job, NotUnpacked, Outcome, unpack_and_do
from teachlib.store.run import RunError, total_seconds

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_WORTH_A_WORKER = 5
"""In seconds of work. A worker spends about two on its imports."""


class Worker:
    """A process that computes one run at a time. If a run kills it, the next gets a new one.

    Each is a pool of its own, since one death breaks a pool for all the runs in it.
    """

    def __init__(self) -> None:
        # Between runs, loky replaces a process that has grown by 300 MB. Nothing is lost by that.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        self._our_end, self._its_end = Pipe()
        self._renew()

    def _renew(self) -> None:
        self._pool = ProcessPoolExecutor(
            1, initializer=_prepare_process, initargs=[self._its_end], env=_ONE_THREAD
        )

    def compute(self, packed: bytes, listen: Callable[[float], None]) -> Outcome:
        """The outcome of a packed job. `listen` is told its progress meanwhile."""
        try:
            future = self._pool.submit(unpack_and_do, packed)
            # However the run ends, `None` follows the last of its progress.
            future.add_done_callback(lambda _: self._its_end.send(None))
            for share in iter(self._our_end.recv, None):
                listen(share)
            return future.result()
        except BrokenProcessPool as error:
            self._renew()
            return RunError(f"Its process died. {error}")

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _prepare_process(caller: Connection) -> None:
    """Make a worker's process report its progress to the caller, and end when the caller does."""

    def end_with_caller() -> None:
        caller.poll(None)  # The caller sends nothing, so this waits until its end is closed.
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle.
    listener.set(caller.send)
    Thread(target=end_with_caller, daemon=True).start()


def on_this_machine(
    jobs: dict[int, Job], n_jobs: int, listen: Callable[[int, float], None]
) -> Generator[tuple[int, Outcome]]:
    """Yield each job's index and outcome as it finishes. `listen` is told its index and progress.

    A run in doubt stays in this process, which alone holds all that its code may read. So do a
    lone run, one that cannot travel, and runs that would be over before a worker had started.
    """
    left = dict(jobs)
    trusted = {index: job for index, job in jobs.items() if not job.origin.doubt}
    seconds = total_seconds(job.run for job in trusted.values())
    if len(jobs) > 1 and (seconds is None or seconds >= _WORTH_A_WORKER):
        workers = ExitStack()
        this_thread = local()

        def hire() -> None:
            this_thread.worker = workers.enter_context(closing(Worker()))

        def compute(index: int, packed: bytes) -> tuple[int, Outcome]:
            return index, this_thread.worker.compute(packed, partial(listen, index))

        threads = ThreadPoolExecutor(n_jobs, initializer=hire)
        try:
            futures = [
                threads.submit(compute, index, packed)
                for index, job in trusted.items()
                if (packed := job.packed())
            ]
            for future in as_completed(futures):
                index, outcome = future.result()
                if not isinstance(outcome, NotUnpacked):
                    del left[index]
                    yield index, outcome
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            workers.close()
    for index, job in left.items():
        yield index, job.do(partial(listen, index))
