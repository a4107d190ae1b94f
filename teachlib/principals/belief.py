"""A belief about a bandit learner, from its pulls and the principal's own payments alone.

The agent prefers arm `a` to the target when the gap between their base rewards exceeds a `lead`:
what payments have added to the target's mean and taken from `a`'s, plus the difference of their
exploration bonuses. Given the agent's algorithm, the principal can work out every lead. So each
pull narrows an interval around each gap. We keep such intervals for a grid of algorithms, and
weigh the algorithms by how well they foresaw the pulls. It is a rough filter, not exact inference.
"""

import math

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.compiling import compiler

# The algorithms that are considered: twelve UCB agents, then four epsilon-greedy ones.
BETA = np.r_[np.linspace(0.1, 0.75, 12), np.zeros(4)]
EPSILON = np.r_[np.full(12, 0.005), 0.08, 0.18, 0.32, 0.48]

_BLUR = 0.006  # How far noise and the coarse grid may move a lead.
_SURPRISE = 0.004  # The least chance of any choice, so that a wrong interval can recover.


class Belief:
    """For each episode and arm, averaged over the algorithms by their `weights`:

    - `chances`, that the agent would choose the arm next;
    - `margin`, by how much the arm is ahead of the target in the agent's eyes;
    - `gap`, by how much its base reward is above the target's, and `doubt`, that interval's width.
    """

    def __init__(self, game: IncentiveGame, n_episodes: int) -> None:
        self.target, self.t = game.target, 1
        self.weights = np.full((n_episodes, len(BETA)), 1 / len(BETA))
        self._state = np.zeros((n_episodes, 4, game.n_arms, len(BETA)))
        rivals = np.arange(game.n_arms) != game.target
        self._state[:, 0, rivals], self._state[:, 1, rivals] = -0.6, 1
        self._means = np.zeros((4, n_episodes, game.n_arms))
        self.chances, self.margin, self.gap, self.doubt = self._means

    def observe(self, arms: Ints, telling: Ints, shifts: Floats, widths: Floats) -> None:
        """Take in a step's pulls. They are `telling` if every arm had been tried before.

        `shifts` is what payments have now added to each arm's mean, and `widths` is one over the
        root of its count.
        """
        self.t += 1
        bonuses = math.sqrt(math.log(self.t)) * widths
        _update(self._state, self.weights, self._means, arms, telling, shifts, bonuses, self.target)


@compiler(error_model="numpy")
def _update(
    state: Floats,
    weights: Floats,
    means: Floats,
    arms: Ints,
    telling: Ints,
    shifts: Floats,
    bonuses: Floats,
    target: int,
) -> None:
    for e in range(len(arms)):
        low, high, lead, chances = state[e, 0], state[e, 1], state[e, 2], state[e, 3]
        if telling[e]:
            _narrow(low, high, lead, chances, weights[e], arms[e], target)
        _foresee(low, high, lead, chances, shifts[e], bonuses[e], target)
        for a in range(len(low)):
            chance = gap = doubt = mean_lead = 0.0
            for h in range(len(BETA)):
                chance += weights[e, h] * chances[a, h]
                gap += weights[e, h] * (high[a, h] + low[a, h]) / 2
                doubt += weights[e, h] * (high[a, h] - low[a, h])
                mean_lead += weights[e, h] * lead[a, h]
            means[0, e, a], means[1, e, a] = chance, gap - mean_lead
            means[2, e, a], means[3, e, a] = gap, doubt


@compiler(error_model="numpy")
def _narrow(
    low: Floats, high: Floats, lead: Floats, chances: Floats, weights: Floats, arm: int, target: int
) -> None:
    """A deliberate pull beat every other arm. Move the bounds as far as it seems deliberate."""
    for h in range(len(BETA)):
        deliberate = (1 - EPSILON[h]) * (chances[arm, h] + _SURPRISE)
        likelihood = deliberate + EPSILON[h] / len(low)
        weights[h] *= likelihood
        trust, floor, ceiling = deliberate / likelihood, 0.0, 0.0
        if arm != target:
            floor = low[arm, h]
            for a in range(len(low)):
                floor = max(floor, lead[arm, h] + low[a, h] - lead[a, h])
            ceiling = max(high[arm, h], floor)
            low[arm, h] += trust * (floor - low[arm, h])
            high[arm, h] += trust * (ceiling - high[arm, h])
        for a in range(len(low)):
            if a != arm and a != target:
                high[a, h] -= trust * max(high[a, h] - lead[a, h] - ceiling + lead[arm, h], 0)
                low[a, h] = min(low[a, h], high[a, h])
    weights /= weights.sum()
    weights += 1e-6


@compiler(error_model="numpy")
def _foresee(
    low: Floats,
    high: Floats,
    lead: Floats,
    chances: Floats,
    shifts: Floats,
    bonuses: Floats,
    target: int,
) -> None:
    """Each algorithm's leads, and its chances of choosing each arm if the gaps are uniform."""
    for h in range(len(BETA)):
        stays, total = 1.0, 1e-9
        for a in range(len(low)):
            lead[a, h] = shifts[target] - shifts[a] + BETA[h] * (bonuses[target] - bonuses[a])
            ahead = (high[a, h] + _BLUR - lead[a, h]) / (high[a, h] - low[a, h] + 2 * _BLUR)
            chances[a, h] = ahead = min(max(ahead, 0), 1) * (a != target)
            stays, total = stays * (1 - ahead), total + ahead
        share = (1 - stays) / total
        for a in range(len(low)):
            chances[a, h] *= share
        chances[target, h] = stays
