"""The belief about a UCB agent: for each beta of a grid, an interval around each gap.

Given beta, every pull is a set of inequalities between the gaps, and so narrows the intervals.
"""

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.kernels.compiling import compiler

BETAS = np.r_[0.03, 0.06, np.linspace(0.09, 0.76, 56), 0.82, 0.9, 1.0, 1.2, 1.4, 1.7].astype("f4")

_ZERO, _ONE, _HALF = map(np.float32, (0, 1, 0.5))  # A double would halve the loops' speed.
_SURPRISE = np.float32(0.002)  # The least chance of any pull, so that a wrong interval can recover.
_BLUR = np.float32(0.003)  # How far the grid's coarseness may move a lead.

_kernel = compiler(error_model="numpy", fastmath=True)


@_kernel
def narrow(
    state: Array, weights: Array, awake: Ints, arms: Ints, telling: Array, moved: Array, target: int
) -> Floats:
    """Take in the pulls of the episodes that are `awake`, and return how likely each was.

    `state` is `(episodes, 4, arms, betas)`: the intervals' ends, the leads and the chances.
    """
    n_arms, n_betas = state.shape[2:]
    likelihoods = np.empty(len(awake))
    floor, ceiling = np.empty((2, n_betas), np.float32)
    for row, e in enumerate(awake):
        low, high, lead, chances = state[e, 0], state[e, 1], state[e, 2], state[e, 3]
        arm, total = arms[e], _ZERO
        for h in range(n_betas):
            weights[e, h] *= chances[arm, h] + _SURPRISE
            total += weights[e, h]
        for h in range(n_betas):
            weights[e, h] = weights[e, h] / total + np.float32(1e-7)
        likelihoods[row] = total
        if telling[e]:  # The pulled arm's margin was at least any other's.
            floor[:] = 0
            for a in range(n_arms):
                for h in range(n_betas):
                    floor[h] = max(floor[h], low[a, h] - lead[a, h])
            for h in range(n_betas):
                best = high[arm, h] - lead[arm, h]
                if arm == target:
                    floor[h] = _ZERO
                elif floor[h] > best:  # A contradiction: meet halfway, but ahead of the target.
                    floor[h] = max(_HALF * (floor[h] + best), _ZERO)
                ceiling[h] = max(best, floor[h])
                low[arm, h] = lead[arm, h] + floor[h]
                high[arm, h] = lead[arm, h] + ceiling[h]
            for a in range(n_arms):
                if a != target:
                    for h in range(n_betas):
                        high[a, h] = min(high[a, h], lead[a, h] + ceiling[h])
                        low[a, h] = min(low[a, h], high[a, h])
        for a in range(n_arms):
            if a != target and arm in (a, target):  # Its reward's noise has moved a gap.
                for h in range(n_betas):
                    low[a, h] -= moved[e]
                    high[a, h] += moved[e]
    return likelihoods


@_kernel
def foresee(
    state: Array,
    weights: Array,
    betas: Array,
    means: Array,
    awake: Ints,
    due: Ints,
    shifts: Array,
    bonuses: Array,
    target: int,
) -> None:
    """Work out the leads and chances. `means` gets each arm's chance, gap and interval's width."""
    n_arms, n_betas = state.shape[2:]
    floor, stays, total = np.empty((3, n_betas), np.float32)
    for e in awake:
        low, high, lead, chances = state[e, 0], state[e, 1], state[e, 2], state[e, 3]
        floor[:], stays[:], total[:] = 0, 1, 1e-12
        for a in range(n_arms):
            shift, bonus = shifts[e, target] - shifts[e, a], bonuses[e, target] - bonuses[e, a]
            for h in range(n_betas):
                lead[a, h] = shift + betas[h] * bonus
                floor[h] = max(floor[h], low[a, h] - lead[a, h] - _BLUR)
        for a in range(n_arms):
            if a != target:
                for h in range(n_betas):
                    top = high[a, h] - lead[a, h] + _BLUR
                    density = _ONE / (high[a, h] - low[a, h] + _BLUR + _BLUR)
                    stays[h] *= min(max(_ONE - top * density, _ZERO), _ONE)
                    room = max(top - floor[h], _ZERO)
                    chances[a, h] = room * room * density  # Its mean excess over the best floor.
                    total[h] += chances[a, h]
        for h in range(n_betas):
            total[h] = (_ONE - stays[h]) / total[h]
        for a in range(n_arms):
            for h in range(n_betas):
                chances[a, h] = stays[h] if a == target else chances[a, h] * total[h]
            if due[e] >= 0:
                chances[a] = a == due[e]
            chance = middle = width = _ZERO
            for h in range(n_betas):
                chance += weights[e, h] * chances[a, h]
                middle += weights[e, h] * (high[a, h] + low[a, h])
                width += weights[e, h] * (high[a, h] - low[a, h])
            means[0, e, a], means[1, e, a], means[2, e, a] = chance, middle / 2, width
