"""How a reader's table is read, and dealt into training, validation and test."""

import io
import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from teachlib import UCB, IncentiveGame, Reactive, estimate
from teachlib.dice import Dice

ARMS = ["basic", "plus", "green", "gold"]
UNIFORM = pd.DataFrame(np.random.default_rng(0).random((300, 4)), columns=ARMS)
TABLES = {
    "uniform": UNIFORM,
    "0 or 1": UNIFORM.round(),
    "0 or 1, many arms": pd.DataFrame(
        np.random.default_rng(0).integers(2, size=(300, 10)), columns=[*ARMS, *"uvwxyz"]
    ),
    "own targets": UNIFORM.round().assign(target=np.resize(ARMS[:3], 300)),
}
each_table = pytest.mark.parametrize("frame", TABLES.values(), ids=list(TABLES))


def game_of(frame):
    return IncentiveGame(base_rewards=frame, target=None if "target" in frame else "green")


def from_csv(text, **settings):
    return IncentiveGame(base_rewards=pd.read_csv(io.StringIO(text)), **settings)


def deal(frame):
    """How often each split holds each row, whatever the order of the columns."""
    table = game_of(frame).base_rewards
    by_name = table.rewards[:, np.argsort(table.arms)].round(9)
    targets = [""] * len(by_name) if table.targets is None else np.take(table.arms, table.targets)
    return Counter(zip(table.splits, map(tuple, by_name), targets, strict=True))


def rows(population):
    return Counter(map(tuple, population.base_rewards))


@each_table
@pytest.mark.parametrize("has_ids", [False, True])
def test_deleting_a_line_of_the_file_moves_no_other_row(frame, has_ids):
    lines = frame.set_axis(range(1001, 1301)).to_csv(index=has_ids).splitlines()
    for line in (1, 150, 300):
        text = "\n".join(lines[:line] + lines[line + 1 :])
        shorter = deal(pd.read_csv(io.StringIO(text), index_col=0 if has_ids else None))
        assert shorter <= deal(frame)
        assert shorter.total() == 299


@each_table
def test_the_order_of_rows_and_of_columns_moves_no_row(frame):
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    assert game_of(shuffled) == game_of(frame)
    assert deal(shuffled.iloc[:, ::-1]) == deal(frame)


@each_table
@pytest.mark.parametrize("split", ["validation", "test"])
def test_about_a_fifth_of_the_rows_and_many_patterns_are_held_out(frame, split):
    held_out = rows(game_of(frame).population(2_000, split=split))
    assert 42 <= held_out.total() <= 78  # 60, and 2.6 binomial deviations.
    assert len(held_out) >= 15


def test_the_deal_is_the_same_on_every_machine():
    # A change in pandas' hash would deal every reader's table anew.
    assert Counter(game_of(UNIFORM).base_rewards.splits) == {
        "train": 195,
        "validation": 47,
        "test": 58,
    }


def test_each_row_is_in_one_split_and_a_held_out_one_plays_once():
    game = game_of(UNIFORM)
    train = rows(game.population(5_000, split="train"))
    assert train.total() == 5_000
    assert set(rows(game.draw(Dice.seeded(1, 5_000)))) == set(train)
    held_out = rows(game.population(5_000)) + rows(game.population(5_000, split="validation"))
    assert held_out + Counter(set(train)) == Counter(map(tuple, UNIFORM.to_numpy()))


def test_fewer_agents_are_the_first_of_more_with_the_same_luck():
    game = replace(game_of(UNIFORM), horizon=20, noise=0.3)
    few, many = (game.play(UCB(0.2), Reactive(), game.population(n)) for n in (7, 2_000))
    np.testing.assert_array_equal(few.arms, many.arms[:7])
    assert rows(game.population(7, seed=1)) != rows(game.population(7))


def test_the_interval_covers_the_mean_of_the_population_that_the_rows_came_from():
    generator = np.random.default_rng(0)
    games = (IncentiveGame(base_rewards=generator.random((300, 2)), target=0) for _ in range(300))
    means = [estimate(game.population(2_000).base_rewards[:, 0]) for game in games]
    assert np.mean([mean.low < 0.5 < mean.high for mean in means]) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("arms", [ARMS, [0, 1, 2, 3], [1, 2, 3, 4]], ids=str)
def test_each_rows_own_target_becomes_the_games(arms):
    places = np.arange(300) % 4
    frame = UNIFORM.set_axis(arms, axis=1).assign(target=np.take(arms, places))
    game = from_csv(frame.to_csv(index=False) + ",,,,\n")
    drawn = game.population(100).base_rewards.round(9)
    given = zip(UNIFORM.to_numpy().round(9), places, strict=True)
    expected = {(row[own], *sorted(row)) for row, own in given}
    assert {(row[game.target], *sorted(row)) for row in drawn} <= expected


def test_one_target_for_all_is_a_columns_name():
    game = IncentiveGame(base_rewards=UNIFORM, target="GREEN")
    assert (game.target, replace(game, cost=2).target) == (2, 2)
    assert replace(game, target="plus").target == 1
    assert IncentiveGame(base_rewards=UNIFORM.to_numpy(), target=3).target == 3
    assert from_csv("1,2,3\n0.1,0.2,0.3\n", target="1").target == 0
    assert from_csv("basic,plus,green\n0.1,0.2,0.3\n", target=2).target == 2


def test_the_scale_of_the_rewards_follows_the_levels():
    game = IncentiveGame(base_rewards=100 * UNIFORM, target="plus", levels=(0, 50, 100))
    assert game.population(9).base_rewards.max() > 50


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("a,b\n0.1,\n0.2,0.3\n", {}, "'b' of base_rewards has 'nan' in row 0"),
        ("a,b,c\n0.1,0.2,\n", {}, "'c' of base_rewards has 'nan'"),
        ("a,b\n0.1,inf\n", {}, "'b' of base_rewards has 'inf'"),
        ("who,a,b\nAda,0.1,0.2\n", {}, "'who' of base_rewards has 'Ada'"),
        ("id,a,b\n1001,.1,.2\n", {}, "'id' of base_rewards has '1001'.*such as IDs"),
        ("id,a,b\n1,.1,.2\n2,.3,.4\n3,.5,.6\n", {}, "'id' of base_rewards has '3' in row 2"),
        ("a,b\n0,81\n", {}, "'b' of base_rewards has '81'.*percentages"),
        ("a,b\n1,2\n5,3\n", {}, "'a' of base_rewards has '5'.*ratings"),
        ("a,b\n0,-9\n", {}, "'b' of base_rewards has '-9'"),
        ("a;b\n0.1;0.2\n", {}, "`sep`"),
        ("a,b\n", {}, "needs a row"),
        ("a,A\n0.1,0.2\n", {}, "different names"),
        ("a,b,c,d,e,f,g\n0,0,0,0,0,0,0\n", {}, "must be the name of a column.*not None"),
        ("arm1,arm2,arm3\n0.1,0.2,0.3\n", {"target": 1}, "must be the name of a column.*not 1"),
        ("arm1,arm2,arm3,target\n0.1,0.2,0.3,1\n", {}, "must be the name of a column.*not '1'"),
        ("a,b,target\n0.1,0.2,a\n", {"target": "b"}, "need target=None"),
        ("a,b,target\n0.1,0.2,a\n", {"ties": "lowest"}, 'ties="random"'),
        ("a,b\n0.1,0.2\n", {"n_arms": 3}, "base_rewards has 2 arms"),
        ("a,b\n0.1,1.2\n", {"noise": "coin"}, "a coin's chances"),
        ("a,b\n0.1,0.2\n", {"target": "a", "cost": -1}, "cost must be"),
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


def test_a_split_without_rows_is_refused_and_borrows_none():
    game = from_csv("a,b\n0.1,0.2\n", target="a")
    for split in {"train", "validation", "test"} - set(game.base_rewards.splits):
        with pytest.raises(ValueError, match=f"no rows for the split '{split}'"):
            game.population(1, split=split)


@pytest.mark.parametrize("arms", [ARMS, ["arm1", "arm2", "arm3", "arm4"], ["1", "2", "3", "4"]])
def test_a_target_keeps_its_column_when_the_table_is_replaced(arms):
    frame = UNIFORM.set_axis(arms, axis=1)
    game = pickle.loads(pickle.dumps(IncentiveGame(base_rewards=frame, target=arms[2])))
    assert replace(game, cost=2).target == 2
    assert replace(game, base_rewards=frame[arms[::-1]]).target == 1
    with pytest.raises(ValueError, match=f"not '{arms[2]}'"):
        replace(game, base_rewards=frame.rename(columns={arms[2]: "other"}))


@pytest.mark.parametrize("target", [True, 4, -1])
def test_a_target_that_is_no_column_is_refused_as_it_was_typed(target):
    with pytest.raises(ValueError, match=f"not {target}"):
        IncentiveGame(base_rewards=UNIFORM, target=target)
