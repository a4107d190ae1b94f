"""One run to compute, in this process or in another."""

import pickle
import platform
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version
from types import ModuleType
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
    """A run's result, and what its record is to say about how it was computed."""

    result: Result
    about: dict[str, Any]


class NotUnpacked(RunError):
    """The job names something that only its caller has, such as a cached function."""


Outcome = Finished | RunError


@dataclass(frozen=True)
class Job:
    """A run, the code that it must be computed with, and the result of its prerequisite."""

    run: Run
    origin: Origin
    device: str
    trained: Result | None

    def packed(self) -> bytes | None:
        """For another process, with a reader's code as it is here. `None` if it cannot travel."""
        if self.origin.altered:
            return None
        with ExitStack() as undoing:
            if self.origin.own or self.origin.doubt:
                for module in _local_modules():  # Send their code, and not just their names.
                    cloudpickle.register_pickle_by_value(module)
                    undoing.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return cloudpickle.dumps(self)
            except Exception:  # It holds an open file, a lock or the like.
                return None

    def do(self, listen: Callable[[float], None] | None) -> Outcome:
        """Compute it. `listen` is told the share of its training that is done."""
        started = time.process_time()
        listening = listener.set(listen)
        try:
            self._prove_code()
            result = computed(self.run, self.device, self.trained)
            self._prove_code()  # It may have imported more.
        except (Exception, SystemExit) as error:
            return failure(error)
        finally:
            listener.reset(listening)
        about = {
            "cpu_seconds": round(time.process_time() - started, 1),
            "device": self.device,
            "versions": _versions(),
        }
        return Finished(result, about)

    def _prove_code(self) -> None:
        """Refuse to go on in a process that holds other code than the run was asked for with."""
        if not self.origin.altered and (differing := not_held(self.origin.library)):
            raise RunError(
                f"The process on {platform.node()} is refused: its {', '.join(differing)} is not "
                "the one that the run was asked for with. Give it the same code, and ask again."
            )


def unpack_and_do(packed: bytes) -> Outcome:
    """What a worker process does with `Job.packed()`."""
    try:
        job: Job = pickle.loads(packed)
    except Exception as error:
        return NotUnpacked(failure(error))
    return job.do(listener.get())


def failure(error: BaseException) -> RunError:
    """Any error as one that can cross between processes, with the line that raised it."""
    text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
    wrapped = RunError(text)
    wrapped.add_note("".join(traceback.format_tb(error.__traceback__, limit=-3)).rstrip())
    return wrapped


@cache
def _versions() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        "teachlib": __version__,
        "numpy": version("numpy"),
        "torch": version("torch"),
    }


_installed = cache(packages_distributions)


def _local_modules() -> Iterator[ModuleType]:
    """A reader's modules that are not installed, and that cloudpickle would send by name."""
    registered = cloudpickle.list_registry_pickle_by_value()
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _installed() or name in registered:
            continue
        if getattr(module, "__name__", "") == name and is_readers(module):
            yield module
