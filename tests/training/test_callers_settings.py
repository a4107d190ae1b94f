"""Learning under the caller's PyTorch mode, and shots in a game of another length."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from teachlib import UCB, IncentiveGame, Reactive, Recipe, TeachingGame, WorldModel
from teachlib.games.stackelberg import StackelbergGame
from teachlib.limits import SettingError
from teachlib.principals.recurrent import METHODS
from teachlib.runs.mermaide import MermaideRun
from teachlib.runs.rl2rl import TeachingRun
from teachlib.runs.stackelberg import StackelbergRun
from teachlib.training.mermaide import Adapting
from teachlib.training.ppo import PPO
from teachlib.training.recurrent import Learner
from teachlib.training.sac import SAC
from teachlib.training.stackelberg import Pretraining

GAME, TEACHING = IncentiveGame(horizon=12, n_arms=3, target=1), TeachingGame(horizon=12)
AGENT, METHOD, RECIPE = UCB(0.3), METHODS["MERMAIDE"], Recipe(updates=2, size=8, inner_rate=0.1)
MODES = pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])


def adapting(size=8):
    learner = Learner.new(GAME, METHOD, Recipe(size=size), 0)
    networks = learner.policy, learner.world_model
    return Adapting(METHOD, *networks, baseline=learner.baseline, rate=0.1)


def levels(principal, game=GAME, shots=2):
    return game.play(AGENT, principal, game.population(20), shots).levels


@MODES
@pytest.mark.parametrize("size", [8, 7], ids=["compiled", "plain"])
def test_a_shot_is_the_same_in_any_mode(mode, size):
    made_outside = adapting(size)
    expected = levels(made_outside)
    assert (expected != levels(made_outside, shots=0)).any()
    with mode():
        made_inside = adapting(size)
        found = [levels(made_outside), levels(made_inside)]
        assert not torch.is_grad_enabled()
    np.testing.assert_equal([*found, levels(made_inside)], [expected] * 3)


@MODES
@pytest.mark.parametrize("size", [8, 7], ids=["compiled", "plain"])
def test_a_world_model_fits_the_same_in_any_mode(mode, size):
    played = GAME.play(AGENT, Reactive(), GAME.population(8))
    with mode():
        found = WorldModel(GAME, size=size).fit(played, 3)
    np.testing.assert_equal(found, WorldModel(GAME, size=size).fit(played, 3))


@MODES
@pytest.mark.parametrize(
    "run",
    [
        MermaideRun("MERMAIDE", AGENT, 0, RECIPE, GAME, 4, {"own": AGENT}, 4),
        StackelbergRun("MAML", StackelbergGame(), 0, Pretraining(2), 4, (1.0,), (0, 1), 4, 4),
        TeachingRun(TEACHING, PPO(2), count=2, test_agents=2),
        TeachingRun(TEACHING, SAC(6), count=2, test_agents=2),
    ],
    ids=["MERMAIDE", "Stackelberg", "PPO", "SAC"],
)
def test_each_method_trains_and_is_tested_the_same_in_any_mode(mode, run):
    with mode():
        found = run.compute()
    expected = run.compute()
    np.testing.assert_equal([found.arrays, found.weights], [expected.arrays, expected.weights])


@pytest.mark.parametrize("horizon", [1, 20])
def test_a_shot_at_another_horizon_is_refused_by_name(horizon):
    game, refusal = replace(GAME, horizon=horizon), f"horizon=12.*shot.*horizon={horizon}"
    with pytest.raises(SettingError, match=refusal):
        levels(adapting(), game)


def test_another_horizon_will_do_without_a_shot_or_without_a_baseline():
    game = replace(GAME, horizon=20)
    assert levels(adapting(), game, shots=0).shape == (20, 20)
    assert levels(replace(adapting(), baseline=None), game).shape == (20, 20)
