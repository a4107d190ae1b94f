"""One run to compute, and the side of a worker process that computes it."""

import importlib
import io
import os
import pickle
import platform
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version
from typing import Any

import cloudpickle
import numpy as np

from teachlib.progress import listener
from teachlib.runs.identity import in_library
from teachlib.runs.isolation import isolated
from teachlib.runs.origin import Origin
from teachlib.runs.run import Result, Run, RunError
from teachlib.source import File, digests

_proved: dict[str, str] = {}
"""The digests of the files that this process has imported and checked. Later edits miss it."""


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
        if self.origin.patched:
            return None
        local = {file.module for file in self.origin.files if file.is_local} & set(sys.modules)
        modules = [sys.modules[n] for n in local - cloudpickle.list_registry_pickle_by_value()]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(stream := io.BytesIO()).dump(self)
        except Exception:  # It holds an open file, a lock or the like.
            return None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        return pickle.dumps((self.index, self.origin.library, stream.getvalue()))

    def do(self, listen: Callable[[float], None] | None = None) -> Finished:
        """Compute it. `listen` is told the share of its training that is done."""
        started, listening = time.process_time(), listener.set(listen)
        outcome: Result | RunError
        try:
            with isolated(int(self.origin.key[:8], 16)):
                if self.trained:
                    outcome = self.run.compute_from(self.trained, self.device)
                else:
                    outcome = self.run.compute(self.device)
            for name, array in (outcome.arrays | outcome.weights).items():
                if array.dtype.kind == "O":
                    raise TypeError(f"its {name} holds objects, and only plain arrays are stored")
                if array.dtype.kind == "f" and not np.isfinite(array).all():
                    raise FloatingPointError(f"its {name} holds NaN or infinity")
        except (Exception, SystemExit) as error:
            outcome = failure(error)
        finally:
            listener.reset(listening)
        versions = {name: version(name) for name in ("teachlib", "numpy", "torch")}
        about = {
            "cpu_seconds": round(time.process_time() - started, 1),
            "device": self.device,
            "versions": {"python": platform.python_version(), **versions},
        }
        return Finished(self.index, outcome, about)


def failure(error: BaseException) -> RunError:
    """Any error as one that can cross between processes, with the line that raised it."""
    text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
    wrapped = RunError(text)
    wrapped.add_note("".join(traceback.format_tb(error.__traceback__, limit=-3)).rstrip())
    return wrapped


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # After a reload, an older object's class would travel whole, and run under the new key.
        if isinstance(thing, type) and in_library(thing) and "<" not in thing.__qualname__:
            return _library_class, (thing.__module__, thing.__qualname__)
        return super().reducer_override(thing)


def _library_class(module: str, name: str) -> Any:
    return reduce(getattr, name.split("."), importlib.import_module(module))


def _prove_library(expected: dict[str, str]) -> None:
    files = []
    for name in expected.keys() - _proved.keys():
        module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        with suppress(ModuleNotFoundError):
            files.append(File.loaded(importlib.import_module(module).__name__))
    _proved.update(digests(file for file in files if file and file.is_as_imported))
    _refuse(name for name in expected if _proved.get(name) != expected[name])


def _prove_own(origin: Origin) -> None:
    """A reader's modules travel with the job, but for those that a function imports as it runs."""
    imported = (File.loaded(file.module) for file in origin.files if file.is_local)
    found = digests(file for file in imported if file and file.module != "__main__")
    _refuse(name for name in found if origin.own.get(name) != found[name])


def _refuse(differing: Iterable[str]) -> None:
    if names := ", ".join(sorted(differing)):
        raise RunError(
            f"The worker on {platform.node()} is refused: its {names} is not the one that the run "
            "was asked for with. Give it the same code, and ask again."
        )


def _answer(packed: bytes, listen: Callable[[float], None] | None = None) -> Finished:
    index, library, job = pickle.loads(packed)
    try:
        _prove_library(library)
        try:
            job = pickle.loads(job)
        except Exception as error:  # It names something of the caller's, such as a cached function.
            return Finished(index, failure(error), {}, arrived=False)
        finished: Finished = job.do(listen)
        _prove_own(job.origin)
    except Exception as error:
        return Finished(index, failure(error), {})
    return finished


def serve() -> None:
    """Answer packed jobs from standard input, and end the moment that it is closed."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a run prints must not get into the answers.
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
