"""A reader's table, cost and ties, and that they reach all that plays the game."""

import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from teachlib import UCB, EpsilonGreedy, Exam, IncentiveGame, Recipe, Runner
from teachlib.agents import Mixture
from teachlib.dice import Dice
from teachlib.games.gym import Incentive
from teachlib.games.incentive import IncentiveState
from teachlib.games.incentive_bound import upper_bound
from teachlib.games.incentive_mdp import IncentiveMDP
from teachlib.principals.recurrent import METHODS
from teachlib.principals.rules import RB, RULES, NoIntervention, play_rule
from teachlib.runs.mermaide import MermaideTraining
from teachlib.runs.scoring import BoundRun, ScoreRun
from teachlib.runs.tracker import TrackerRun
from teachlib.training.ppo import PPO

TABLE = np.random.default_rng(0).uniform(size=(50, 4))
SETTINGS = {"horizon": 20, "target": 2, "base_rewards": TABLE}
GAME = IncentiveGame(**SETTINGS)
SPLITS = ("train", "validation", "test")
SMALL_PPO = PPO(2, agents_per_update=8)


def rows(array):
    return set(map(tuple, array))


def rows_in(split, game=GAME):
    return rows(game.population(2_000, split=split).base_rewards)


def from_csv(text, **settings):
    return IncentiveGame(base_rewards=pd.read_csv(io.StringIO(text)), **{"target": 0} | settings)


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
    "bound": (lambda game: BoundRun(exam(game)).compute().arrays["bound"], ["test"]),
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


@pytest.mark.parametrize("n_train_agents", [None, 3])
def test_the_tracker_trains_on_training_rows_alone(n_train_agents):
    mdp, _, _ = TrackerRun(n_train_agents=n_train_agents, exam=Exam(game=GAME)).start()
    mdp.reset(Dice.seeded(0, 40))
    assert len(mdp.groups) == 3
    assert all(rows(state.base_rewards) <= rows_in("train") for _, state, _ in mdp.groups)


def test_no_row_is_shared_between_splits_even_if_it_is_repeated():
    game = replace(GAME, base_rewards=np.vstack([TABLE[::-1], TABLE[:20]]))
    found = [rows_in(split, game) for split in SPLITS]
    assert [len(each) for each in found] == [30, 10, 10]
    assert not any(first & second for first, second in combinations(found, 2))
    assert found == [rows_in(split) for split in SPLITS]
    assert rows(game.draw(Dice.seeded(1, 2_000)).base_rewards) == found[0]


@pytest.mark.parametrize("labels", [list("abcd"), [0, 1, 2, 3]], ids=["names", "places"])
def test_each_rows_own_target_becomes_the_games(labels):
    targets = np.arange(len(TABLE)) % 4
    frame = pd.DataFrame(TABLE, columns=list("abcd")).assign(target=np.take(labels, targets))
    game = IncentiveGame(base_rewards=frame)
    drawn = set().union(*(rows_in(split, game) for split in SPLITS))
    expected = {(row[own], *sorted(row)) for row, own in zip(TABLE, targets, strict=True)}
    assert {(row[game.target], *sorted(row)) for row in drawn} == expected


def test_the_cost_weighs_the_payments_and_the_agent_feels_the_same():
    usual, dear = (
        play_rule("S2", replace(GAME, cost=c), UCB(1), GAME.population(9)) for c in (1, 3)
    )
    np.testing.assert_equal(dear.arms, usual.arms)
    np.testing.assert_equal(dear.score, usual.hits - 3 * 20)
    np.testing.assert_equal(dear.rewards.sum(axis=1), dear.score)


def test_rbs_hindsight_chooses_by_the_games_cost():
    agents, chosen = GAME.population(200), []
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
    changes += [{"base_rewards": pd.DataFrame(TABLE).assign(target=arm)} for arm in (0, 1)]
    assert len({BoundRun(exam(replace(GAME, **each))).key for each in changes}) == len(changes)


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("a,b\n0.1,\n", {}, "column 'b' has 'nan' in row 0"),
        ("a,b\n0.1,inf\n", {}, "column 'b' has 'inf'"),
        ("who,a,b\nAda,0.1,0.2\n", {}, "column 'who' has 'Ada'"),
        ("id,a,b\n1,.1,.2\n2,.3,.4\n3,.5,.6\n", {}, "'id' of base_rewards labels the rows"),
        (",a,b\n7,0.1,0.2\n", {}, "index_col"),
        ("a;b\n0.1;0.2\n", {}, "`sep`"),
        ("a,b\n", {}, "needs a row"),
        ("a,b,target\n0.1,0.2,c\n", {}, "target in row 0 of base_rewards is 'c'"),
        ("a,b,target\n0.1,0.2,2\n", {}, "a place from 0 to 1"),
        ("a,b,target\n0.1,0.2,a\n", {"ties": "lowest"}, 'need ties="random"'),
        ("a,b\n0.1,0.2\n", {"target": 6}, "target must be"),
        ("a,b\n0.1,0.2\n", {"n_arms": 3}, "base_rewards has 2 arms"),
        ("a,b\n0.1,1.2\n", {"noise": "coin"}, "a coin's chances"),
        ("a,b\n0.1,0.2\n", {"cost": -1}, "cost must be"),
        ("a,b\n0.1,0.2\n", {"ties": "first"}, "ties must be"),
    ],
)
def test_a_bad_table_or_setting_is_refused_by_name(text, settings, words):
    with pytest.raises(ValueError, match=words):
        from_csv(text, **settings)


@pytest.mark.parametrize("table", ["rewards.csv", [0.1, 0.2], [[0.1, 0.2], [0.3]]], ids=str)
def test_what_is_no_table_is_refused(table):
    with pytest.raises(ValueError, match="must be a table"):
        IncentiveGame(base_rewards=table)


def test_too_few_rows_are_refused_and_never_shared():
    with pytest.raises(ValueError, match="no rows for the split 'train'"):
        from_csv("a,b\n0.1,0.2\n0.1,0.2\n").population(1, split="train")


@pytest.mark.parametrize(
    "use",
    [
        lambda game: TrackerRun(exam=Exam(game=game)),
        lambda game: IncentiveMDP(game, UCB(1), TABLE),
        lambda game: upper_bound(game, UCB(1), GAME.population(1)),
    ],
    ids=["Tracker", "PPO", "bound"],
)
def test_a_subclass_is_refused_by_what_would_ignore_it(use):
    class Own(IncentiveGame):
        def population(self, n_agents, seed=0, split="test"):
            return GAME.population(n_agents, seed, split)

    with pytest.raises(ValueError, match=r"would ignore Own\.population"):
        use(Own())


def test_a_run_on_a_table_is_reused_after_the_game_has_drawn_agents(tmp_path):
    game = IncentiveGame(horizon=20, target=0, base_rewards=np.random.default_rng(0).random((9, 4)))
    run = ScoreRun("Reactive", Exam({"UCB": UCB(0.2)}, game, 4))
    runner = Runner(tmp_path, n_jobs=1, progress=False)
    assert [runner.obtain([run])[0].source for _ in range(2)] == ["trained", "stored"]
