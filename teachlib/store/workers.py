"""Computes runs on this machine's cores, in fresh processes. Workers never touch the store."""

import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial

from teachlib.store.job import Finished, Job
from teachlib.store.run import RunError, total_seconds

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_WORTH_A_WORKER = 5
"""In seconds of work. A worker spends about two on its imports."""


class Worker:
    """A process that computes one run at a time. If a run kills it, the next gets a new one.

    A shared pool would not do: one death breaks it for all, and warm workers hold old modules.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def compute(self, index: int, packed: bytes, listen: Callable[[float], None]) -> Finished:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-c", "from teachlib.store.job import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": _search_path()},
            start_new_session=True,  # Ctrl-C is the caller's to handle.
        )
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(packed, process.stdin)
            process.stdin.flush()
            while not isinstance(finished := pickle.load(process.stdout), Finished):
                listen(finished)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.close()
            cause = f"Its process died (status {process.returncode}), perhaps for lack of memory."
            return Finished(index, RunError(cause), {})
        return finished

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _search_path() -> str:
    return os.pathsep.join(str(entry) or "." for entry in sys.path)


def on_this_machine(
    jobs: Sequence[Job], n_jobs: int, listen: Callable[[int, float], None] = lambda *_: None
) -> Iterator[Finished]:
    """Yield each run as soon as it is finished. `listen` is told a job's index and its progress.

    A run in doubt stays in this process, which alone holds all that its code may read. So do a
    lone run, one that cannot travel, and runs that would be over before a worker had started.
    """
    seconds = total_seconds(job.run for job in jobs if not job.origin.doubt)
    is_brief = len(jobs) == 1 or (seconds is not None and seconds < _WORTH_A_WORKER)
    packs = [None if is_brief or job.origin.doubt else job.packed() for job in jobs]
    workers = [Worker() for _ in range(n_jobs)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def compute(index: int, packed: bytes) -> Finished:
        worker = idle.get()
        try:
            return worker.compute(index, packed, partial(listen, index))
        finally:
            idle.put(worker)

    returned: set[int] = set()
    threads = ThreadPoolExecutor(n_jobs)
    try:
        pairs = list(zip(jobs, packs, strict=True))
        futures = [threads.submit(compute, job.index, packed) for job, packed in pairs if packed]
        for finished in (future.result() for future in as_completed(futures)):
            if finished.arrived:
                yield finished
            else:
                returned.add(finished.index)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.close()
    for job, packed in pairs:
        if not packed or job.index in returned:
            yield job.do(partial(listen, job.index))
