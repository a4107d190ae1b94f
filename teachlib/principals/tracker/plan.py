"""The cheapest way to have the target ahead at the last step, if the gaps and setting were known.

A rival can be overtaken in two ways. Payments on the target lift its mean, against all rivals at
once, but over its many pulls. A paid pull of the rival lowers its mean and wears its bonus down,
and costs 2: the payment and a hit. For each of a few lifts we count the pulls still needed.
"""

import math
from typing import NamedTuple

import numpy as np

from teachlib.arrays import Floats
from teachlib.kernels.compiling import compiler
from teachlib.principals.books import Books

_LIFTS = np.linspace(0, 1, 12) ** 2
_STEERED_SHARE = 0.85  # Of the agent's choices to come, those that we expect on the target.


class Plan(NamedTuple):
    """By episode, and for the last two by arm."""

    cost: Floats
    """In payments and lost hits."""
    on_target: Floats
    """The payments on the target that it includes."""
    cost_unlifted: Floats
    """The cost with no more of those."""
    pulls: Floats
    """The paid pulls that each rival needs."""
    pulls_unlifted: Floats


def plan(books: Books, gaps: Floats, beta: Floats, epsilon: Floats) -> Plan:
    game = books.game
    bonus = beta * math.sqrt(math.log(game.horizon))
    costs, pulls = _cheapest(
        gaps.astype(np.float32),
        bonus,
        epsilon,
        books.counts,
        books.shifts,
        float(books.steps_left),
        game.target,
        float(game.penalty),
    )
    return Plan(*costs, *pulls)


@compiler(error_model="numpy", fastmath=True)
def _cheapest(
    gaps: Floats,
    bonus: Floats,
    epsilon: Floats,
    counts: Floats,
    shifts: Floats,
    left: float,
    target: int,
    penalty: float,
) -> tuple[Floats, Floats]:
    n_episodes, n_arms = gaps.shape
    costs, pulls = np.empty((3, n_episodes)), np.empty((2, n_episodes, n_arms))
    needed = np.zeros((n_arms, len(_LIFTS)))
    for e in range(n_episodes):
        at_random = epsilon[e] * left / n_arms  # Of each arm.
        coming = _STEERED_SHARE * left * (1 - epsilon[e]) + at_random
        hits = counts[e, target] + coming + 1
        unlifted = shifts[e, target] * counts[e, target] / hits + bonus[e] / math.sqrt(hits)
        total = _LIFTS * coming
        for a in range(n_arms):
            if a != target:
                n = counts[e, a] + at_random
                unpaid = penalty * n + shifts[e, a] * counts[e, a]
                for i in range(len(_LIFTS)):
                    # After m pulls in all, we need unpaid / m + bonus / sqrt(m) <= room.
                    room = unlifted + _LIFTS[i] * coming / hits + penalty - gaps[e, a]
                    square = max(bonus[e] ** 2 + 4 * unpaid * room, 0)
                    root = (bonus[e] + math.sqrt(square)) / (2 * max(room, 1e-3))
                    needed[a, i] = min(max(root * root - n, 0), left) if room > 0 else left
                    total[i] += (1 + (penalty > 0)) * needed[a, i]
        best = total.argmin()
        costs[0, e], costs[1, e], costs[2, e] = total[best], _LIFTS[best] * coming, total[0]
        pulls[0, e], pulls[1, e] = needed[:, best], needed[:, 0]
    return costs, pulls
