from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from teachlib import TabularWorld
from teachlib.agents.q_learning import ExpectedSarsa, QLearner
from teachlib.dice import Dice
from teachlib.games.grid import GridWorld
from teachlib.games.tabular_gym import teaching_env
from teachlib.games.tabular_lives import Lives
from teachlib.games.tabular_mdp import TabularMDP
from teachlib.limits import SettingError

AGENTS = Dice.seeded(0, 20)
ONWARDS = np.stack([np.eye(3), np.roll(np.eye(3), 1, axis=1)], axis=1)
"""Three states in a ring. Action 0 stays, and action 1 moves on."""

(TAXI,) = (name for name in gymnasium.registry if name.startswith("Taxi-"))


def goal_and_holes(state, action, arrival, reward, done):
    return 10 if reward > 0 else -done


def lake(system_reward=goal_and_holes, **settings):
    return TabularWorld.from_gymnasium(gymnasium.make("FrozenLake-v1"), system_reward, **settings)


class Diarist:
    """An ordinary agent that always takes one action, and notes what it is told."""

    def __init__(self, n_states, n_actions, rng, action=1):
        self.action = action
        self.told = []

    def act(self, state):
        return self.action

    def learn(self, state, action, reward, arrival, terminal, cut_off):
        self.told.append((state, action, reward, arrival, terminal, cut_off))


class Gambler(Diarist):
    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.act = lambda state: rng.integers(n_actions)


def test_a_life_by_hand():
    world = TabularWorld(
        ONWARDS, [0, 1, 2], [0, -5, 7], terminal=[0, 0, 1], alpha=0.5, horizon=3, agent=Diarist
    )
    lives = Lives(world, AGENTS)
    outcomes, journeys = lives.play(lambda lives: -2 * (lives.state == 0))
    assert (outcomes == (-5 - 1) + 7 + (-5 - 1)).all()
    first = 0, 1, -1, 1, False, False
    assert lives._agent.agents[0].told == [first, (1, 1, 2, 2, True, False), first]
    assert journeys.states[0].tolist() == [0, 1, 0]
    assert journeys.arrivals[0].tolist() == [1, 2, 1]
    assert journeys.endings[0].tolist() == [False, True, False]


def test_an_agent_is_told_that_its_episode_is_cut_off():
    lives = Lives(TabularWorld(ONWARDS, 0, 0, episode_steps=2, horizon=3, agent=Diarist), AGENTS)
    lives.play(lambda _: 0)
    told = [(step[0], *step[4:]) for step in lives._agent.agents[0].told]
    assert told == [(0, False, False), (1, False, True), (0, False, False)]


def test_a_table_for_each_choice_is_not_mistaken_when_every_axis_is_as_long():
    world = TabularWorld(np.full((2, 2, 2), 0.5), [[1, 2], [3, 4]], [5, 6])
    assert world.rewards[0, 1].tolist() == [2, 2]
    assert world.system_rewards[1, 0].tolist() == [5, 6]


def test_a_world_keeps_copies_of_its_tables():
    rewards = np.ones((3, 2))
    world = TabularWorld(ONWARDS, rewards, 0)
    rewards[:] = 9
    assert (world.rewards == 1).all()


def test_expected_sarsa_by_hand():
    agent, one = ExpectedSarsa(rate=1, discount=0.5, epsilon=0.2), np.ones(1, int)
    agent.reset(2, 2, Dice.seeded(0, 1))
    agent.table[0, 1] = [4, -6]
    agent.learn(0 * one, one, one, one, one < 0, one < 0)
    assert agent.table[0, 0, 1] == pytest.approx(1 + 0.5 * (0.9 * 4 + 0.1 * -6))


@pytest.mark.parametrize("agent", [QLearner(), ExpectedSarsa(), Gambler])
def test_an_agent_has_its_own_luck_in_any_batch(agent):
    world = lake(horizon=40, agent=agent)
    everyone, few = (world.play(lambda _: -1, batch)[1] for batch in (AGENTS, AGENTS[5:8]))
    assert (everyone.arrivals[5:8] == few.arrivals).all()
    assert len(np.unique(everyone.arrivals, axis=0)) == len(AGENTS)


def test_the_principal_sees_only_what_the_agent_does():
    # These two differ inside, but act alike since they always explore.
    mdps = [TabularMDP(lake(agent=QLearner(rate, 0.5, 1))) for rate in (0.1, 1)]
    for mdp in mdps:
        mdp.reset(AGENTS)
    for _ in range(30):
        first, second = (mdp.step(np.zeros(len(AGENTS), int))[0] for mdp in mdps)
        assert (first == second).all()
    assert (mdps[0].lives._agent.table != mdps[1].lives._agent.table).any()


@pytest.mark.parametrize(("action", "lead"), [(0, 2), (1, -2), (2, -5)])
def test_the_lead_is_over_the_best_other_action(action, lead):
    world = TabularWorld(np.ones((1, 3, 1)), 0, 0, agent=partial(Diarist, action=action))
    lives = Lives(world, AGENTS)
    lives.shadow.table[:] = [4, 2, -1]
    assert (lives.lead() == lead).all()
    assert (lives.shadow.table == [4, 2, -1]).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    [("FrozenLake-v1", {}), ("CliffWalking-v1", {"is_slippery": True}), (TAXI, {"is_rainy": True})],
)
def test_a_world_moves_as_its_gymnasium_environment_does(name, settings):
    env = gymnasium.make(name, **settings)
    world = TabularWorld.from_gymnasium(env, lambda *step: step[2], horizon=60, agent=Gambler)
    env.reset(seed=0)
    theirs = []
    for luck in np.random.default_rng(0).integers(env.action_space.n, size=(150, 60)):
        env.reset()
        for t, action in enumerate(luck, start=1):
            arrival, reward, done, *_ = env.unwrapped.step(action)
            theirs.append((arrival, reward, done))
            if done or t == world.episode_steps:
                env.reset()
    ours = []
    world.play(
        lambda lives: ours.append([lives.system_reward, lives.reward, lives.terminal]) or 0,
        Dice.seeded(0, 150),
    )
    lives_means = np.mean(ours, axis=0).T, np.reshape(theirs, (150, 60, 3)).mean(axis=1)
    error = np.hypot(*(each.std(axis=0) for each in lives_means)) / np.sqrt(150)
    assert (abs(np.subtract(*lives_means).mean(axis=0)) <= 4 * error).all()


def test_episodes_start_as_gymnasiums_do():
    env = gymnasium.make(TAXI)
    world = TabularWorld.from_gymnasium(env, goal_and_holes, horizon=2, episode_steps=1)
    states = world.play(lambda _: 0, Dice.seeded(0, 3_000))[1].states
    for step in states.T:
        assert set(step) == set(np.flatnonzero(env.unwrapped.initial_state_distrib))
    assert (states[:, 0] != states[:, 1]).mean() > 0.9


def test_entries_of_p_that_share_a_next_state_keep_their_own_rewards():
    env = gymnasium.make("FrozenLake-v1")
    env.unwrapped.P[0][1] = [(0.25, 4, 8, True), (0.25, 4, 0, False), (0.5, 4, 0, False)]
    env.unwrapped.P[4][1] = [(1, 8, 0, False)]
    world = TabularWorld.from_gymnasium(env, lambda *step: 2 * step[3], agent=Diarist)
    lives = Lives(world, Dice.seeded(0, 4_000))
    assert (lives.arrival == 4).all()
    assert lives.terminal.mean() == pytest.approx(0.25, abs=0.02)
    assert (lives.system_reward == 16 * lives.terminal).all()
    lives.step(0)
    assert (lives.arrival[lives.state == 4] == 8).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chances": 0.9 * ONWARDS}, r"chances\[0, 0\] must be at least 0 and sum to 1"),
        ({"chances": 2 * ONWARDS - 1 / 3}, r"chances\[0, 0\] must be at least 0"),
        ({"chances": np.nan * ONWARDS}, "chances must be a finite number"),
        ({"chances": ONWARDS.swapaxes(0, 1)}, r"chances must be \(states, actions, states\)"),
        ({"chances": np.eye(3)}, r"chances must be \(states, actions, states\)"),
        ({"chances": [[[1], [0.5, 0.5]]]}, "chances must be a finite number"),
        ({"rewards": np.ones((2, 3))}, "rewards must have one of the shapes"),
        ({"system_rewards": [0, np.inf, 0]}, "system_rewards must be a finite number"),
        ({"system_rewards": goal_and_holes}, "system_rewards must be a finite number"),
        ({"terminal": 2}, "terminal must hold True or False"),
        ({"start": 3}, "start must be a whole number from 0 to 2"),
        ({"start": [0.5, 0.2, 0]}, "start must be at least 0 and sum to 1"),
        ({"arrivals": np.full((3, 2, 3), -1)}, "arrivals must be states"),
        ({"arrivals": np.zeros((3, 2))}, "arrivals must have one of the shapes"),
        ({"alpha": -1}, "alpha"),
        ({"horizon": 0}, "horizon"),
        ({"agent": "sarsa"}, "agent must be a class"),
        ({"agent": QLearner}, "agent must be a class"),
        ({"agent": Diarist(3, 2, None)}, "agent must be a class"),
        ({"agent": partial(Diarist, action=-1)}, "Diarist.*returned.* -1"),
    ],
)
def test_a_bad_world_is_refused_by_name(settings, message):
    with pytest.raises(SettingError, match=message):
        TabularWorld(**{"chances": ONWARDS, "rewards": 0, "system_rewards": 0} | settings)


@pytest.mark.parametrize("junk", [None, "ten", np.nan, [1, 2], 1j])
def test_a_system_reward_that_gives_junk_is_refused_with_its_arguments(junk):
    with pytest.raises(SettingError, match=r"system_reward\(1, 0, 5, 0.0, True\) must"):
        lake(lambda state, action, arrival, reward, done: junk if done else np.False_)


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1"])
def test_an_environment_without_a_table_is_refused(name):
    with pytest.raises(SettingError, match="table P"):
        TabularWorld.from_gymnasium(gymnasium.make(name), goal_and_holes)


@pytest.mark.parametrize(
    "entry", [[], [(1, 4, 0)], [(0.5, 4, 0, False)], [(1, 4, None, False)], None]
)
def test_a_bad_entry_of_p_is_refused_by_its_place(entry):
    env = gymnasium.make("FrozenLake-v1")
    env.unwrapped.P[2][3] = entry
    with pytest.raises(SettingError, match=r"\[2, 3\]|table P"):
        TabularWorld.from_gymnasium(env, goal_and_holes)


@pytest.mark.parametrize("adjustment", [None, np.nan, np.zeros(3)])
def test_a_rule_that_gives_junk_is_refused(adjustment):
    with pytest.raises(SettingError, match="an adjustment must"):
        lake().play(lambda _: adjustment, AGENTS)


def test_the_gymnasium_environment_pays_the_outcome_in_the_worlds_own_units():
    world = TabularWorld(ONWARDS, 0, [0, -500, 700], alpha=3, horizon=2, agent=Diarist)
    env = teaching_env(world)
    env.reset(seed=0)
    assert [env.step(action)[1:3] for action in (0, 1)] == [(-503, False), (700, True)]
    check_env(teaching_env(replace(lake(), horizon=10)), skip_render_check=True)


def test_an_illegal_action_is_called_an_action():
    with pytest.raises(SettingError, match="returned action 2; it must be a whole number, 0 to 1"):
        TabularWorld(ONWARDS, 0, 0, agent=partial(Diarist, action=2))


def test_a_rule_cannot_change_the_reward_that_it_is_scored_by():
    def careless(lives):
        lives.system_reward[:] += 100
        return 0

    with pytest.raises(ValueError, match="read-only"):
        lake().play(careless, AGENTS)


@pytest.mark.parametrize("world", [lake(), GridWorld()], ids=["lake", "grid"])
def test_a_count_is_refused_in_the_place_of_the_agents(world):
    with pytest.raises(SettingError, match="agents must be of the class Dice, not 20"):
        world.play(lambda _: 0, 20)
