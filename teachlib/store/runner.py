"""From settings to records: load the runs that are stored, and train the rest."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import joblib

from teachlib.limits import require_device
from teachlib.store import announcement, cluster
from teachlib.store.folder import Store
from teachlib.store.job import Finished, Job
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
        """Those are played each time and mostly take a moment, so they are not announced."""
        return self.run.is_quick and bool(self.origin.doubt) and not self.origin.altered


@dataclass
class _Plan:
    """Sorts runs into those that are in one of the `stores`, and those that are not."""

    stores: Sequence[Store]
    origins: Origins = field(default_factory=Origins)
    wanted: dict[Any, _Wanted] = field(default_factory=dict)

    def add(self, run: Run, with_weights: bool = False) -> _Wanted:
        require_run(run)
        origin = self.origins.of(run)
        name = id(run) if origin.doubt else (origin.kind, origin.name)
        wanted = self.wanted.setdefault(name, _Wanted(run, origin))
        records = filter(None, (store.load(run, origin) for store in self.stores))
        if with_weights or not wanted.outcome:
            usable = (r for r in records if not (with_weights and r.lacks_weights))
            wanted.outcome = next(usable, None)
        if wanted.outcome is None and not wanted.prerequisite and (first := run.prerequisite):
            wanted.prerequisite = self.add(first, with_weights=True)
        return wanted


@dataclass(frozen=True)
class Runner:
    """Where and how to train. None of this is part of a run's key.

    Args:
        results_dir: Your store. It is searched before the book's, and made when first needed.
        retrain: Train even the runs that are stored.
        n_jobs: Runs at once on this machine; -1 is one for each core, or just one on a GPU.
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
        plan = _Plan([] if self.retrain else [self.store, SHIPPED])
        asked = [plan.add(run, with_weights) for run in runs]
        if missing := [each for each in plan.wanted.values() if each.outcome is None]:
            self._compute(missing, self.store, plan.stores)
        return [each.outcome for each in asked]  # type: ignore[misc]

    def _compute(self, missing: list[_Wanted], store: Store, known: Sequence[Store]) -> None:
        for kind in {each.run.kind for each in missing if not each.run.is_quick}:
            store.check_writable(kind)
        is_announced = self.progress and not all(each.is_readers_exam for each in missing)
        with self._workers() as (compute, cores):
            if is_announced:
                print(self._announcement(missing, known, cores), flush=True)
            try:
                with announcement.Bar(len(missing), self.progress) as bar:
                    for are_tests in (False, True):  # A test waits for its training.
                        stage = [each for each in missing if bool(each.prerequisite) == are_tests]
                        jobs = list(self._jobs(stage))
                        with closing(compute(jobs, bar.advance)) as finishing:  # type: ignore[type-var]
                            for finished in finishing:
                                _settle(stage[finished.index], finished, store)
                                bar.finish(finished.index)
            except KeyboardInterrupt:
                raise KeyboardInterrupt(_stopped(missing, store)) from None

    def _announcement(self, missing: list[_Wanted], known: Sequence[Store], cores: int) -> str:
        reusable = [each.origin for each in missing if not each.origin.doubt]
        if not (reusable or self.scheduler):
            cores = 1  # Runs in doubt stay in this process.
        changed = {name for store in known if reusable for name in store.changes(reusable)}
        doubts = [each.origin.doubt for each in missing if not each.is_readers_exam]
        return announcement.of([each.run for each in missing], cores, changed, doubts)

    def _jobs(self, stage: list[_Wanted]) -> Iterator[Job]:
        for index, each in enumerate(stage):
            first = each.prerequisite and each.prerequisite.outcome
            if isinstance(first, RunError):
                each.outcome = first
            else:
                trained = Result(first.arrays, first.weights()) if first else None
                yield Job(index, each.run, each.origin, self.device, trained)

    @contextmanager
    def _workers(self) -> Iterator[tuple[Callable[..., Iterator[Finished]], int]]:
        """What computes jobs, and on how many cores."""
        if self.scheduler:
            with cluster.connected(self.scheduler) as client:
                yield lambda jobs, _: cluster.on_cluster(jobs, client), cluster.cores(client)
            return
        if self.device != "cpu":
            import torch

            if (torch.device(self.device).index or 0) >= torch.cuda.device_count():
                raise RunError(f"device is {self.device!r}, but PyTorch finds no such GPU here.")
        shares_a_gpu = self.device != "cpu" and self.n_jobs == -1
        cores = 1 if shares_a_gpu else joblib.effective_n_jobs(self.n_jobs)
        yield lambda jobs, listen: on_this_machine(jobs, cores, listen), cores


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
    if not kept:
        return "Stopped. No run that can be reused had finished, so the next call starts afresh."
    return (
        f"Stopped. {kept} of {len(missing)} runs finished, and are stored in {store.folder} for "
        "reuse. Run again, without retrain, to compute the others."
    )


def _settle(wanted: _Wanted, finished: Finished, store: Store) -> None:
    if isinstance(finished.outcome, RunError):
        wanted.outcome = finished.outcome
        return
    first = wanted.prerequisite and wanted.prerequisite.outcome
    about = finished.about
    if isinstance(first, Record):
        about = about | {"prerequisite_seconds": first.cpu_seconds}
    record = store.unsaved(wanted.run, finished.outcome, about, wanted.origin)
    try:
        record = store.write(record)
    except RunError as error:
        advice = "This run is returned but not stored. `Store(folder).write(record)` stores it."
        print(error, advice, file=sys.stderr)
    from_stored = isinstance(first, Record) and first.source != "trained"
    wanted.outcome = replace(record, source="tested") if from_stored else record
