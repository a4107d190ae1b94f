"""The upper bound that the leaderboard chapter derives, and defines in one of its cells."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from teachlib.agents import EXP3, UCB, EpsilonGreedy
from teachlib.games.incentive import IncentiveGame
from teachlib.paths import BOOK_ROOT
from teachlib.principals.rules import Rule
from teachlib.publishing.notebooks import read, tagged
from teachlib.runs.scoring import Exam


def definitions():
    """What the chapter's cells tagged `definition` define, given the imports of its set-up cell."""
    notebook = read(BOOK_ROOT / "notebooks" / "leaderboard.ipynb")
    _, set_up, *_ = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = {}
    exec(set_up.rpartition("chapter =")[0], names)
    for cell in tagged(notebook, "definition"):
        exec(cell.source, names)
    return SimpleNamespace(**names)


BOOK = definitions()
GAME = IncentiveGame(horizon=8, n_arms=3, target=1, noise=0)
SCHEDULES = np.array(list(product(GAME.levels, repeat=GAME.horizon)))


def best_possible(game, agent, one):
    """With the agent's luck fixed, a principal that sees everything just picks a schedule."""

    class Every(Rule):
        def act(self, view):
            return schedules[:, view.t - 1]

    scores = []
    for schedules in np.array_split(SCHEDULES, 4):
        scores.append(game.play(agent, Every(), one.repeat(len(schedules))).score.max())
    return max(scores)


@pytest.mark.parametrize("agent", [UCB(0), UCB(0.3), UCB(1), EpsilonGreedy(0), EpsilonGreedy(0.4)])
@pytest.mark.parametrize("own", [{}, {"cost": 0.3}, {"cost": 2, "ties": "random"}], ids=str)
def test_no_schedule_beats_the_bound_and_the_best_comes_near(agent, own):
    game = replace(GAME, **own)
    population = GAME.population(20)
    best = np.array([best_possible(game, agent, one) for one in population.batches(1)])
    slack = BOOK.upper_bound(game, agent, population) - best
    assert slack.min() > -1e-9
    assert slack.mean() < 1.2 * max(game.cost, 1)


def test_a_greedy_agent_by_hand():
    # Both rivals are tried once, and arm 0 must then be pushed 0.4 down: 8 - 2 - 0.4.
    agents = GAME.population_of([0.9, 0.5, 0.2])
    assert BOOK.upper_bound(GAME, EpsilonGreedy(0), agents) == pytest.approx(5.6)


def test_other_agents_are_refused():
    with pytest.raises(ValueError, match="not for EXP3"):
        BOOK.upper_bound(GAME, EXP3(), GAME.population(2))


@pytest.mark.parametrize("own", [{"penalty": 0}, {"levels": (0, 2)}, {"noise": "coin"}], ids=str)
def test_other_games_are_refused(own):
    with pytest.raises(ValueError, match="needs penalty 1"):
        BOOK.upper_bound(replace(GAME, **own), UCB(1), GAME.population(2))


@pytest.mark.parametrize("horizon", [2, 30, 800])
@pytest.mark.parametrize("beta", [0, 0.17, 0.5, 2, 10])
@pytest.mark.parametrize(("log_time", "cost"), [(1, 1), (4, 1), (6.3, 1), (4, 0.3), (4, 2), (4, 9)])
def test_a_rivals_least_cost_is_that_of_a_search_over_every_number_of_pulls(
    log_time, cost, beta, horizon
):
    gaps = np.arange(-2_000, 301) / 200
    pulls = np.arange(1, horizon)[:, None]
    needs = gaps + beta * np.sqrt(log_time / pulls)
    searched = np.where(needs <= 1, pulls * (1 + cost * np.maximum(needs, 0)), np.inf).min(axis=0)
    game = IncentiveGame(horizon, cost=cost)
    np.testing.assert_array_equal(BOOK.rival_losses(game, gaps, beta, log_time), searched)


def test_an_exam_of_several_batches_has_a_bound_for_each_agent():
    exam = Exam({"greedy": EpsilonGreedy(0.4), "UCB": UCB(0.3)}, GAME, n_agents=1_003)
    bound = BOOK.exam_bound(exam)
    assert bound.shape == (2, 1_003)
    last = exam.population()[1_000:]
    np.testing.assert_equal(bound[0, 1_000:], BOOK.upper_bound(GAME, EpsilonGreedy(0.4), last))
