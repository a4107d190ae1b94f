"""The Tracker, our own principal for MERMAIDE's game: a small network on a belief about the agent.

It sees what MERMAIDE sees, the arms pulled and its own levels. It spends a shot on finding out
about the agent, and starts the next episode from that belief.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import torch

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.incentive import Episodes, IncentiveGame, View
from teachlib.principals.stacked import StackedMLP
from teachlib.principals.tracker.belief import Belief
from teachlib.principals.tracker.caution import Caution
from teachlib.principals.tracker.summary import Summary


def probe(belief: Belief) -> Floats:
    """How to play a shot: pay the top level only when a rival is almost surely ahead.

    That pushes one rival after another down to the target, and each crossing shows a gap.
    """
    behind = belief.chances[:, belief.game.target] < 0.15
    return belief.game.levels[-1] * (behind & (belief.books.due < 0))


@dataclass
class Tracker:
    """Pays the level that its network rates highest, or the game's nearest to that.

    Args:
        believes: Whether it keeps a belief about the agent. It must be as in its training.
        levels: Those of the game that it was trained in.
        probes: Whether it explores in a shot, or plays it like any other episode.
        cautious: Whether it stops paying once its score falls too far behind that of not paying.
        trained_in: The game that the weights come from, for the leaderboard to show.
    """

    weights: Floats = field(repr=False)
    hidden: tuple[int, ...]
    believes: bool = True
    levels: tuple[float, ...] = IncentiveGame.levels
    probes: bool = True
    cautious: bool = True
    trained_in: IncentiveGame | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.carried: Belief | None = None

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        game = replace(game, ties="random")  # Any agent may try its arms in an order of its own.
        self.summary = Summary(game, len(dice), self.believes, self.carried)
        self.caution = Caution(game, len(dice), self.levels[-1])
        self.carried = None
        distances = np.abs(np.subtract.outer(self.levels, game.levels))
        self.payments = np.take(game.levels, distances.argmin(axis=1))
        if any(game.levels) and not self.payments.any():  # Even its top level rounds to nothing.
            self.payments[-1] = game.levels[1]
        sizes = *self.hidden, len(self.levels)
        later = sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes))
        self.n_inputs = (np.size(self.weights) - later) // sizes[0] - 1
        self.network = StackedMLP((self.n_inputs, *sizes), dice[:1]).requires_grad_(False)
        self.network.weights.copy_(torch.tensor(self.weights))

    def act(self, view: View) -> Floats:
        summary = self.summary
        if view.t > 1:
            summary.observe(view.last_arm, view.last_level)
        if view.is_shot and self.probes and summary.belief:
            return probe(summary.belief)
        ahead = summary.plan_ahead()
        logits = self.network(torch.from_numpy(summary.features(ahead)[None, :, : self.n_inputs]))
        levels = self.payments[logits[0].numpy().argmax(axis=1)]
        if self.cautious and summary.belief and ahead:
            return self.caution.limit(levels, summary.belief, ahead)
        return levels

    def after_shot(self, played: Episodes) -> None:
        if belief := self.summary.belief:
            belief.observe(played.arms[:, -1].astype(int), played.levels[:, -1])
            belief.restart()
        self.carried = belief
