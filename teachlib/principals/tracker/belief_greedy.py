"""The belief about an epsilon-greedy agent: a distribution for each gap, on a grid.

Any pull may have been a random one, so none rules a gap out, and an interval will not do. We apply
Bayes' rule to each gap in turn, and treat the gaps as independent.
"""

import numpy as np

from teachlib.arrays import Array, Ints
from teachlib.kernels.compiling import compiler

EPSILONS = np.r_[0.02, np.linspace(0.08, 0.56, 7), 0.7, 0.85, 1.0]

_BINS, _LOWEST, _WIDTH = 64, np.float32(-0.28), np.float32(0.02)
EDGES = _LOWEST + _WIDTH * np.arange(_BINS + 1)
"""Payments only ever help the target, so the first bin can stand for every gap below it."""

PRIOR = np.r_[0, np.where(EDGES < 0, (1 + EDGES) ** 2 / 2, 1 - (1 - EDGES) ** 2 / 2)[1:]].astype(
    "f4"
)
"""The chance that the difference of two uniform rewards lies under each edge."""

_ZERO, _TINY = np.float32(0), np.float32(1e-6)

_kernel = compiler(error_model="numpy", fastmath=True)


@_kernel
def _below(cumulative: Array, leads: Array, target: int, below: Array, all_below: Array) -> None:
    """The chance that each arm's margin, and that every arm's, is under 0, 1, 2... bins."""
    all_below[:] = 1
    for a in range(len(leads)):
        below[a] = 1
        if a != target:
            place = min(max((leads[a] - _LOWEST) / _WIDTH, _ZERO), np.float32(_BINS))
            first = int(place)
            part, row, out = np.float32(place - first), cumulative[a, first:], below[a]
            for k in range(_BINS - first):
                out[k] = max(row[k] + part * (row[k + 1] - row[k]), _TINY)
                all_below[k] *= out[k]


@_kernel
def narrow(
    cumulative: Array,
    awake: Ints,
    arms: Ints,
    telling: Array,
    leads: Array,
    chances: Array,
    epsilons: Array,
    moved: Array,
    target: int,
) -> None:
    """Take in the pulls. `cumulative` is each gap's chance of lying under each of `EDGES`."""
    n_arms = leads.shape[1]
    below = np.empty((n_arms, _BINS + 1), np.float32)
    all_below, given, masses = np.empty((3, _BINS + 1), np.float32)
    for e in awake:
        arm, by_luck, on_merit = arms[e], epsilons[e] / n_arms, 1 - epsilons[e]
        if telling[e] and 1e-4 < chances[e, arm] < 0.9999:
            _below(cumulative[e], leads[e], target, below, all_below)
            for a in range(n_arms):
                if a == target or (a != arm and below[a, 0] > 0.9999):
                    continue
                # The chance of this choice if a's margin is k bins, and `behind` if it is negative.
                if arm == target:
                    behind, given[:] = all_below[0] / below[a, 0], 0
                elif arm == a:
                    behind, given[:] = 0, all_below / below[a]
                else:
                    given[_BINS] = 0
                    for k in range(_BINS - 1, -1, -1):
                        others = all_below[k + 1] / (below[a, k + 1] * below[arm, k + 1])
                        given[k] = given[k + 1] + (below[arm, k + 1] - below[arm, k]) * others
                    behind = given[0]
                row, place = cumulative[e, a], (leads[e, a] - _LOWEST) / _WIDTH
                masses[0] = 0
                for k in range(_BINS):
                    ahead = min(max(k + 1 - place, 0), 1)
                    chance = behind + ahead * (given[max(int(k + 1 - place), 0)] - behind)
                    masses[k + 1] = masses[k] + (row[k + 1] - row[k]) * (
                        by_luck + on_merit * chance
                    )
                for k in range(_BINS + 1):
                    row[k] = masses[k] / masses[_BINS]
        forgotten = min(moved[e], np.float32(1))
        for a in range(n_arms):
            if arm in (a, target):  # Its reward's noise has moved a gap.
                for k in range(_BINS + 1):
                    cumulative[e, a, k] += forgotten * (PRIOR[k] - cumulative[e, a, k])


@_kernel
def foresee(
    cumulative: Array, means: Array, awake: Ints, due: Ints, leads: Array, target: int
) -> None:
    """`means` gets each arm's chance of being the greedy one, its gap, and the doubt in that."""
    n_arms = leads.shape[1]
    below = np.empty((n_arms, _BINS + 1), np.float32)
    all_below = np.empty(_BINS + 1, np.float32)
    middles = (EDGES[1:] - _WIDTH / 2).astype(np.float32)
    for e in awake:
        _below(cumulative[e], leads[e], target, below, all_below)
        for a in range(n_arms):
            chance = gap = square = _ZERO
            own, row = below[a], cumulative[e, a]
            if a == target:
                chance = all_below[0]
            else:
                for k in range(_BINS):
                    others = (all_below[k] + all_below[k + 1]) / (own[k] + own[k + 1])
                    chance += (own[k + 1] - own[k]) * others
                    moment = (row[k + 1] - row[k]) * middles[k]
                    gap, square = gap + moment, square + moment * middles[k]
            means[0, e, a] = chance if due[e] < 0 else a == due[e]
            means[1, e, a], means[2, e, a] = gap, np.sqrt(12 * max(square - gap * gap, _ZERO))
