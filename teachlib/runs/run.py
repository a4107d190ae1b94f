"""A run is one frozen set of settings. Computing it gives a result; storing that, a record."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from teachlib.arrays import Array
from teachlib.limits import Expected
from teachlib.runs.identity import Description, describe, digest
from teachlib.runs.isolation import isolated

Source = Literal["shipped", "stored", "tested", "trained"]

FIRST_UPDATES = 3
"""How many a replay of training takes. Rounding makes later ones drift between processors."""


class RunError(Expected, RuntimeError):
    """A run could not be trained, stored or loaded. The message says why, and what to do."""


@dataclass(frozen=True)
class Result:
    """What a run computes: named arrays (curves, scores), and the weights as they were scored."""

    arrays: dict[str, Array]
    weights: dict[str, Array] = field(default_factory=dict)


class Run(ABC):
    """Derive a frozen dataclass from this. Its fields, all of them, make the run's key."""

    kind: ClassVar[str]
    """The store's folder for such runs."""

    is_quick: ClassVar[bool] = False
    """Whether it takes only seconds. With a reader's code in it, it is then never stored."""

    @abstractmethod
    def compute(self, device: str = "cpu") -> Result:
        """Train and score, from the settings alone."""

    @abstractmethod
    def estimate_seconds(self) -> float:
        """Roughly how long `compute` takes on one core."""

    @abstractmethod
    def headline(self, record: "Record") -> float:
        """The one number by which a fresh record is compared with the shipped one."""

    @property
    def prerequisite(self) -> "Run | None":
        """The run that trains the weights which this one tests, if it is stored apart."""
        return None

    def compute_from(self, trained: Result, device: str = "cpu") -> Result:
        """What `compute` gives, from the result of the prerequisite."""
        raise NotImplementedError

    def first_updates(self) -> dict[str, Array]:
        """Train for a moment. Each array is the leading corner of the record's by that name."""
        return {}

    def rescore(self, record: "Record") -> dict[str, Array]:
        """Test a few agents again, with the stored weights if it has any. Corners, as above."""
        return {}

    def rehearse(self) -> dict[str, Array]:
        """Play a few fixed episodes with every object in the settings, to see how they behave."""
        return self.first_updates()

    @property
    def ships_weights(self) -> bool:
        """Whether the book ships this run's weights. A reader's store keeps them all."""
        return False

    @property
    def settings(self) -> dict[str, Any]:
        return dict(describe(self))

    @property
    def key(self) -> str:
        """The same for equal settings, whatever the code."""
        return digest(Description(for_key=True).of(self))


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

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    @property
    def cpu_seconds(self) -> float:
        """The time that it took, with that of its prerequisite."""
        return float(self.about["cpu_seconds"] + self.about.get("prerequisite_seconds", 0))

    @property
    def training_seconds(self) -> float:
        """The same without its tests, where those are a run of their own."""
        return float(self.about.get("prerequisite_seconds", self.about["cpu_seconds"]))

    @property
    def weights_file(self) -> Path:
        elsewhere = self.about.get("weights_file")
        return self.path.parents[1] / elsewhere if elsewhere else weights_path(self.path)

    @property
    def has_weights(self) -> bool:
        return self.weights_file.exists()

    def weights(self) -> dict[str, Array]:
        if not self.has_weights:
            raise RunError(f"No weights are stored for {self.run}. Set retrain=True to get them.")
        weights = read_arrays(self.weights_file)
        if not self._owns(weights):
            raise damaged(self.weights_file, "it holds another run's weights")
        return weights

    def _owns(self, weights: dict[str, Array]) -> bool:
        if "weights" in self.about or self.run is None:
            return self.about.get("weights") in (None, arrays_digest(weights))
        # Format 1 has no digest of its weights, so they show whose they are by playing.
        trusting = replace(self, about=self.about | {"weights": None})
        try:
            with isolated():
                return self.agreement(self.run.rescore(trusting)) >= 0.8
        except (KeyError, ValueError, RuntimeError):  # Weights of another shape.
            return False

    def agreement(self, corners: dict[str, Array]) -> float:
        """The least share of any array's leading corner that the record has too, to rounding."""
        shares = [1.0]
        for name, again in corners.items():
            recorded = self.arrays.get(name, np.empty((0,) * again.ndim))
            recorded = recorded[tuple(map(slice, again.shape))]
            fits = recorded.shape == again.shape
            shares.append(np.isclose(again, recorded, 1e-4, 1e-4).mean() if fits else 0.0)
        return float(min(shares))


def arrays_digest(arrays: dict[str, Array]) -> str:
    return digest(describe({name: np.asarray(arrays[name]) for name in sorted(arrays)}))


def weights_path(record_path: Path) -> Path:
    return record_path.with_suffix(".weights.npz")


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
    phrases = {
        "shipped": "loaded from the book's stored results",
        "stored": "loaded from your results folder",
        "tested": "tested just now, with stored weights",
        "trained": "trained just now",
    }
    counts = Counter(
        "scored just now" if r.source == "trained" and r.run.is_quick else phrases[r.source]
        for r in records
    )
    parts = [f"{n} run{'s' * (n != 1)} {phrase}" for phrase, n in sorted(counts.items())]
    return "; ".join(parts) + "."
