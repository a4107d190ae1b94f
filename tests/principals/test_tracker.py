from dataclasses import replace

import numpy as np
import pytest
import torch

from teachlib.agents import UCB, EpsilonGreedy, Mixture
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.books import Books
from teachlib.principals.rules import Reactive
from teachlib.principals.tracker import Tracker
from teachlib.principals.tracker.belief import Belief
from teachlib.principals.tracker.plan import plan
from teachlib.principals.tracker.summary import Summary
from teachlib.principals.tracker.training import N_PRIVILEGED, after_a_shot
from teachlib.runs.scoring import Exam
from teachlib.runs.tracker import TRACKER_PPO, TrackerRun

GAME = IncentiveGame()
AGENTS = GAME.population(40, split="validation")


def summary_after(played):
    summary = Summary(GAME, len(played.arms))
    for arms, levels in zip(played.arms.T, played.levels.T, strict=True):
        summary.observe(arms, levels)
    return summary


@pytest.mark.parametrize("beta", [0.27, 0.67])
def test_the_belief_finds_beta_and_the_strongest_rivals_gap(beta):
    belief = summary_after(GAME.play(UCB(beta), Reactive(), AGENTS)).belief
    gaps = AGENTS.base_rewards.max(axis=1) - AGENTS.base_rewards[:, GAME.target]
    believed = belief.gap[np.arange(len(AGENTS)), AGENTS.base_rewards.argmax(axis=1)]
    assert np.median(after_a_shot(GAME, UCB(beta), AGENTS).beta) == pytest.approx(beta, abs=0.01)
    assert np.median(np.abs(believed - gaps)) < 0.06


def test_the_belief_recognises_epsilon_greedy():
    belief = summary_after(GAME.play(EpsilonGreedy(0.3), Reactive(), AGENTS)).belief
    assert belief.ucb.mean() < 0.05
    assert belief.epsilon.mean() == pytest.approx(0.3, abs=0.04)


def test_the_summary_keeps_the_books_of_payments():
    summary = Summary(IncentiveGame(n_arms=3, target=1), 1)
    for arm, level in [(0, 1), (1, 0.5), (0, 0), (1, 1), (0, 0.5)]:
        summary.observe(np.array([arm]), np.array([level]))
    np.testing.assert_allclose(summary.books.shifts, [[-0.5, 0.75, 0]])
    assert summary.books.counts.tolist() == [[3, 2, 0]]


def test_the_policy_in_training_is_the_principal_in_play_and_sees_no_secret():
    game = IncentiveGame(horizon=30, ties="random")  # In play it assumes no order of first tries.
    run = TrackerRun(exam=Exam(game=game), informed=0, abroad=0)
    mdp, networks, dice = run.start()
    dice, levels = dice.spawn(20), []
    features = mdp.reset(dice)
    for _ in range(mdp.horizon):
        features[:, -N_PRIVILEGED:] = np.nan
        actions = networks.actor(torch.tensor(features)[None])[0].argmax(dim=1).numpy()
        features, _ = mdp.step(actions)
        levels.append(mdp.groups[0][1].last_level)
    tracker = Tracker(networks.policy.weights.detach().numpy(), run.hidden, cautious=False)
    played = mdp.game.play(Mixture(), tracker, mdp.game.draw(dice))
    assert len(np.unique(levels)) > 1
    np.testing.assert_array_equal(played.levels.T, levels)


def test_it_learns_to_win_over_a_greedy_agent():
    game, greedy = IncentiveGame(horizon=20, n_arms=2, target=1), {"greedy": EpsilonGreedy(0)}
    ppo = replace(TRACKER_PPO, updates=25, agents_per_update=64, minibatches=4)
    run = TrackerRun(0, ppo, Mixture((0, 0), (0, 0)), exam=Exam(greedy, game, 50), abroad=0)
    arrays = run.compute().arrays
    assert (arrays["hits"] - arrays["cost"]).mean() > 16  # Never paying scores 1; at best, 18.4.


@pytest.mark.parametrize(
    ("agent", "error"), [(UCB(0.42), 0.01), (EpsilonGreedy(0.2), 0.09)], ids=repr
)
def test_a_shot_reveals_the_gaps_of_the_arms_that_beat_the_target(agent, error):
    gaps = AGENTS.base_rewards - AGENTS.base_rewards[:, [GAME.target]]
    before, after = Belief(GAME, len(AGENTS)), after_a_shot(GAME, agent, AGENTS)
    assert np.median(np.abs(before.gap - gaps)[gaps > 0]) > 0.12
    assert np.median(np.abs(after.gap - gaps)[gaps > 0]) < error
    assert after.books.t == 1


@pytest.mark.parametrize(("penalty", "pulls", "lifts"), [(1, 1, False), (0, 0, True)])
def test_the_plan_lowers_a_rival_if_it_can_and_else_lifts_the_target(penalty, pulls, lifts):
    # One paid pull brings a mean of two pulls down by 0.5, which is the gap.
    books = Books(IncentiveGame(n_arms=2, target=1, penalty=penalty), 1)
    for arm in (0, 1):
        books.observe(np.array([arm]), np.zeros(1))
    ahead = plan(books, np.array([[0.5, 0]]), np.zeros(1), np.zeros(1))
    assert ahead.pulls[0, 0] == pytest.approx(pulls)
    assert (ahead.on_target[0] > 80) == lifts
