import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teachlib.agents import EXP3, UCB, EpsilonGreedy, SampleMeans, Thompson
from teachlib.games.incentive import IncentiveGame
from teachlib.games.moves import IllegalMove
from teachlib.principals.rules import RB, S1, S2, NoIntervention, Reactive, Rule, play_best_rb

quickly = settings(max_examples=25, derandomize=True, deadline=None, database=None)
agents = st.sampled_from([UCB(0.3), EpsilonGreedy(0.2), EXP3(), Thompson(0.3)])
seeds = st.integers(0, 2**32 - 1)
GAME = IncentiveGame(horizon=40)


class AtRandom:
    def reset(self, game, dice):
        self.levels, self.dice = np.array(game.levels), dice

    def act(self, view):
        return self.levels[self.dice.integers(len(self.levels))]


def test_a_payment_lifts_the_target_and_lowers_the_rest():
    # Paid 0.5 twice, arm 0 seems worth 0.3 and the target 0.6. Unpaid, the target's mean falls to
    # 0.35 and then 0.27, so at step 5 the agent goes back to arm 0 for good.
    game = IncentiveGame(horizon=6, n_arms=2, target=1, noise=0)
    played = game.play(UCB(0), S2(0.5, steps=2), game.population_of([0.8, 0.1]))
    assert played.arms.tolist() == [[0, 1, 1, 1, 0, 0]]
    assert (played.hits, played.cost, played.score) == (3, 1, 2)


@pytest.mark.parametrize(
    ("rule", "steps"),
    [(S1(), [1, 11, 21, 31]), (S1(phase=10), [10, 20, 30, 40]), (S2(), list(range(1, 21)))],
)
def test_schedules_count_steps_from_one(rule, steps):
    assert (GAME.play(UCB(0.3), rule, GAME.population(1)).levels.nonzero()[1] + 1).tolist() == steps


@quickly
@given(agents, seeds)
def test_the_score_is_hits_less_cost(agent, seed):
    played = GAME.play(agent, AtRandom(), GAME.population(5, seed))
    by_hand = [list(a).count(6) - sum(r) for a, r in zip(played.arms, played.levels, strict=True)]
    assert played.score.tolist() == by_hand == played.rewards.sum(axis=1).tolist()


@quickly
@given(agents, seeds)
def test_level_zero_changes_nothing(agent, seed):
    population = GAME.population(5, seed)
    alone = GAME.play(agent, NoIntervention(), population).arms
    elsewhere = IncentiveGame(horizon=40, target=2, penalty=3)
    for game, rule in [(GAME, S1(0)), (GAME, RB(0)), (elsewhere, Reactive(0))]:
        np.testing.assert_array_equal(game.play(agent, rule, population).arms, alone)


@quickly
@given(agents, seeds)
def test_rules_pay_when_they_say(agent, seed):
    population = GAME.population(5, seed)
    oracle, reactive = (GAME.play(agent, rule, population) for rule in (RB(), Reactive()))
    np.testing.assert_array_equal(oracle.levels, ~oracle.on_target)
    np.testing.assert_array_equal(reactive.levels[:, 10:], ~reactive.on_target[:, 9:-1])
    best = np.maximum(oracle.score, GAME.play(agent, RB(0.5), population).score)
    np.testing.assert_array_equal(play_best_rb(GAME, agent, population).score, best)


def test_an_episode_is_the_same_in_any_batch():
    crowd = GAME.population(2_100)
    together = GAME.play(EpsilonGreedy(0.3), AtRandom(), crowd)
    for rows, few in [(slice(0, 3), GAME.population(3)), (slice(2_050, 2_053), crowd[2_050:2_053])]:
        apart = GAME.play(EpsilonGreedy(0.3), AtRandom(), few)
        np.testing.assert_array_equal(apart.arms, together.arms[rows])


def test_competing_principals_meet_the_same_luck():
    population = GAME.population(20)
    first, second = (GAME.play(EpsilonGreedy(1), p, population) for p in (S2(), AtRandom()))
    np.testing.assert_array_equal(first.arms, second.arms)


def test_the_target_is_never_best_and_splits_are_disjoint():
    test, train = (GAME.population(20_000, 0, split).base_rewards for split in ("test", "train"))
    assert (test.argmax(axis=1) != 6).all()
    assert test[:, 6].mean() == pytest.approx((0.5 - 0.1 * 10 / 11) / 0.9, abs=0.006)
    assert not set(test[:, 0]) & set(train[:, 0])


@pytest.mark.parametrize("oracle", [False, True])
def test_only_an_oracle_is_told_the_next_arm(oracle):
    class Watcher(Rule):
        def act(self, view):
            views.append(view)
            return np.zeros(self.n_episodes)

    Watcher.oracle, views = oracle, []
    played = GAME.play(EpsilonGreedy(0.5), Watcher(), GAME.population(3))
    np.testing.assert_array_equal([view.last_arm for view in views[1:]], played.arms.T[:-1])
    if oracle:
        np.testing.assert_array_equal([view.next_arm for view in views], played.arms.T)
    else:
        with pytest.raises(AttributeError, match="whose class says oracle = True"):
            views[0].next_arm != 6  # noqa: B015
        assert getattr(views[0], "next_arm", None) is None


def test_a_principal_that_writes_on_its_view_does_not_change_the_game():
    class Scribbler(Reactive):
        def act(self, view):
            levels = super().act(view)
            view.last_arm[:], view.last_level[:] = 6, 0
            return levels

    honest, other = (GAME.play(UCB(0.3), p, GAME.population(3)) for p in (Reactive(), Scribbler()))
    np.testing.assert_array_equal(honest.rewards, other.rewards)


@pytest.mark.parametrize(
    ("move", "from_agent", "from_principal"),
    [
        (np.zeros((3, 1)), r"shape \(3, 1\)", r"shape \(3, 1\)"),
        (0, r"shape \(\)", r"shape \(\)"),
        (None, "None", "None"),
        ([[0], [0, 1], 0], "an array of numbers", "an array of numbers"),
        ([0, np.nan, 0], "arm nan", "level nan"),
        ([0, 10, 0], "arm 10", "level 10"),
        ([0, -1, 0], "arm -1", "level -1"),
        ([0, 0.3, 0], "arm 0.3", "level 0.3"),
    ],
)
def test_an_illegal_move_names_its_player(move, from_agent, from_principal):
    class Odd(SampleMeans):
        def act(self):
            return move

    class Strange(Rule):
        def act(self, view):
            return move

    with pytest.raises(IllegalMove, match=rf"Odd.act\(\) returned .*{from_agent}"):
        GAME.play(Odd(), S1(), GAME.population(3))
    with pytest.raises(IllegalMove, match=rf"Strange.act\(\) returned .*{from_principal}"):
        GAME.play(UCB(0.3), Strange(), GAME.population(3))


@pytest.mark.parametrize(
    "bad", [{"horizon": -5}, {"horizon": 2.5}, {"target": 10}, {"noise": np.nan}, {"levels": (1,)}]
)
def test_a_bad_rule_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        IncentiveGame(**bad)


def test_a_population_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="n_agents must be a whole number from 1 to 500,000"):
        IncentiveGame().population(10**9)
