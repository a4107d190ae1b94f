"""One run to compute, and the side of a worker process that computes it."""

import os
import pickle
import platform
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from typing import Any

import cloudpickle

from teachlib import __version__
from teachlib.progress import listener
from teachlib.store.identity import is_readers
from teachlib.store.origin import Origin
from teachlib.store.run import Result, Run, RunError, computed
from teachlib.store.source import not_held


@dataclass(frozen=True)
class Finished:
    """The outcome of the run at `index`: its result, or the error that stopped it."""

    index: int
    outcome: Result | RunError
    about: dict[str, Any]
    arrived: bool = True
    """False if a worker could not unpack the job."""


@dataclass(frozen=True)
class Job:
    """A run, the code that it must be computed with, and the result of its prerequisite."""

    index: int
    run: Run
    origin: Origin
    device: str = "cpu"
    trained: Result | None = None

    def packed(self) -> bytes | None:
        """For another process, with a reader's code as it is here. `None` if it cannot travel."""
        if self.origin.altered:
            return None
        try:
            with _readers_modules_inside() if self.origin.own or self.origin.doubt else ExitStack():
                return pickle.dumps((self.index, cloudpickle.dumps(self)))
        except Exception:  # It holds an open file, a lock or the like.
            return None

    def do(self, listen: Callable[[float], None] | None = None) -> Finished:
        """Compute it. `listen` is told the share of its training that is done."""
        started = time.process_time()
        listening = listener.set(listen)
        outcome: Result | RunError
        try:
            outcome = computed(self.run, self.device, self.trained)
            self.prove_code()  # It may have imported more.
        except (Exception, SystemExit) as error:
            outcome = failure(error)
        finally:
            listener.reset(listening)
        about = {
            "cpu_seconds": round(time.process_time() - started, 1),
            "device": self.device,
            "versions": _versions(),
        }
        return Finished(self.index, outcome, about)

    def prove_code(self) -> None:
        """Refuse to go on in a process that holds other code than the run was asked for with."""
        if not self.origin.altered and (differing := not_held(self.origin.library)):
            raise RunError(
                f"The process on {platform.node()} is refused: its {', '.join(differing)} is not "
                "the one that the run was asked for with. Give it the same code, and ask again."
            )


def failure(error: BaseException) -> RunError:
    """Any error as one that can cross between processes, with the line that raised it."""
    text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
    wrapped = RunError(text)
    wrapped.add_note("".join(traceback.format_tb(error.__traceback__, limit=-3)).rstrip())
    return wrapped


@cache
def _versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "teachlib": __version__}
    return own | {name: version(name) for name in ("numpy", "torch")}


@cache
def _installed() -> frozenset[str]:
    return frozenset(packages_distributions())


@contextmanager
def _readers_modules_inside() -> Iterator[None]:
    """Makes cloudpickle send the code of modules that are not installed, and not just its name."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undoing:
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in _installed() or name in registered:
                continue
            if getattr(module, "__name__", "") == name and is_readers(module):
                cloudpickle.register_pickle_by_value(module)
                undoing.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _answer(packed: bytes, listen: Callable[[float], None]) -> Finished:
    index, pickled = pickle.loads(packed)
    try:
        job: Job = pickle.loads(pickled)
        job.prove_code()
    except RunError as error:
        return Finished(index, error, {})
    except Exception as error:  # It names something of the caller's, such as a cached function.
        return Finished(index, failure(error), {}, arrived=False)
    return job.do(listen)


def serve() -> None:
    """Answer packed jobs from standard input, and end the moment that it is closed."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a run prints must not get into the answers.
    for pipe in (requests, answers):  # A run's own children would keep them open after its death.
        os.register_at_fork(after_in_child=partial(os.close, pipe.fileno()))
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(requests))
        os._exit(0)

    def send(answer: float | Finished) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    threading.Thread(target=listen, daemon=True).start()
    while True:
        send(_answer(waiting.get(), send))
