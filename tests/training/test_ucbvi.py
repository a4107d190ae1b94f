from dataclasses import replace

import numpy as np
import pytest

from teachlib import Runner
from teachlib.agents.bandits import UCB
from teachlib.dice import Dice
from teachlib.games.teaching import Environments, TeachingGame
from teachlib.games.teaching_exact import ExactTeaching
from teachlib.runs.regret import SMALL_GAME, UcbviRun
from teachlib.store.replay import rescored_share
from teachlib.training.ucbvi import UCBVI


def three_steps(first_arms_mean):
    """The agent tries arm 0, then the target, which never pays, then the better, or 0 on a tie."""
    game = TeachingGame(alpha=0.25, horizon=3, n_arms=2, noise="coin", agent=UCB(0.1))
    bandit = Environments(np.array([[first_arms_mean, 0]]), np.array([1]), Dice.seeded(0, 1))
    return ExactTeaching(game, bandit)


@pytest.mark.parametrize("mean", [0, 0.5, 1])
def test_it_finds_the_teaching_that_is_best_by_hand(mean):
    # The third pull is won by one adjustment if arm 0 paid 0, and by two if it paid 1.
    exact = three_steps(mean)
    learner = UCBVI(exact, bonus=0.1)
    assert exact.values(learner.plan()) == pytest.approx(1)  # It begins by adjusting nothing.
    for _ in range(100):
        learner.teach(learner.plan(), 10)
    assert exact.values(learner.plan()) == pytest.approx(2 - 0.25 * (1 + mean))


def test_it_plans_from_its_counts_alone():
    learner = UCBVI(ExactTeaching(SMALL_GAME, SMALL_GAME.environments(2)), bonus=0.3)
    for _ in range(30):
        learner.teach(learner.plan(), 5)
    policy = learner.plan()
    learner.exact.environments = None
    np.testing.assert_equal(learner.plan(), policy)
    assert [seen.sum() for seen in learner.seen] == [2 * 150] * SMALL_GAME.horizon


def test_its_regret_grows_more_slowly_than_the_agents_and_is_stored(tmp_path):
    run = UcbviRun(replace(SMALL_GAME, horizon=5), n_agents=10_000, count=5)
    runner = Runner(tmp_path, n_jobs=1, progress=False)
    runner.obtain([run])
    (record,) = runner.obtain([run])
    assert record.source == "stored"
    assert (np.diff(record["regret"]) > -1e-9).all()
    early, late = np.interp([1_000, 10_000], record["agents"], record["regret"].mean(axis=0))
    assert 0.2 < np.log10(late / early) < 0.7
    assert rescored_share(record) == 1
    assert rescored_share(replace(record, run=replace(run, seed=1))) < 0.5
