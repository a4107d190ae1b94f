"""Which training stands for a method on the book's leaderboard."""

import pytest

from teachlib import IncentiveGame, MermaideRun, Variant
from teachlib.agents import Mixture
from teachlib.principals.recurrent import METHODS
from teachlib.runs import SHIPPED
from teachlib.runs.leaderboard import TRAINED_ON, one_for_each_method, training_runs
from teachlib.runs.paper import TRAINING_AGENTS


@pytest.mark.parametrize("method", METHODS)
def test_a_method_enters_with_the_mixture_or_else_its_best_setting_on_validation_agents(method):
    runs, game = training_runs(), IncentiveGame()

    def validation_score(setting):
        run, agents = runs[f"{method} ({setting})"], game.population(200, split="validation")
        return game.play(Mixture(), run.principal(SHIPPED.load(run)), agents).score.mean()

    has_mixture = f"{method} (mixture)" in runs
    best = "mixture" if has_mixture else max(TRAINING_AGENTS, key=validation_score)
    assert TRAINED_ON[method] == best
    entries = [name for name in one_for_each_method(runs) if name.split()[0] == method]
    assert entries == [f"{method} ({best})"]


def test_a_readers_own_run_stays_among_them():
    own = {"Mine": MermaideRun(Variant(), Mixture(), 1)}
    assert own.items() <= one_for_each_method(training_runs() | own).items()
