import numpy as np
import pytest

from teachlib import IncentiveGame, WorldModel
from teachlib.agents.controls import Wanderer
from teachlib.principals.recurrent import METHODS, RecurrentPrincipal
from teachlib.principals.rules import S1, NoIntervention
from teachlib.runs import SHIPPED
from teachlib.runs.mermaide import principal_of, world_model_of
from teachlib.training.recurrent import Learner, Recipe
from tests.controls import model_control

GAME = IncentiveGame(horizon=20, n_arms=6, target=5, noise=0)


def episodes(split):
    return GAME.play(Wanderer(5), S1(period=3), GAME.population(100, split=split))


def test_it_learns_a_rule_that_needs_memory_and_is_asked_for_the_next_pull():
    model, unseen = WorldModel(GAME, size=32, layers=1), episodes("test")
    assert model.accuracy(unseen).mean() < 0.4
    model.fit(episodes("train"), updates=250, rate=0.02)
    assert model.accuracy(unseen).mean() > 0.85  # The first two pulls are random.
    guesses = model.next_pull(unseen.arms[:, :9], unseen.levels[:, :9])
    assert (guesses == unseen.arms[:, 9]).mean() > 0.9
    assert model.next_pull(list(unseen.arms[0, :9]), list(unseen.levels[0, :9])) == guesses[0]


def test_it_guesses_as_it_does_inside_a_principal():
    learner = Learner.new(GAME, METHODS["MERMAIDE"], Recipe(size=8), 0)
    principal = RecurrentPrincipal(METHODS["MERMAIDE"], learner.policy, learner.world_model)
    played = GAME.play(Wanderer(5), principal, GAME.population(9))
    chances = WorldModel(GAME, learner.world_model).chances(played.arms, played.levels)
    np.testing.assert_array_equal(chances[:, :-1].argmax(axis=-1).T, principal.guesses)


@pytest.mark.parametrize(
    ("arms", "levels", "cause"),
    [([6], [0], "arms must"), ([1], [0.7], "levels"), ([1], [], "steps")],
)
def test_a_history_from_another_game_is_refused(arms, levels, cause):
    with pytest.raises(ValueError, match=cause):
        WorldModel(GAME, size=4).next_pull(arms, levels)


@pytest.mark.parametrize("setting", ["size", "layers"])
def test_a_model_of_nothing_is_refused(setting):
    with pytest.raises(ValueError, match=setting):
        WorldModel(GAME, **{setting: 0})


def test_an_infinite_rate_is_refused():
    played = GAME.play(Wanderer(5), NoIntervention(), GAME.population(2))
    with pytest.raises(ValueError, match="rate"):
        WorldModel(GAME, size=4).fit(played, rate=np.inf)


def test_a_runs_model_foresees_as_it_did_in_the_test():
    model_free, record = (SHIPPED.load(model_control(m, 11)) for m in ("MF-RL", "WM-RL"))
    played = record.run.game.play(Wanderer(), principal_of(record), record.run.population())
    accuracy = world_model_of(record).accuracy(played).mean()
    assert accuracy == pytest.approx(record["world_accuracy/own"].mean(), abs=0.02)
    with pytest.raises(ValueError, match="MF-RL has no world model"):
        world_model_of(model_free)
