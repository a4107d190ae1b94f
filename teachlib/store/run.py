"""A run is one frozen set of settings. Computing it gives a result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from teachlib.arrays import Array, Floats
from teachlib.limits import Expected
from teachlib.progress import stopping_after
from teachlib.store.identity import Description, digest
from teachlib.store.isolation import isolated

if TYPE_CHECKING:
    from teachlib.store.record import Record

FIRST_UPDATES = 3
"""How much of a training is replayed. Later on, it drifts from one processor to another."""


class RunError(Expected, RuntimeError):
    """A run could not be trained, stored or loaded. The message says why, and what to do."""


@dataclass(frozen=True)
class Result:
    """What a run computes: named `arrays`, such as curves, and the trained `weights`.

    Lists and tensors become NumPy arrays, so a network's `state_dict()` will do.
    """

    arrays: dict[str, Array] = field(default_factory=dict)
    weights: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for part in ("arrays", "weights"):
            if not isinstance(given := getattr(self, part), Mapping):
                raise TypeError(f"a Result's {part} must be arrays by name, not {given!r:.60}")
            object.__setattr__(self, part, {n: _storable(n, value) for n, value in given.items()})


def _storable(name: str, value: Any) -> Array:
    if not isinstance(name, str) or name in ("about", "file", "allow_pickle"):
        raise ValueError(f"an array cannot be stored under the name {name!r}")
    array = np.array(value.numpy(force=True) if hasattr(value, "numpy") else value)
    if array.dtype.kind == "O":
        raise TypeError(f"its {name} holds objects, and only plain arrays are stored")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise FloatingPointError(f"its {name} holds NaN or infinity")
    return array


class Run(ABC):
    """Derive a frozen dataclass from this, with a `kind` and `compute`. Its fields are its key.

    To enter a leaderboard and be ranked over seeds, it also needs a field `seed`, and a method
    `principal(record)` that makes the trained principal from `record.weights()`.
    """

    kind: ClassVar[str]
    """The store's folder for such runs."""

    is_quick: ClassVar[bool] = False
    """Whether it trains nothing, and so takes only seconds."""

    @abstractmethod
    def compute(self, device: str = "cpu") -> Result:
        """Train, from the settings alone. The global random generators are seeded from them."""

    def estimate_seconds(self) -> float | None:
        """Roughly how long `compute` takes on one core, if that is known."""
        return None

    def scores_in(self, record: "Record", exam: Any) -> Floats | None:
        """The principal's scores `(test settings, agents)`, if the record holds this very exam."""
        return None

    @property
    def prerequisite(self) -> "Run | None":
        """The run that trains the weights which this one tests, if it is stored apart."""
        return None

    def compute_from(self, trained: Result, device: str = "cpu") -> Result:
        """What `compute` gives, from the result of the prerequisite."""
        raise NotImplementedError

    def rescore(self, record: "Record") -> dict[str, Array]:
        """Play every test again from the stored weights, to check that the record is real.

        It may use just the first few agents, so each array is the beginning of the record's own.
        """
        return {}

    def retrain(self, record: "Record") -> dict[str, Array]:
        """Train again for the first few updates, to check that the record's `curve` begins so."""
        with stopping_after(FIRST_UPDATES):
            return {"curve": self.compute().arrays["curve"]}

    @property
    def ships_weights(self) -> bool:
        """Whether the book ships this run's weights. A reader's store keeps them all."""
        return False

    @property
    def key(self) -> str:
        """The same for equal settings, whatever the code."""
        return digest(Description(skips_defaults=True).of(self))


def total_seconds(runs: Iterable[Run]) -> float | None:
    """Roughly how long these runs take on one core, if that is known for all of them."""
    estimates: list[Any] = [run.estimate_seconds() for run in runs]
    return None if None in estimates else sum(estimates)


def computed(run: Run, device: str = "cpu", trained: Result | None = None) -> Result:
    """The run's result, the same whatever state the caller has left its libraries in."""
    # A `revision` must not change a run's luck, so it has no part in the seed.
    settings = Description(skips_defaults=True, trusts_revisions=False).of(run)
    with isolated(seed=int(digest(settings)[:8], 16)):
        result = run.compute_from(trained, device) if trained else run.compute(device)
    if not isinstance(result, Result):
        raise TypeError(f"compute must return Result(arrays, weights), not {result!r:.60}")
    return result
