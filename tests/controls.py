"""The two small games of the meta-learning chapter, with the settings of its shipped runs."""

from teachlib.agents.controls import Choosy, Wanderer
from teachlib.games.incentive import IncentiveGame
from teachlib.runs.mermaide import MermaideRun
from teachlib.training.recurrent import Recipe


def shot_control(method, seed):
    """A game in which only the shot can reveal what the agent needs."""
    game = IncentiveGame(horizon=12, n_arms=3, target=1, noise=0)
    recipe = Recipe(updates=150, rate=0.003, inner_rate=0.3, size=16)
    return MermaideRun(method, Choosy(), seed, recipe, game, tests={"own": Choosy()})


def model_control(method, seed):
    """A game in which a payment is worth making only if the coming pull is foreseen."""
    game = IncentiveGame(horizon=40, target=9, noise=0, levels=(0, 0.25), penalty=4)
    recipe = Recipe(updates=200, rate=0.01, size=32)
    return MermaideRun(method, Wanderer(), seed, recipe, game, tests={"own": Wanderer()})
