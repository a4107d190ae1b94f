"""When the Tracker's network may pay: the rules that limit its losses among strangers.

Left alone, a learner pulls an arm that is not its best at most one time in `n_arms`, on average.
So the books' `balance`, the score so far less `t / n_arms`, bounds the loss against not paying.
"""

import numpy as np

from teachlib.arrays import Floats
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.books import deviation
from teachlib.principals.tracker.belief import Belief
from teachlib.principals.tracker.plan import Plan

ALLOWANCE = 12.0
"""The loss that it risks on any agent."""

CREDIT, MOST_CREDIT = 0.5, 40.0
"""The share of the plan's expected gain that it risks beyond that, and the most."""

RANDOM = 0.75
"""It pauses while the believed share of random pulls is above this."""

DOUBTING_LOSS, SURPRISE, HIGH_BETA = 11.0, 4.0, 0.8
"""Beyond this loss, it also pauses while the belief's surprise or its beta is above these."""

BLIND_ARMS = 10
"""With more arms than this, it cannot afford to pay for the rivals' first tries."""


class Caution:
    """Watches one batch of episodes, for a network whose highest level is `top_level`."""

    def __init__(self, game: IncentiveGame, n_episodes: int, top_level: float) -> None:
        self.game = game
        self.stopped = np.zeros(n_episodes, bool)
        # Elsewhere the plan promises more than the network delivers.
        self.trusts_plan = (
            game.levels[-1] == top_level
            and game.penalty >= 0.5
            and deviation(game) <= 0.5
            and game.n_arms <= min(15, game.horizon / 6)
        )

    def limit(self, levels: Floats, belief: Belief, ahead: Plan) -> Floats:
        """The levels, or 0 where it must not pay.

        A stop is for good, since resuming after each run of luck would pay that luck away.
        """
        game = self.game
        if game.n_arms > BLIND_ARMS:
            levels = levels * np.isin(belief.books.due, (-1, game.target))
        balance = belief.books.balance - game.cost * levels
        credit = self._credit(belief, ahead) if self.trusts_plan else 0
        self.stopped |= balance < -ALLOWANCE - credit
        strange = (belief.surprise > SURPRISE) | (belief.beta > HIGH_BETA)
        doubts = strange & (balance < -DOUBTING_LOSS)
        return levels * ~(self.stopped | doubts | (belief.epsilon > RANDOM))

    def _credit(self, belief: Belief, ahead: Plan) -> Floats:
        game = self.game
        hits = belief.books.steps_left * (1 - belief.epsilon) * (1 - 1 / game.n_arms)
        gain = hits - max(game.cost, 1) * ahead.cost
        if game.budget is not None:
            gain *= ahead.cost / 2 <= game.budget - belief.books.spent
        return np.clip(CREDIT * gain, 0, MOST_CREDIT)
