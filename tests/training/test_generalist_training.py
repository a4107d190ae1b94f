from dataclasses import replace

import numpy as np
import pytest
import torch

from teachlib import UCB, IncentiveGame
from teachlib.agents.generated import Generated
from teachlib.dice import Dice
from teachlib.principals.generalist import Generalist
from teachlib.principals.generalist.network import new_network
from teachlib.principals.rules import NoIntervention, Reactive
from teachlib.runs.generalist import GeneralistRun
from teachlib.training.generalist import Critic, Schooling
from teachlib.training.generalist.practice import another_game

GAME = IncentiveGame(n_arms=4, target=1, horizon=50)


def played(schooling, network):
    return schooling.play(network, Critic(), GAME, Generated(), Dice.seeded(0, 6))[0]


@pytest.mark.parametrize("n_arms", [None, 4])
def test_a_stretch_replays_to_the_chances_that_were_played(n_arms):
    network = new_network(3, n_arms)
    each = played(Schooling(), network)
    outputs, _ = network(each.steps["arms"], each.steps["game"], each.target, each.starts)
    torch.testing.assert_close(outputs.logits.softmax(dim=2), each.steps["chances"])


def test_untold_training_sees_nothing_of_the_agents_inside():
    told, untold = (played(Schooling(told=t), new_network(3, None)).steps for t in (True, False))
    for name in ("truth", "secrets"):
        assert told[name].any()
        assert not untold[name].any()


def test_it_learns_to_beat_not_paying_and_the_reactive_rule():
    game = replace(GAME, horizon=25)
    weights = GeneralistRun(0, Schooling(25, agents=16, minibatch=16), game).compute().weights
    scores = game.play(UCB(0.17), Generalist(weights), game.population(100)).score
    assert scores.mean() > game.play(UCB(0.17), NoIntervention(), game.population(100)).score.mean()
    assert scores.mean() > game.play(UCB(0.17), Reactive(), game.population(100)).score.mean()


def test_practice_keeps_a_readers_table_and_its_arms():
    own = IncentiveGame(base_rewards=np.random.default_rng(0).uniform(-1, 2, (30, 5)), target=2)
    others = [another_game(own, Dice.seeded(seed, 1), any_arms=True) for seed in range(40)]
    assert {(game.n_arms, game.target) for game in others} == {(5, 2)}
    assert "coin" not in {game.noise for game in others}
    assert len({game.horizon for game in others}) > 1


def test_generated_learners_learn_and_keep_their_parts_through_a_shot():
    game, agent = IncentiveGame(), Generated()
    agents = game.population(300)
    late = game.play(agent, NoIntervention(), agents).arms[:, -50:]
    assert np.take_along_axis(agents.base_rewards, late, axis=1).mean() > 0.75

    parts = []
    for dice in (agents.dice, agents.fork("practice", 0).dice):
        agent.reset(10, dice)
        parts.append(np.stack([agent.beta, agent.epsilon, agent.rate]))
    assert (parts[0] == parts[1]).all()
    assert len(np.unique(parts[0], axis=1).T) > 200
