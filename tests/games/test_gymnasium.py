from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
from gymnasium.utils.env_checker import check_env

from benchmarks.ppo import reference_ppo
from teachlib import Runner, leaderboard
from teachlib.agents import UCB
from teachlib.games.gym import GymPrincipal
from teachlib.games.incentive import IncentiveGame
from teachlib.games.teaching import TeachingGame
from teachlib.games.teaching_mdp import Summary, TeachingMDP
from teachlib.principals.rules import S2
from teachlib.runs.rl2rl import TeachingRun
from teachlib.runs.scoring import Exam
from teachlib.training.experience import evaluate
from teachlib.training.ppo import PPO

NAMES = ["BanditTeaching", "GridTeaching", "Incentive"]


def make(name, **settings):
    return gymnasium.make(f"teachlib.games.gym:teachlib/{name}-v0", **settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_passes_check_env(name):
    check_env(make(name).unwrapped)


@pytest.mark.parametrize("name", NAMES)
def test_an_episode_is_one_life_and_then_needs_a_reset(name):
    env = make(name, horizon=7)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action must be 0 to 2"):
        env.unwrapped.step(-1)
    assert [env.step(1)[2:4] for _ in range(7)] == [(False, False)] * 6 + [(True, False)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)


@pytest.mark.parametrize("name", NAMES)
def test_stable_baselines3_trains_on_it_unchanged(name):
    model = stable_baselines3.PPO("MlpPolicy", make(name, horizon=16), n_steps=64, n_epochs=1)
    before = model.policy.parameters_to_vector()
    model.learn(64)
    assert [episode["l"] for episode in model.ep_info_buffer] == [16] * 4
    assert (model.policy.parameters_to_vector() != before).any()


def test_the_incentive_adapter_scores_as_the_game_does():
    game, rewards = IncentiveGame(noise=0), np.linspace(1, 0, 10)
    env = make("Incentive", base_rewards=rewards, agent=UCB(0.42), noise=0)
    env.reset(seed=0)
    score = sum(env.step(2 * (step < 20))[1] for step in range(200))
    assert score == game.play(UCB(0.42), S2(), game.population_of(rewards)).score


def test_our_ppo_and_stable_baselines3_reach_the_same_outcome():
    game = TeachingGame(alpha=0.2, horizon=20, n_arms=3)
    learner = PPO(25, learning_rate=5e-3, anneal=False, entropy=0.01, reward_scale=0.2)
    run = TeachingRun(game, learner, count=3)
    bandits, repeats = run.environments, 10

    def outcomes(policy, some):
        agents = some.test_agents(300)
        return evaluate(TeachingMDP(game, Summary(), some), policy, len(some), agents).mean(axis=1)

    # Ten of our principals in each bandit, scored on the same agents, show the luck of training.
    copies = bandits[np.arange(3).repeat(repeats)]
    dice = bandits.dice.spawn(repeats)
    mdp = TeachingMDP(game, Summary(), replace(copies, dice=dice))
    network = learner.network(mdp.reset(dice).shape[1], run.hidden, 3, dice)
    untrained = outcomes(network.actor, copies).mean()
    list(learner.train(mdp, network, dice))
    ours = outcomes(network.actor, copies).reshape(3, repeats)

    theirs = []
    for index in range(3):
        policy = reference_ppo(run, index).learn(25 * 8 * game.horizon).policy
        actor = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
        theirs.append(outcomes(actor, bandits[index : index + 1]))

    stderr = np.sqrt(ours.var(axis=1, ddof=1).mean() / 3 * (1 + 1 / repeats))
    assert abs(ours.mean() - np.mean(theirs)) < 3 * stderr
    assert 3 * stderr < (ours.mean() - untrained) / 5  # So the comparison has teeth.


def test_a_gym_principal_scores_in_the_game_what_its_model_earns_in_the_environment(tmp_path):
    from stable_baselines3 import PPO

    game = IncentiveGame(horizon=30, noise=0)
    agent = game.population(1)
    settings = {"horizon": 30, "noise": 0, "base_rewards": agent.base_rewards, "render_mode": None}
    env = gymnasium.make("teachlib.games.gym:teachlib/Incentive-v0", **settings)
    model = PPO("MlpPolicy", env, seed=2, n_steps=30, batch_size=30).learn(60)
    (seen, _), actions, total = env.reset(), [], 0
    for _ in range(30):
        actions.append(int(model.predict(seen, deterministic=True)[0]))
        seen, reward, *_ = env.step(actions[-1])
        total += reward
    played = game.play(UCB(0.17), GymPrincipal(model, deterministic=True), agent)
    assert len(set(actions)) > 1
    assert (played.levels[0].tolist(), played.score[0]) == ([a / 2 for a in actions], total)

    exam = Exam(game=game, n_agents=3)
    own = {"Stated": GymPrincipal(model, episodes=2, minutes=0.5), "Silent": GymPrincipal(model)}
    board = leaderboard(own, Runner(tmp_path, n_jobs=1), exam, learners={})
    assert sorted(board.own) == ["Silent", "Stated"]
    assert board.table().loc["Stated", ["Episodes", "Minutes"]].tolist() == [2, 0.5]
    assert board.table().loc["Silent", ["Episodes", "Minutes"]].isna().all()


@pytest.mark.parametrize("name", ["BanditTeaching", "GridTeaching", "Incentive"])
def test_nothing_is_rendered(name):
    assert gymnasium.make(f"teachlib.games.gym:teachlib/{name}-v0", render_mode=None).reset()
