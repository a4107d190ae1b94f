from dataclasses import replace

import numpy as np
import pytest

from teachlib.agents.q_learning import QLearner
from teachlib.dice import Dice
from teachlib.games.grid import GridJourneys, GridLives, GridWorld
from teachlib.games.grid_mdp import GridMDP
from teachlib.games.tabular_lives import Lives
from teachlib.principals.signposts import Signposts
from teachlib.runs.rl2rl_grid import GridRun
from teachlib.training.ppo import PPO


def test_q_learning_by_hand():
    agent, one = QLearner(), np.ones(2, int)
    agent.reset(2, 2, Dice.seeded(0, 2))
    agent.table[:, 1] = [4, -3]
    agent.learn(0 * one, one, -1.0 * one, one, np.array([False, True]), one > 0)
    assert agent.table[:, 0, 1] == pytest.approx([0.5 * (-1 + 0.9 * 4), 0.5 * -1])
    assert (agent.table[:, 0, 0] == 0).all()


def test_ties_are_broken_evenly_and_exploration_reaches_every_action():
    agent = QLearner(epsilon=0.2)
    agent.reset(1, 4, Dice.seeded(0, 20_000))
    agent.table[:] = [1, -1, 1, 0]
    shares = np.bincount(agent.act(np.zeros(20_000, int))) / 20_000
    assert shares == pytest.approx([0.45, 0.05, 0.45, 0.05], abs=0.01)


def heading_right(**settings):
    state = GridLives(GridWorld(slip=0, agent=QLearner(1, 0.5, 0), **settings), Dice.seeded(0, 1))
    state._agent.table[..., 1] = 8
    state._move()
    return state


def test_a_cut_off_episode_is_not_terminal_for_the_q_learner():
    state = heading_right(episode_steps=1)
    state.step(np.zeros(1))
    assert state._agent.table[0, 0, 1] == -1 + 0.5 * 8
    assert (state.cell, state.journeys.endings[0, 0]) == (0, True)


@pytest.mark.parametrize(
    ("goals", "shown", "outcome"),
    [({"agent_goal": (0, 1)}, 2, 0.9), ({"system_goal": (0, 1)}, 0, 9.9)],
)
def test_a_goal_is_terminal_and_pays_both_players(goals, shown, outcome):
    state = heading_right(**goals)
    assert state.step(np.ones(1)) == pytest.approx(outcome)
    assert state._agent.table[0, 0, 1] == shown
    assert state.cell == 0


def test_a_tenth_of_moves_are_uniform():
    state = GridLives(GridWorld(start=(2, 2)), Dice.seeded(0, 40_000))
    astray = state.arrival != GridWorld().neighbours()[state.cell, state.action]
    assert astray.mean() == pytest.approx(0.1 * 3 / 4, abs=0.004)


def test_the_grids_table_has_the_chances_of_its_own_draws():
    game = GridWorld(start=(2, 2), slip=0.4)
    for lives in (
        GridLives(game, Dice.seeded(0, 40_000)),
        Lives(game.tabular(), Dice.seeded(1, 40_000)),
    ):
        went_up = np.bincount(lives.arrival[lives.action == 0])
        assert went_up[[7, 11, 13, 17]] / went_up.sum() == pytest.approx(
            [0.7, 0.1, 0.1, 0.1], abs=0.015
        )


def test_with_the_default_agent_the_features_begin_with_its_q_table():
    mdp = GridMDP(GridWorld())
    mdp.reset(Dice.seeded(0, 3))
    for step in range(50):
        features, _ = mdp.step(np.full(3, step % 3))
    assert features[:, :100] == pytest.approx(mdp.lives._agent.table.reshape(3, -1) / 10)
    assert features[:, :100].any()


class Stroller:
    def __init__(self, n_states, n_actions, rng):
        self.rng = rng

    def act(self, state):
        return self.rng.integers(4)

    def learn(self, *step):
        pass


@pytest.mark.parametrize("prize", [-5, -1, 0, 1e6])
def test_any_prize_and_an_agent_without_a_table_train(prize):
    game = GridWorld(2, (0, 0), (0, 1), (1, 0), prize, horizon=20, agent=Stroller)
    run = GridRun(game, PPO(2), test_agents=20)
    arrays = run.compute().arrays
    earned = arrays["visits"][0, 1] + prize * arrays["visits"][1, 0]
    assert earned - 20 * game.alpha <= arrays["outcome"].mean() <= earned
    assert arrays["curve"][0] == pytest.approx(earned, rel=0.5, abs=4)
    assert np.isfinite(game.play(Signposts(game), run.agents)[0]).all()


def test_untaught_agents_settle_on_their_own_goal():
    late = GridWorld().untaught(Dice.seeded(0, 200)).late()
    assert late.arrivals.shape == (200, 120)
    assert late.share_at_system_goal().mean() == pytest.approx(0.02, abs=0.015)
    assert late.visits().sum() == pytest.approx(120)


def test_the_share_counts_cut_off_episodes_too():
    states, arrivals = np.array([[[17, 0, 2, 6]], [[22, 1, 3, 7]]])
    journeys = GridJourneys(GridWorld(), states, arrivals, np.array([[1, 0, 1, 1]], bool))
    assert journeys.share_at_system_goal() == pytest.approx(1 / 3)


def test_shortest_ways_go_round_the_other_goal():
    game = GridWorld(size=3, agent_goal=(0, 1), system_goal=(0, 2))
    assert game.shortest_moves((0, 1)) == [(0, 1)]
    assert game.shortest_moves((0, 2)) == [(0, 3), (3, 4), (4, 5), (5, 2)]


def test_the_features_hide_the_system_goal_until_it_is_reached():
    games = GridWorld(), replace(GridWorld(), system_goal=(4, 4))
    mdps = [GridMDP(game) for game in games]
    seen, unfound = [mdp.reset(Dice.seeded(0, 50)) for mdp in mdps], np.ones(50, bool)
    for _ in range(60):
        unfound &= ~np.isin(mdps[0].lives.arrival, [22, 24])
        assert (seen[0][unfound] == seen[1][unfound]).all()
        seen = [mdp.step(np.zeros(50, int))[0] for mdp in mdps]
    assert unfound.any()
    assert (seen[0] != seen[1]).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 4}, "system_goal's row and column"),
        ({"agent_goal": (0, 0)}, "three different cells"),
        ({"start": (1,)}, "start must be a row and a column"),
        ({"prize": np.nan}, "prize"),
        ({"alpha": -1}, "alpha"),
        ({"size": 1_000}, "size x size x horizon"),
    ],
)
def test_a_bad_grid_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        GridWorld(**settings)
