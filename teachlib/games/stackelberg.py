"""MERMAIDE's single-round game: the principal moves first, and the agent responds at its best."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr
from scipy.stats import truncnorm

from teachlib.agents.best_response import cooperates
from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.limits import Checked, Range


@dataclass(frozen=True)
class StackelbergGame(Checked):
    """An agent's type is uniform on (0, 1). The principal sees it through Gaussian `noise`, drawn
    afresh in each round, and earns 1 if the agent cooperates, less `cost` if it intervened.
    """

    noise: Annotated[float, Range(0, 10)] = 0.0
    cost: Annotated[float, Range(0.01, 0.99)] = 0.75

    def observe(self, types: Floats, dice: Dice, rounds: int) -> Floats:
        """All that the principal sees, `(agents, rounds)`."""
        return types[:, None] + self.noise * dice.normal(rounds)

    def payoff(self, types: Floats, interventions: Array) -> Floats:
        return cooperates(types, interventions) - self.cost * interventions

    def expected_payoff(self, types: Floats, chances: Floats) -> Floats:
        """The payoff of a principal that intervenes with these chances."""
        paying, waiting = (self.payoff(types, np.array(move)) for move in (1, 0))
        return chances * paying + (1 - chances) * waiting

    def threshold(self) -> float:
        """The equilibrium intervenes below this observation, where P(type < 1/2) equals `cost`."""
        reach = 5 * self.noise + 20 * self.noise**2
        if reach <= 1e-9:
            return 0.5

        def excess(seen: float) -> float:
            bounds = (0 - seen) / self.noise, (1 - seen) / self.noise
            return float(truncnorm.cdf(0.5, *bounds, loc=seen, scale=self.noise)) - self.cost

        return float(brentq(excess, 0.5 - reach, 0.5 + reach))

    def equilibrium(self, types: Floats) -> Floats:
        """The chance that the equilibrium intervenes with an agent of each type."""
        margins = self.threshold() - types
        return ndtr(margins / self.noise) if self.noise else (margins > 0).astype(float)
