"""A reader's folder of finished runs, in which each record is `<kind>/<key>-<code>.npz`."""

import json
import os
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from teachlib.store.identity import digest
from teachlib.store.origin import Origin, Origins
from teachlib.store.record import (
    UNKNOWN_CODE,
    Record,
    Source,
    arrays_digest,
    damaged,
    read_arrays,
)
from teachlib.store.run import Result, Run, RunError

FORMAT = 2


class Store:
    """Reads and writes records. Writes are atomic, so processes can share a folder."""

    def __init__(self, folder: str | Path, source: Source = "stored") -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.source = source

    def load(self, run: Run, origin: Origin | None = None) -> Record | None:
        """The record of the run's settings and of today's code, or `None` if there is none here."""
        origin = origin or Origins().of(run)
        path = self._path(origin)
        if origin.doubt or not path.exists():
            return None
        record = self.open(path)
        if record.about.get("name") != origin.name:
            raise damaged(path, "it belongs to other settings or code")
        return replace(record, run=run)

    def changes(self, origins: list[Origin]) -> set[str]:
        """Why these runs are not here: the code that has changed since any of them was stored."""
        changed = set()
        wanted = {(origin.kind, origin.key): origin for origin in origins}
        for path in self.paths():
            key, _, code = path.stem.partition("-")
            if len(code) < len(key):  # Release 1 wrote shorter names, from other keys.
                changed.add("teachlib's release")
            elif origin := wanted.get((path.parent.name, key)):
                with suppress(RunError):  # An old record that is damaged must not stop a new one.
                    about = self.open(path).about
                    then = about["library"] | about["own"]
                    changed |= differing(origin.library | origin.own, then)
        return changed

    def paths(self) -> list[Path]:
        """The files of all records here, also of those that no longer answer any run."""
        archives = self.folder.glob("*/*.npz")
        return sorted(path for path in archives if not path.name.endswith(".weights.npz"))

    def open(self, path: str | Path) -> Record:
        """The record in a file, whole, whatever settings and code it came from."""
        path = self.folder / path
        arrays = read_arrays(path)
        try:
            about = json.loads(arrays.pop("about").item())
            if about["format"] > FORMAT:
                raise RunError(
                    f"{path} has format {about['format']}, and this teachlib reads up to {FORMAT}. "
                    "Upgrade teachlib, or choose another results_dir."
                )
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, "it does not say what it holds") from error
        return Record(None, arrays, about, path, self.source)

    def check_writable(self, kind: str = "") -> None:
        """Fail now rather than after an hour of training."""
        probe = self.folder / kind / ".probe"
        _write_atomically(probe, {})
        probe.unlink(missing_ok=True)

    def save(
        self, run: Run, result: Result, about: dict[str, Any], origin: Origin | None = None
    ) -> Record:
        """Store a result, under the `origin` that its run had before it was computed."""
        return self.write(self.unsaved(run, result, about, origin or Origins().of(run)))

    def unsaved(self, run: Run, result: Result, about: dict[str, Any], origin: Origin) -> Record:
        """The record of a result, in memory alone."""
        weights = arrays_digest(result.weights) if result.weights else None
        if origin.doubt:  # It answers no run, and must not overwrite another such.
            contents = digest([arrays_digest(result.arrays), weights])
            origin = replace(origin, own={UNKNOWN_CODE: contents})
        about = {
            "format": FORMAT,
            "name": origin.name,
            "settings": origin.settings,
            "library": origin.library,
            "own": origin.own,
            "weights": weights,
            **about,
        }
        if weights:
            # Named by their contents, they can never be overwritten with other weights. A test
            # shares the file of its training.
            kind = (run.prerequisite or run).kind
            about["weights_file"] = f"{kind}/{weights}.weights.npz"
        return Record(run, result.arrays, about, self._path(origin), "trained", result.weights)

    def write(self, record: Record, with_weights: bool = True) -> Record:
        """Write a record here, under the name that it has in its own store."""
        path = self.folder / record.path.parent.name / record.path.name
        written = replace(record, path=path, unsaved_weights=None)
        if with_weights and record.has_weights:  # First, so that no record is ever without them.
            _write_atomically(written.weights_file, record.weights())
        about = np.array(json.dumps(record.about).encode())
        _write_atomically(path, record.arrays | {"about": about})
        return written

    def _path(self, origin: Origin) -> Path:
        return self.folder / origin.kind / f"{origin.name}.npz"


def differing(now: dict[str, str], then: dict[str, str]) -> set[str]:
    """The names of the files and classes in `now` that had another digest, or none, back then."""
    return {name for name in now if now[name] != then.get(name)}


def _write_atomically(path: Path, arrays: dict[str, Any]) -> None:
    """Write the file under a spare name, and only then rename it into place."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            np.savez_compressed(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise RunError(
            f"Cannot write to {path.parent}: {error.strerror}. The runs already stored there are "
            "safe. Make room or allow writing, or choose another results_dir."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
