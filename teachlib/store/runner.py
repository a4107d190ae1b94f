"""From settings to records: load the runs that are stored, and train the rest."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import joblib

from teachlib.limits import require_device
from teachlib.store import announcement, cluster
from teachlib.store.folder import Store
from teachlib.store.job import Job, Outcome
from teachlib.store.origin import Origin, Origins
from teachlib.store.record import Record
from teachlib.store.run import Result, Run, RunError
from teachlib.store.shipped import SHIPPED
from teachlib.store.workers import on_this_machine

Name = TypeVar("Name")


@dataclass
class _Wanted:
    """A distinct run that was asked for, and what has come of it."""

    run: Run
    origin: Origin
    outcome: Record | RunError | None = None
    prerequisite: "_Wanted | None" = None

    @property
    def is_readers_exam(self) -> bool:
        """Whether it is an exam with a reader's code in it.

        Such exams are played each time and mostly take a moment, so they are not announced.
        """
        return self.run.is_quick and bool(self.origin.doubt) and not self.origin.altered

    @property
    def trained(self) -> Record | RunError | None:
        """What has come of its prerequisite, if it has one."""
        return self.prerequisite.outcome if self.prerequisite else None


@dataclass(frozen=True)
class Runner:
    """Where and how to train. None of this is part of a run's key.

    Args:
        results_dir: Your store. It is searched before the book's, and made when first needed.
        retrain: Train even the runs that are stored.
        n_jobs: Runs at once on this machine, up to 100; -1 is one for each core, or one on a GPU.
        scheduler: A Dask scheduler's address, to train on its workers instead.
        device: "cpu", or a CUDA device such as "cuda".
        progress: Whether to announce training and show a progress bar.
    """

    results_dir: str | Path = "my_results"
    retrain: bool = False
    n_jobs: int = -1
    scheduler: str | None = None
    device: str = "cpu"
    progress: bool = True

    def __post_init__(self) -> None:
        require_device(self.device)

    @property
    def store(self) -> Store:
        own = Store(self.results_dir)
        if own.folder.is_relative_to(SHIPPED.folder):
            raise RunError(
                f"results_dir {str(self.results_dir)!r} holds the book's own results, which are "
                "always read and never overwritten. Choose another folder."
            )
        return own

    def obtain(self, runs: Iterable[Run], with_weights: bool = False) -> list[Record]:
        """One record for each run, in order. If any fails, the rest are stored before it raises.

        `with_weights` trains a run again if its weights are not stored.
        """
        runs = list(runs)
        outcomes: list[Any] = self.attempt(runs, with_weights)
        failed = [i for i, outcome in enumerate(outcomes) if isinstance(outcome, RunError)]
        if failed:
            causes = "".join(f"\n{outcomes[i]}\n  in {runs[i]}" for i in failed)
            error = RunError(f"{len(failed)} of {len(runs)} runs failed.{causes}")
            error.__notes__ = getattr(outcomes[failed[0]], "__notes__", [])
            raise error
        return outcomes

    def attempt(self, runs: Iterable[Run], with_weights: bool = False) -> list[Record | RunError]:
        """As `obtain`, but a run that fails gives its error in place of a record."""
        known = [] if self.retrain else [self.store, SHIPPED]
        origins = Origins()
        distinct: dict[object, _Wanted] = {}

        def look_up(run: Run, with_weights: bool) -> _Wanted:
            require_run(run)
            origin = origins.of(run)
            name = id(run) if origin.doubt else (origin.kind, origin.name)
            wanted = distinct.setdefault(name, _Wanted(run, origin))
            if with_weights or not wanted.outcome:
                records = (store.load(run, origin) for store in known)
                usable = (r for r in records if r and not (with_weights and r.lacks_weights))
                wanted.outcome = next(usable, None)
            if not wanted.outcome and not wanted.prerequisite and (first := run.prerequisite):
                wanted.prerequisite = look_up(first, with_weights=True)
            return wanted

        asked = [look_up(run, with_weights) for run in runs]
        if missing := [each for each in distinct.values() if not each.outcome]:
            try:
                self._compute(missing, known)
            except KeyboardInterrupt:
                raise KeyboardInterrupt(_stopped(missing, self.store)) from None
        return [each.outcome for each in asked]  # type: ignore[misc]

    def _compute(self, missing: list[_Wanted], known: list[Store]) -> None:
        store = self.store
        for kind in {each.run.kind for each in missing if not each.run.is_quick}:
            store.check_writable(kind)
        with cluster.connected(self.scheduler) if self.scheduler else nullcontext() as client:
            cores = cluster.cores(client) if client else self._local_cores()
            self._announce(missing, known, cores)
            with announcement.Bar(len(missing), self.progress) as bar:
                for are_tests in (False, True):  # A test waits for its training.
                    jobs = self._jobs(missing, are_tests)
                    if client:
                        finishing = cluster.on_cluster(jobs, client)
                    else:
                        finishing = on_this_machine(jobs, cores, bar.advance)
                    with closing(finishing):
                        for index, outcome in finishing:
                            missing[index].outcome = _stored(missing[index], outcome, store)
                            bar.finish(index)

    def _announce(self, missing: list[_Wanted], known: list[Store], cores: int) -> None:
        doubts = [each.origin.doubt for each in missing if not each.is_readers_exam]
        if not (self.progress and doubts):
            return
        reusable = [each.origin for each in missing if not each.origin.doubt]
        if not (reusable or self.scheduler):
            cores = 1  # Runs in doubt stay in this process.
        changed = {name for store in known if reusable for name in store.changes(reusable)}
        print(announcement.of([each.run for each in missing], cores, changed, doubts), flush=True)

    def _jobs(self, missing: list[_Wanted], are_tests: bool) -> dict[int, Job]:
        """The tests or the other runs, by index. A test whose training failed fails with it."""
        jobs = {}
        for index, each in enumerate(missing):
            first = each.trained
            if isinstance(first, RunError):
                each.outcome = first
            elif bool(each.prerequisite) == are_tests:
                trained = Result(first.arrays, first.weights()) if first else None
                jobs[index] = Job(each.run, each.origin, self.device, trained)
        return jobs

    def _local_cores(self) -> int:
        if self.device != "cpu":
            import torch

            if (torch.device(self.device).index or 0) >= torch.cuda.device_count():
                raise RunError(f"device is {self.device!r}, but PyTorch finds no such GPU here.")
            if self.n_jobs == -1:
                return 1
        # Each worker keeps nine files open here, and 1,024 is a usual limit.
        return min(joblib.effective_n_jobs(self.n_jobs), 100)


def obtain_groups(
    runner: Runner, groups: Mapping[Name, Sequence[Run]], with_weights: bool = False
) -> dict[Name, list[Record]]:
    """Each group's records. The runs go to the runner together, so that no core waits."""
    records = iter(runner.obtain((r for group in groups.values() for r in group), with_weights))
    return {name: [next(records) for _ in group] for name, group in groups.items()}


def require_run(run: Any) -> None:
    if not isinstance(run, Run):
        raise TypeError(f"A run is an object whose class derives from Run, not {run!r:.80}.")
    if not re.fullmatch(r"\w[\w .-]*", kind := str(getattr(run, "kind", ""))):
        raise TypeError(
            f'{type(run).__name__} needs a kind that can name a folder, as in kind = "mine", not '
            f"{kind!r}."
        )


def _stopped(missing: list[_Wanted], store: Store) -> str:
    """What Ctrl-C leaves. A run in doubt is computed each time, so it counts for nothing."""
    kept = sum(isinstance(each.outcome, Record) and not each.origin.doubt for each in missing)
    return (
        f"Stopped. {kept} of {len(missing)} runs are stored for reuse, in {store.folder}. "
        "Run again, without retrain, to compute the others."
    )


def _stored(wanted: _Wanted, outcome: Outcome, store: Store) -> Record | RunError:
    """Write the record of a finished run, and return it even if the disk does not take it."""
    if isinstance(outcome, RunError):
        return outcome
    record = store.unsaved(wanted.run, outcome.result, outcome.about, wanted.origin)
    if isinstance(first := wanted.trained, Record):
        record.about["prerequisite_seconds"] = first.cpu_seconds
        if first.source != "trained":
            record = replace(record, source="tested")
    try:
        return store.write(record)
    except RunError as error:
        advice = "This run is returned but not stored. `Store(folder).write(record)` stores it."
        print(error, advice, file=sys.stderr)
        return record
