"""Explicit randomness, with one stream for each episode of a batch.

A NumPy generator deals its numbers across a batch, so an episode's luck would depend on which
others it is played with. Here episode 7 meets the same noise alone, among 2,000, or under another
principal. That is what makes comparisons paired, and lets a small replay check a large record.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from teachlib.arrays import Floats, Ints

Words = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_DRAWS_AHEAD = 16_384  # Small batches draw ahead, since a NumPy call costs more than its numbers.


def _scramble(words: Words) -> Words:
    """The output function of SplitMix64."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _word(*labels: object) -> np.uint64:
    # A row of a data frame turns the seed 1 into 1.0, and it is still the same seed.
    whole = (int(x) if isinstance(x, float | np.floating) and x % 1 == 0 else x for x in labels)
    text = "\0".join(map(str, whole))
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]))


class Dice:
    """Independent random streams, one a row. Every draw has the shape `(len(dice), *shape)`.

    Dice made from other dice start at the beginning of their streams, whatever has been drawn.
    """

    def __init__(self, keys: Words, original: "Dice | None" = None) -> None:
        self._keys = keys
        self._original = original
        self._made = 0
        self._ahead = np.empty((len(keys), 0))

    @classmethod
    def seeded(cls, seed: int, n: int, *labels: object) -> "Dice":
        """`n` streams. Other labels give unrelated ones. A larger `n` keeps the first streams."""
        return cls(_scramble(_word(seed, *labels) + _STRIDE * np.arange(n, dtype=np.uint64)))

    def fork(self, *labels: object) -> "Dice":
        """For each stream, an unrelated one that the labels determine."""
        return Dice(
            _scramble(self._keys ^ _word(*labels)), self._original and self._original.fork(*labels)
        )

    def again(self, *labels: object) -> "Dice":
        """As `fork`, for another episode of the same agents: `lasting` stays as it is."""
        return Dice(self.fork(*labels)._keys, self.original)

    @property
    def original(self) -> "Dice":
        """The streams as they would be without any `again`."""
        return Dice((self._original or self)._keys)

    @property
    def lasting(self) -> "Dice":
        """Streams that are the same in all of an agent's episodes. Draw its setting from these."""
        return self.original.fork("lasting")

    def repeat(self, times: int) -> "Dice":
        """Each stream `times` times in a row, for episodes that should share their luck."""
        return Dice(np.repeat(self._keys, times), self._original and self._original.repeat(times))

    def spawn(self, times: int) -> "Dice":
        """For each stream, `times` unrelated ones in a row. A larger `times` keeps the first."""
        keys = self.fork("spawn").uniform(times) * 2.0**52
        return Dice(keys.astype(np.uint64).ravel()).fork()

    def __getitem__(self, rows: slice | Ints) -> "Dice":
        return Dice(self._keys[rows], self._original and self._original[rows])

    def __len__(self) -> int:
        return len(self._keys)

    def uniform(self, *shape: int) -> Floats:
        """Uniform on the open interval (0, 1)."""
        count = math.prod(shape)
        if self._ahead.shape[1] < count:
            more = max(count, min(256, _DRAWS_AHEAD // max(len(self), 1)))
            positions = np.arange(self._made + 1, self._made + more + 1, dtype=np.uint64)
            words = _scramble(self._keys[:, None] + _STRIDE * positions)
            fresh = ((words >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52
            self._ahead = np.concatenate([self._ahead, fresh], axis=1)
            self._made += more
        draws = self._ahead[:, :count]
        self._ahead = self._ahead[:, count:]
        return draws.reshape(len(self), *shape)

    def normal(self, *shape: int) -> Floats:
        """Standard normal."""
        draws: Floats = ndtri(self.uniform(*shape))
        return draws

    def integers(self, high: int, *shape: int) -> Ints:
        """Uniform on 0, ..., `high` - 1."""
        return (self.uniform(*shape) * high).astype(np.int64)

    def pick(self, options: Sequence[Any]) -> Any:
        """One of the `options`, uniformly, by the first stream."""
        return options[self.integers(len(options))[0]]

    def choice(self, probabilities: Floats) -> Ints:
        """One index for each row of `probabilities`, whose shape is `(len(dice), options)`."""
        chosen: Ints = (probabilities[:, :-1].cumsum(axis=1) < self.uniform(1)).sum(axis=1)
        return chosen
