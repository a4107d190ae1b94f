"""A finished run, as the store gives it back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from teachlib.arrays import Array
from teachlib.store.announcement import count_of
from teachlib.store.identity import describe, digest
from teachlib.store.run import RunError

Source = Literal["shipped", "stored", "tested", "trained"]

AGREED = 0.8
"""The share of a replay that must be as recorded. Rounding tips a choice in the odd episode."""

UNKNOWN_CODE = "unknown code"
"""In `about["own"]`, this marks a record that answers no run."""


@dataclass(frozen=True)
class Record:
    """A finished run. `record["name"]` is one of its arrays."""

    run: Any
    """The run that it answers, or `None` if it was opened by its file."""
    arrays: dict[str, Array] = field(repr=False)
    about: dict[str, Any] = field(repr=False)
    """The format, settings, code, versions, device and processor time."""
    path: Path = field(repr=False)
    source: Source
    """Whether it was "shipped" with the book, "stored" by you, or "trained" or "tested" now."""
    unsaved_weights: dict[str, Array] | None = field(default=None, repr=False)

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    @property
    def known_run(self) -> Any:
        """Its `run`. This raises an error if the record was opened by its file, and so has none."""
        if self.run is None:
            raise RunError(
                "This record was opened by its file, so it has no run. Make a run with its "
                "settings, and call run.principal(record)."
            )
        return self.run

    @property
    def cpu_seconds(self) -> float:
        """The time that it took, including its training if that is stored apart."""
        return float(self.about["cpu_seconds"] + self.about.get("prerequisite_seconds", 0))

    @property
    def training_seconds(self) -> float:
        """The time that its training took, without that of a test which is a run of its own."""
        return float(self.about.get("prerequisite_seconds", self.about["cpu_seconds"]))

    @property
    def weights_file(self) -> Path:
        """Where its weights are stored, if they are."""
        if named := self.about.get("weights_file"):
            return self.path.parents[1] / named
        return self.path.with_suffix(".weights.npz")

    @property
    def has_weights(self) -> bool:
        return bool(self.unsaved_weights) or self.weights_file.exists()

    @property
    def lacks_weights(self) -> bool:
        """Whether its run made weights that are not at hand."""
        return bool(self.about.get("weights")) and not self.has_weights

    def weights(self) -> dict[str, Array]:
        """The trained weights by name, as the run's `Result` held them.

        The book ships only some runs' weights, and this raises an error for the others. To train
        those, call `runner.obtain(runs, with_weights=True)`.
        """
        if self.unsaved_weights:
            return {name: weight.copy() for name, weight in self.unsaved_weights.items()}
        if not self.has_weights:
            raise RunError(f"No weights are stored for {self.run}. Set retrain=True to get them.")
        weights = read_arrays(self.weights_file)
        if self.about.get("weights") not in (None, arrays_digest(weights)):
            raise damaged(self.weights_file, "it holds another run's weights")
        return weights

    def agreement(self, replayed: dict[str, Array]) -> float:
        """The share of replayed numbers that are as recorded, in the array that agrees least.

        A replay may be short, so each array is compared with the beginning of the record's own.
        """
        shares = [1.0]
        for name, again in replayed.items():
            recorded = self.arrays[name][tuple(map(slice, again.shape))]
            shares.append(np.isclose(again, recorded, rtol=1e-4, atol=1e-4).mean())
        return float(min(shares))


def arrays_digest(arrays: dict[str, Array]) -> str:
    return digest(describe({name: np.asarray(arrays[name]) for name in sorted(arrays)}))


def damaged(path: Path, cause: object) -> RunError:
    return RunError(
        f"{path} is damaged ({cause}). Set retrain=True to train the run again, or delete the "
        "file. If it came with the book, restore it from a fresh copy."
    )


def read_arrays(path: Path) -> dict[str, Array]:
    """Every array in an npz file, whose checksums are verified on the way. Never unpickles."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except PermissionError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # Damage surfaces as a zip, zlib, header or end-of-file error.
        raise damaged(path, "not a whole npz archive") from error


def provenance(records: Iterable[Record]) -> str:
    """A sentence that says where these results came from."""
    counts = Counter(map(_came_from, records))
    parts = [f"{count_of(n, 'run')} {phrase}" for phrase, n in sorted(counts.items())]
    return "; ".join(parts) + "."


def _came_from(record: Record) -> str:
    phrase = {
        "shipped": "loaded from the book's stored results",
        "stored": "loaded from your results folder",
        "tested": "tested just now, with stored weights",
        "trained": "scored just now" if record.run and record.run.is_quick else "trained just now",
    }[record.source]
    vouched = [name for name in record.about.get("own", ()) if name != UNKNOWN_CODE]
    return phrase + "".join(f" ({name})" for name in vouched)
