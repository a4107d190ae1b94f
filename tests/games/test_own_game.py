"""A reader's table, cost and ties, and that they reach all that plays the game."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from teachlib import UCB, EpsilonGreedy, Exam, IncentiveGame, Recipe, Runner
from teachlib.agents import Mixture
from teachlib.dice import Dice
from teachlib.games.gym import Incentive
from teachlib.games.incentive import IncentiveState
from teachlib.principals.recurrent import METHODS
from teachlib.principals.rules import RB, RULES, NoIntervention, play_rule
from teachlib.runs.mermaide import MermaideTraining
from teachlib.runs.scoring import ScoreRun
from teachlib.runs.tracker import TrackerRun
from teachlib.training.ppo import PPO

TABLE = np.random.default_rng(0).uniform(size=(50, 4))
SETTINGS = {"horizon": 20, "target": 2, "base_rewards": TABLE}
GAME = IncentiveGame(**SETTINGS)
SMALL_PPO = PPO(2, agents_per_update=8)


def rows(array):
    return set(map(tuple, array))


def rows_in(split, game=GAME):
    return rows(game.population(2_000, split=split).base_rewards)


def through_gymnasium(game):
    env = Incentive(**SETTINGS, cost=game.cost, ties=game.ties)
    env.reset(seed=0)
    steps = [env.step(2) for _ in range(game.horizon)]
    return np.array([[*seen, reward] for seen, reward, *_ in steps])


def weights(run):
    return np.concatenate([w.ravel() for w in run.compute().weights.values()])


def mermaide(method, **more):
    recipe = Recipe(2, size=4)
    return lambda game: weights(MermaideTraining(method, UCB(0.17), 1, recipe, game, 4, **more))


def tracker(game):
    return weights(TrackerRun(1, SMALL_PPO, hidden=(4,), exam=Exam({"UCB": UCB(0.17)}, game, 2)))


def exam(game):
    return Exam({"greedy": EpsilonGreedy(0.3)}, game, 30)


def rule(name):
    def scores(game):
        arrays = ScoreRun(name, exam(game)).compute().arrays
        return arrays["hits"] - arrays["cost"]

    return scores


# Each gives numbers from a game, and has the splits that it may draw from.
USERS = {
    **{method: (mermaide(method), ["train"]) for method in METHODS},
    "fresh agents": (mermaide("MERMAIDE", fresh_agents=True), ["train"]),
    "Tracker": (tracker, ["train", "test"]),
    "Gymnasium": (through_gymnasium, ["train"]),
    **{name: (rule(name), ["test"]) for name in RULES if name != "No intervention"},
}


@pytest.mark.parametrize("name", USERS)
def test_the_table_the_cost_and_the_ties_reach(name, monkeypatch):
    (numbers, splits), met, start = USERS[name], [], IncentiveState.__init__

    def spy(state, game, agent, population):
        met.append((game.cost, game.shuffles_arms, rows(population.base_rewards)))
        start(state, game, agent, population)

    usual, lowest = numbers(GAME), numbers(replace(GAME, ties="lowest"))
    np.testing.assert_equal(numbers(GAME), usual)
    monkeypatch.setattr(IncentiveState, "__init__", spy)
    assert (numbers(replace(GAME, cost=2)) != usual).any()
    assert (lowest != usual).any()
    assert {(cost, shuffles) for cost, shuffles, _ in met} == {(2, True)}
    assert set().union(*(seen for *_, seen in met)) <= set().union(*map(rows_in, splits))


def test_the_tracker_trains_on_training_rows_alone():
    mdp, _, _ = TrackerRun(exam=Exam(game=GAME)).start()
    mdp.reset(Dice.seeded(0, 40))
    assert len(mdp.groups) == 3
    assert all(rows(state.base_rewards) <= rows_in("train") for _, state, _ in mdp.groups)


def test_the_cost_weighs_the_payments_and_the_agent_feels_the_same():
    usual, dear = (
        play_rule("S2", replace(GAME, cost=c), UCB(1), GAME.population(9)) for c in (1, 3)
    )
    np.testing.assert_equal(dear.arms, usual.arms)
    np.testing.assert_equal(dear.score, usual.hits - 3 * 20)
    np.testing.assert_equal(dear.rewards.sum(axis=1), dear.score)


def test_rbs_hindsight_chooses_by_the_games_cost():
    agents, chosen = GAME.population(200, split="train"), []
    for game in (replace(GAME, cost=0), replace(GAME, cost=5)):
        best = play_rule("RB", game, Mixture(), agents)
        tries = [game.play(Mixture(), RB(level), agents).score for level in (0.5, 1)]
        np.testing.assert_equal(best.score, np.max(tries, axis=0))
        chosen.append(best.levels.max(axis=1).mean())
    assert chosen[0] > chosen[1]


def test_six_equal_coins_favour_no_target_if_ties_are_random():
    def unpaid(target, ties):
        game = IncentiveGame(n_arms=6, target=target, noise="coin", ties=ties)
        agents = game.population_of(np.full((2_000, 6), 0.05))
        return game.play(EpsilonGreedy(0.1), NoIntervention(), agents).score.mean()

    assert unpaid(0, None) > 3 * unpaid(5, None)
    assert [unpaid(target, "random") for target in (0, 5)] == pytest.approx([200 / 6] * 2, abs=4)


def test_another_table_cost_or_ties_is_another_run():
    changes = [{}, {"cost": 2}, {"ties": "lowest"}, {"base_rewards": TABLE[:-1]}]
    for arm in (0, 1):
        changes.append({"base_rewards": pd.DataFrame(TABLE).assign(target=arm), "target": None})
    keys = {ScoreRun("Reactive", exam(replace(GAME, **each))).key for each in changes}
    assert len(keys) == len(changes)


def test_a_subclass_is_refused_by_what_would_ignore_it():
    class Own(IncentiveGame):
        def population(self, n_agents, seed=0, split="test"):
            return GAME.population(n_agents, seed, split)

    with pytest.raises(ValueError, match=r"would ignore Own\.population"):
        TrackerRun(exam=Exam(game=Own()))


def test_a_run_on_a_table_is_reused_after_the_game_has_drawn_agents(tmp_path):
    game = IncentiveGame(horizon=20, target=0, base_rewards=TABLE)
    run = ScoreRun("Reactive", Exam({"UCB": UCB(0.2)}, game, 4))
    runner = Runner(tmp_path, n_jobs=1, progress=False)
    assert [runner.obtain([run])[0].source for _ in range(2)] == ["trained", "stored"]
