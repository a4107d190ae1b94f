"""`teachlib keep`: bring the book's stored runs up to date with its source and its chapters.

The chapters and the manual's examples are executed, to see which runs they ask for. A shipped
record whose code has changed is replayed, and a run that is not shipped yet is trained.
"""

import json
import pickle
import tempfile
from collections import defaultdict
from pathlib import Path

import joblib

from teachlib.publishing import notebooks
from teachlib.publishing.errors import BookError
from teachlib.store import source
from teachlib.store.folder import Store, differing
from teachlib.store.isolation import isolated
from teachlib.store.origin import Origin, Origins
from teachlib.store.record import Record
from teachlib.store.replay import can_rescore, rescored_share
from teachlib.store.run import Run
from teachlib.store.shipped import SHIPPED

_AGREED = 0.95
"""The share of a replay that must be as recorded. Rounding tips a choice in the odd episode."""


def keep(results_dir: Path, n_jobs: int = -1) -> None:
    """Rewrite `results/`, unless a replay disagrees. New runs are trained into `results_dir`."""
    fresh = Store(results_dir)
    runs = _runs_asked_for(SHIPPED.folder.parent, fresh, n_jobs)
    runs += [run.prerequisite for run in runs if run.prerequisite]
    vouched_for = SHIPPED.library
    SHIPPED.library = _todays_source()

    kept = {}
    new = {}
    affected = []
    origins = Origins()
    for run in {run.key: run for run in runs}.values():
        origin = origins.of(run)
        record = SHIPPED.load(run, origin)
        is_whole = record and not (run.ships_weights and record.lacks_weights)
        if not is_whole and (trained := fresh.load(run, origin)):
            new[run.key] = trained
        elif record:
            kept[run.key] = record
            if differing(origin.library, vouched_for):
                affected.append(record)

    print(f"Replaying {len(affected)} records whose code has changed.", flush=True)
    _refuse_if_any_differs(affected, n_jobs)
    for key, record in new.items():
        kept[key] = SHIPPED.write(record, with_weights=record.run.ships_weights)
    SHIPPED.files = {key: f"{r.run.kind}/{r.path.name}" for key, r in kept.items()}
    SHIPPED.write_list()
    needed = {path for record in kept.values() for path in (record.path, record.weights_file)}
    unused = set(SHIPPED.folder.glob("*/*.npz")) - needed
    for path in unused:
        path.unlink()
    print(f"The book ships {len(kept)} records, {len(new)} new. Removed {len(unused)} files.")


def _todays_source() -> dict[str, str]:
    return source.digests(source.computing_files())


def _runs_asked_for(book: Path, fresh: Store, n_jobs: int) -> list[Run]:
    """Execute each notebook that uses the store, with `note_runs_in` watching its kernel."""
    with tempfile.TemporaryDirectory() as notes:
        watch = f"__import__('{__name__}', fromlist='_').note_runs_in({notes!r})"
        for path in [*notebooks.all_notebooks(book), *book.glob("results/*.ipynb")]:
            if "results_dir" in notebooks.parameter_names(path):
                print(f"Executing {path.name}", flush=True)
                values = {"results_dir": str(fresh.folder), "n_jobs": n_jobs}
                notebooks.execute(path, values, Path(notes), first=watch, echo=True)
        return [pickle.loads(note.read_bytes()) for note in sorted(Path(notes).glob("*.run"))]


def note_runs_in(folder: str) -> None:
    """From now on, this process loads shipped records on trust, and notes each run that it meets.

    A run with a reader's code in it, as in the tutorial, is never shipped.
    """
    SHIPPED.library = _todays_source()
    origin_of = Origins.of

    def noting(origins: Origins, run: Run) -> Origin:
        origin = origin_of(origins, run)
        if not (origin.doubt or origin.own):
            Path(folder, f"{origin.key}.run").write_bytes(pickle.dumps(run))
        return origin

    Origins.of = noting  # type: ignore[method-assign, assignment]


def _refuse_if_any_differs(records: list[Record], n_jobs: int) -> None:
    seeds_of_a_training = defaultdict(list)
    for record in records:
        if len(record.arrays.get("curve", ())) and not record.run.prerequisite:
            seeds_of_a_training[json.dumps(record.about["settings"] | {"seed": 0})].append(record)
    checks = [joblib.delayed(_differing_test)(record) for record in filter(can_rescore, records)]
    checks += map(joblib.delayed(_differing_training), seeds_of_a_training.values())
    if differences := dict(filter(None, joblib.Parallel(n_jobs)(checks))):
        lines = "".join(f"  {kind}: {difference}\n" for kind, difference in differences.items())
        raise BookError(
            f"These kinds of run now behave differently:\n{lines}Nothing was changed. Undo the "
            "edit, or delete those kinds' folders in results/ and run this again, which trains "
            "them anew."
        )


def _differing_test(record: Record) -> tuple[str, str] | None:
    """The record's kind and what differs, if its tests no longer give the recorded results."""
    share = rescored_share(record)
    if share >= _AGREED:
        return None
    return record.run.kind, f"only {share:.0%} of a test's results are as recorded in {record.run}"


def _differing_training(seeds: list[Record]) -> tuple[str, str] | None:
    """The same for the first updates of a training.

    Another processor's rounding may spoil one seed's, but a change in the code spoils them all.
    """
    for record in seeds:
        with isolated():
            if record.agreement(record.run.retrain(record)) >= _AGREED:
                return None
    return record.run.kind, f"training begins otherwise than is recorded in {record.run}"
