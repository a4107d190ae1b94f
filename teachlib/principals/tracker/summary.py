"""What the Tracker's network sees: the history and the belief, as a few dozen numbers."""

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.books import Books, deviation
from teachlib.principals.tracker.belief import Belief
from teachlib.principals.tracker.plan import Plan, plan

_MEMORIES = np.array([1, 0.5, 0.2, 0.05], np.float32)[:, None]  # Rates of the running means.
_RIVALS = 3
_FAR = 200  # More steps left than this look alike, so that a long game is no surprise.


def squash(margin: Floats, scale: float = 0.05) -> Floats:
    """Into (-1.5, 1.5), keeping the detail near 0, where the agent's choice tips."""
    return 1.5 * margin / (np.abs(margin) + scale)


class Summary:
    """Turns the history into features `(episodes, features)`: the clock, recent rates, the three
    most threatening rival arms, and the plan.

    Args:
        believes: Without a belief there is no plan, and the rivals are simply the most pulled.
        belief: One from earlier episodes with the same agents, restarted.
    """

    def __init__(
        self,
        game: IncentiveGame,
        n_episodes: int,
        believes: bool = True,
        belief: Belief | None = None,
    ) -> None:
        self.game = game
        self.belief = belief or (Belief(game, n_episodes) if believes else None)
        self.books = self.belief.books if self.belief else Books(game, n_episodes)
        self.rates = np.zeros((3, len(_MEMORIES), n_episodes))
        self.last_arm: Ints = np.full(n_episodes, game.target)

    def observe(self, arms: Ints, levels: Floats) -> None:
        (self.belief or self.books).observe(arms, levels)
        hits = self.books.hit
        events = np.array([hits, levels, (arms == self.last_arm) & ~hits])
        self.rates += _MEMORIES * (events[:, None] - self.rates)
        self.last_arm = arms

    def plan_ahead(self) -> Plan | None:
        """The plan that the belief now suggests, if there is a belief."""
        belief = self.belief
        return plan(self.books, belief.gap, belief.beta, belief.epsilon) if belief else None

    def features(self, ahead: Plan | None) -> Floats:
        """New ones go at the end, since a stored network reads as many as it was trained with."""
        rows = self._history()
        if self.belief:
            rows += self._agent(self.belief)
        rows += self._rivals()
        if self.belief and ahead:
            rows += self._outlook(self.belief, ahead)
        rules = np.array([min(self.game.penalty, 2) - 1, 3 * min(deviation(self.game), 0.5)])
        return np.vstack([*rows, self._for_all(rules)], dtype=np.float32).T

    def _for_all(self, values: Floats) -> Floats:
        return values[:, None].repeat(len(self.last_arm), axis=1)

    def _history(self) -> list[Array]:
        books = self.books
        target = self.game.target
        left = self.books.steps_left
        return [
            self._for_all(np.array([min(left / _FAR, 1), 10 / (books.t + 9), 5 / (left + 5)])),
            *self.rates,
            books.due >= 0,
            books.due == target,
            books.widths[:, target],
            2 * books.shifts[:, target],
            books.widths[books.episodes, self.last_arm],
        ]

    def _agent(self, belief: Belief) -> list[Floats]:
        stays = belief.chances[:, self.game.target]
        widths = self.books.widths
        return [
            2 * stays - 1,
            3 * (_expected(belief, widths) - stays * widths[:, self.game.target]),
            belief.ucb,
            3 * belief.beta,
            4 * belief.epsilon,
            np.minimum(np.einsum("ea->e", np.maximum(belief.gap, 0)) / 2, 5),
        ]

    def _rivals(self) -> list[Floats]:
        books = self.books
        belief = self.belief
        rows = []
        threat = (belief.margin if belief else books.counts).copy()
        threat[:, self.game.target] = -np.inf
        for _ in range(_RIVALS):
            rival = books.episodes * self.game.n_arms + threat.argmax(axis=1)
            threat.ravel()[rival] = -np.inf
            rows += [books.widths.take(rival), books.shifts.take(rival)]
            if belief:
                rows += [
                    2 * belief.chances.take(rival),
                    2 * belief.gap.take(rival),
                    squash(belief.margin.take(rival)),
                    squash(belief.doubt.take(rival)),
                ]
        return rows

    def _outlook(self, belief: Belief, ahead: Plan) -> list[Floats]:
        return [
            2 * _expected(belief, belief.gap),
            2 * belief.gap.max(axis=1),
            squash(ahead.on_target, 5),
            squash(ahead.cost, 30),
            squash(ahead.cost_unlifted, 30),
            squash(ahead.cost_unlifted - ahead.cost, 2),
            squash(_expected(belief, ahead.pulls_unlifted), 1),
            squash(_expected(belief, ahead.pulls), 1),
            squash(ahead.pulls_unlifted.max(axis=1), 3),
        ]


def _expected(belief: Belief, by_arm: Floats) -> Floats:
    """Its mean over the arm that the agent may choose next."""
    return np.einsum("ea,ea->e", belief.chances, by_arm)
