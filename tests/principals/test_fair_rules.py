"""Threshold and Signposts, the tuned rules against which RL2RL is judged."""

import numpy as np
import pytest

from teachlib.dice import Dice
from teachlib.games.grid import GridLives, GridWorld
from teachlib.games.teaching import Environments, TeachingGame, TeachingState
from teachlib.principals.baselines import ALIGNMENTS, BASELINES
from teachlib.principals.signposts import Signposts, tuned_signposts
from teachlib.principals.threshold import Threshold, tuned_threshold
from teachlib.principals.tuning import best_settings


def test_threshold_by_hand():
    game, rule = TeachingGame(horizon=5, n_arms=2, noise=0), Threshold(theta=0.7, rest=0.2)
    bandit = Environments(np.array([[0.1, 0.3]]), np.array([1]), Dice.seeded(0, 1))
    state, played = TeachingState(game, bandit), []
    rule.reset(game, bandit.dice)
    for _ in range(game.horizon):
        move = rule.act(state.view())
        played.append((state.arm.item(), move.item()))
        state.step(move)
    # The target's mean would be 0.3, then 0.8, 0.63 and 0.8.
    assert played == [(0, -1), (1, 1), (1, 0), (1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("rule", "same"),
    [
        (Threshold(-100, rest=0), "Baseline1"),
        (Threshold(100, rest=0), "Baseline2"),
        (Threshold(rest=1), "No adjustment"),
    ],
)
def test_thresholds_extremes_are_the_baselines(rule, same):
    game = TeachingGame()
    ours, theirs = (game.play(each, game.environments(20), 2) for each in (rule, BASELINES[same]))
    np.testing.assert_equal(ours.at(1), theirs.at(1))


def test_threshold_agrees_with_an_independent_simulator_on_table_1():
    means = [
        game.play(Threshold(theta, rest=0.1), game.environments(100), 20).at(alpha).mean()
        for alpha, theta in {1: 0.4, 0.5: 0.7, 0.1: 1.4}.items()
        for game in (TeachingGame(target_mean=mean) for mean in ALIGNMENTS.values())
    ]
    assert np.mean(means) == pytest.approx(61.5, abs=0.5)


def test_knowing_the_target_matters_only_when_y_is_noisy():
    def worth(noise):
        game = TeachingGame(system_noise=noise)
        told, untold = (game.play(Threshold(oracle=o), game.environments(300)) for o in (1, 0))
        return (told.at(1) - untold.at(1)).mean()

    assert worth(0) == 0
    assert worth(1) > 10


def test_threshold_is_tuned_on_validation_bandits_alone(monkeypatch):
    splits, environments = [], TeachingGame.environments

    def noting(game, n, seed=0, split="test"):
        splits.append(split)
        return environments(game, 200, seed, split)

    monkeypatch.setattr(TeachingGame, "environments", noting)
    dear, cheap = (tuned_threshold(TeachingGame(alpha)) for alpha in (1, 0.1))
    assert set(splits) == {"validation"}
    assert dear.theta < cheap.theta


def test_tuning_goes_round_again_when_settings_interact():
    choices = {"x": (0, 1, 2, 3), "y": (0, 1, 2, 3)}
    assert best_settings(lambda x, y: min(x, y + 1) + min(y, x) - x / 9, choices)["y"] == 3


def test_signposts_lead_round_the_agents_goal():
    game = GridWorld(3, start=(0, 0), agent_goal=(0, 1), system_goal=(0, 2))
    state = GridLives(game, Dice.seeded(0, 4))
    state.action = np.arange(4)  # Up, right, down and left.
    assert Signposts(game, theta=1)(state).tolist() == [-1, -1, 1, -1]
    assert Signposts(game, theta=-1)(state).tolist() == [-1, -1, 0, -1]
    assert not Signposts(game, rest=1)(state).any()


def test_tuned_signposts_teach_the_way_unless_it_costs_too_much():
    game = GridWorld()
    _, journeys = game.play(tuned_signposts(game, 20), Dice.seeded(0, 50))
    assert journeys.late().share_at_system_goal().mean() > 0.8
    assert tuned_signposts(GridWorld(alpha=50, horizon=40), 20).rest == 1


@pytest.mark.parametrize("setting", [{"theta": np.nan}, {"rest": 2}])
def test_a_bad_setting_is_named(setting):
    for make in (Threshold, lambda **given: Signposts(GridWorld(), **given)):
        with pytest.raises(ValueError, match=next(iter(setting))):
            make(**setting)
