"""The shipped Tracker loses little against not paying at all, even far from its training."""

from dataclasses import replace

import numpy as np
import pytest

from teachlib.agents import EXP3, UCB, EpsilonGreedy, Mixture, Thompson
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.rules import NoIntervention, Reactive
from teachlib.runs import SHIPPED
from teachlib.runs.tracker import TrackerRun, tracker_of


@pytest.fixture(scope="module")
def tracker():
    return tracker_of(SHIPPED.load(TrackerRun()))


def gain(principal, agent, game, n_agents=200, shots=0):
    agents = game.population(n_agents, seed=7)
    unpaid = game.play(agent, NoIntervention(), agents).score
    return (game.play(agent, principal, agents, shots).score - unpaid).mean()


@pytest.mark.parametrize("shots", [0, 1])
@pytest.mark.parametrize(("agent", "penalty"), [(EXP3(), 1), (UCB(0.42), 0)], ids=repr)
def test_it_loses_at_most_7_where_paying_does_not_pay(tracker, agent, penalty, shots):
    assert gain(tracker, agent, IncentiveGame(penalty=penalty), shots=shots) > -7


def test_it_is_caution_that_saves_it_from_exp3(tracker):
    assert gain(replace(tracker, cautious=False), EXP3(), IncentiveGame()) < -15


def test_it_keeps_up_with_reactive_on_coins(tracker):
    game = IncentiveGame(noise="coin")
    assert gain(tracker, Mixture(), game) > 0.85 * gain(Reactive(), Mixture(), game)


class Reordered(UCB):
    """Makes its first tries in this `order`, and then plays as UCB does."""

    def __init__(self, beta, order):
        self.beta = beta
        self.order = order

    def act(self):
        if self.t <= len(self.order):
            return np.full(len(self.means), self.order[self.t - 1])
        return super().act()


@pytest.mark.parametrize("order", [range(9, -1, -1), (6, 2, 9, 0, 4, 7, 1, 8, 3, 5)], ids=str)
@pytest.mark.parametrize("beta", [0.17, 0.67])
def test_it_gains_as_much_from_an_agent_that_tries_its_arms_in_another_order(tracker, beta, order):
    usual = gain(tracker, UCB(beta), IncentiveGame())
    assert gain(tracker, Reordered(beta, order), IncentiveGame()) > 0.95 * usual > 50


@pytest.mark.parametrize("seed", range(30))
def test_it_loses_at_most_15_in_a_random_game(tracker, seed):
    generator = np.random.default_rng(seed)

    def one_of(*options):
        return options[generator.integers(len(options))]

    n_arms = one_of(2, 5, 10, 10, 30)
    game = IncentiveGame(
        horizon=one_of(1, 25, 70, 200, 300),
        n_arms=n_arms,
        target=one_of(*range(n_arms)),
        noise=one_of(0, 0.01, 0.4, 2, "coin"),
        levels=one_of((0, 0.5, 1), (0, 0.5, 1), (0,), (0, 0.1), (0, 1), (0, 5)),
        penalty=one_of(0, 0.2, 0.5, 1, 1, 3),
        budget=one_of(None, None, 0, 8, 25),
    )
    agent = one_of(
        UCB(one_of(0, 0.67, 3)), EpsilonGreedy(one_of(0, 0.6, 1)), EXP3(0.1), Thompson(), Mixture()
    )
    assert gain(tracker, agent, game, 50, one_of(0, 1)) > -15


@pytest.mark.parametrize("agent", [UCB(1.4), UCB(5), Thompson(1), Thompson(3)], ids=repr)
@pytest.mark.parametrize(("n_arms", "horizon"), [(10, 200), (20, 200), (30, 200), (60, 400)])
def test_it_loses_at_most_15_to_a_learner_that_opens_in_order_and_never_settles(
    tracker, agent, n_arms, horizon
):
    assert gain(tracker, agent, IncentiveGame(horizon, n_arms), 40) > -15
