import re
import threading
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, TransformObservation
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from teachlib import UCB, Exam, IncentiveGame, Runner, leaderboard
from teachlib.games.gym import GymPrincipal
from teachlib.games.moves import own_copy
from teachlib.paths import BOOK_ROOT

GAME = IncentiveGame(horizon=30, noise=0, target=2)
AGENT = GAME.population(1)


def envs(**settings):
    settings = {"horizon": 30, "noise": 0, "target": 2} | settings
    name = "teachlib.games.gym:teachlib/Incentive-v0"
    return DummyVecEnv([lambda: gymnasium.make(name, base_rewards=AGENT.base_rewards, **settings)])


def trained(env):
    return PPO("MlpPolicy", env, seed=2, n_steps=30, batch_size=30, n_epochs=2).learn(60)


def levels(principal, agents=AGENT):
    return GAME.play(UCB(0.17), principal, agents).levels


@pytest.fixture(scope="module")
def plain():
    return trained(envs())


@pytest.fixture(scope="module")
def normalised():
    model = trained(VecNormalize(envs(), clip_obs=2))
    model.get_env().training = False
    return model


@pytest.fixture(scope="module")
def dqn():
    return DQN("MlpPolicy", envs(), buffer_size=60, exploration_final_eps=0.5, seed=0).learn(60)


def paid_in(env, model):
    seen, paid = env.reset(), []
    for _ in range(30):
        actions, _ = model.predict(seen, deterministic=True)
        seen, *_ = env.step(actions)
        paid.append(actions[0] / 2)
    return paid


def test_a_model_plays_as_it_does_behind_its_normalisation(normalised):
    env = normalised.get_env()
    principal = GymPrincipal(normalised, deterministic=True, normalize=env.normalize_obs)
    paid = paid_in(env, normalised)
    for each in (principal, own_copy(principal), replace(principal, episodes=2)):
        assert levels(each)[0].tolist() == paid
    assert levels(replace(principal, normalize=False))[0].tolist() != paid


def without_the_last_level(env):
    mask = np.arange(32) != 30
    return TransformObservation(env, lambda seen: seen * mask, env.observation_space)


WRAPPED = {
    "VecNormalize": lambda: VecNormalize(envs()),
    "NormalizeObservation": lambda: NormalizeObservation(envs().envs[0]),
    "frames": lambda: VecFrameStack(envs(), 2),
    "one feature hidden": lambda: without_the_last_level(envs().envs[0]),
}


@pytest.mark.parametrize("wrapper", WRAPPED)
def test_any_wrapper_that_changed_the_observations_is_found_by_playing(wrapper):
    with pytest.raises(ValueError, match=r"A wrapper changed.*as normalize"):
        GymPrincipal(trained(WRAPPED[wrapper]()))


def test_a_wrapper_that_leaves_the_observations_alone_needs_no_word():
    principal = GymPrincipal(trained(VecNormalize(envs(cost=2), norm_obs=False)))
    assert principal.trained_in == replace(GAME, cost=2)


@pytest.mark.parametrize("kind", ["plain", "normalised", "dqn"])
@pytest.mark.parametrize("force_reset", [True, False])
def test_a_loaded_model_is_refused_until_told_what_it_saw(kind, force_reset, request, tmp_path):
    model = request.getfixturevalue(kind)
    model.save(tmp_path / "model")
    for env in (None, envs()):
        loaded = type(model).load(tmp_path / "model", env=env, force_reset=force_reset)
        for half in ({}, {"trained_in": GAME}, {"normalize": False}):
            with pytest.raises(ValueError, match="its game as trained_in, and as normalize"):
                GymPrincipal(loaded, **half)


def test_the_manuals_saved_dqn_plays_as_it_did_behind_its_normalisation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = VecNormalize(envs(target=6))
    model = DQN("MlpPolicy", env, buffer_size=60, exploration_final_eps=0.5, seed=0).learn(60)
    env.training = False
    model.save("model.zip")
    env.save("statistics.pkl")
    page = (BOOK_ROOT / "book/manual/gymnasium.md").read_text(encoding="utf-8")
    names = globals() | {"envs": envs(target=6)}
    exec(re.search("statistics = .*?(?=```)", page, re.DOTALL)[0], names)
    played = replace(GAME, target=6).play(UCB(0.17), own_copy(own_copy(names["mine"])), AGENT)
    assert played.levels[0].tolist() == paid_in(env, model)


def test_dqn_is_greedy_and_the_model_keeps_its_exploration(dqn):
    assert levels(GymPrincipal(dqn))[0].tolist() == paid_in(envs(), dqn)
    assert dqn.exploration_rate == 0.5


class Recurrent:
    """Not Stable-Baselines3's. It draws from PyTorch's generator, and adds up its draws."""

    def predict(self, seen, state=0, deterministic=False):
        state = state + torch.randint(3, (len(seen),)).numpy()
        return state % 3, state


@pytest.mark.parametrize("kind", ["plain", "other"])
def test_sampling_repeats_and_each_episode_has_its_own_draws(kind, request):
    model = Recurrent() if kind == "other" else request.getfixturevalue(kind)
    principal = GymPrincipal(model, trained_in=GAME, normalize=False)
    agents, before = GAME.population_of(AGENT.base_rewards.repeat(40, 0)), torch.get_rng_state()
    together = levels(principal, agents)
    assert len({*map(tuple, together)}) == 40
    np.testing.assert_array_equal(levels(principal, agents), together)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_policy_that_samples_is_sampled_by_default():
    model, chances = trained(envs()), [0.6, 0.1, 0.3]
    torch.nn.init.zeros_(model.policy.action_net.weight)
    model.policy.action_net.bias.data = torch.tensor(chances).log()
    paid = levels(GymPrincipal(model), GAME.population(500))
    assert np.unique_counts(paid).counts / paid.size == pytest.approx(chances, abs=0.015)
    assert not levels(GymPrincipal(model, deterministic=True)).any()


@pytest.mark.parametrize(
    "other", [{"target": 6}, {"n_arms": 5}, {"levels": (0, 0.1, 0.2)}], ids=str
)
def test_a_model_for_another_game_is_listed_in_the_failures(plain, other, tmp_path):
    exam = Exam({"UCB": UCB(0.17)}, replace(GAME, **other), n_agents=2)
    board = leaderboard({"Mine": GymPrincipal(plain)}, Runner(tmp_path, n_jobs=1), exam, {})
    assert "Mine" not in board
    assert f"trained with {next(iter(other))}=" in board.failures["Mine"]


def test_another_librarys_model_must_be_told_its_game():
    with pytest.raises(ValueError, match="its game as trained_in"):
        GymPrincipal(Recurrent())


def test_a_copy_leaves_the_environment_behind_and_the_model_keeps_it():
    model = trained(envs())
    model.get_env().lock = threading.Lock()
    assert own_copy(GymPrincipal(model)).model.policy is not model.policy
    model.learn(30)


def test_the_check_leaves_the_running_statistics_as_they_were():
    env = VecNormalize(envs())
    model = trained(env)
    count = env.obs_rms.count
    with pytest.raises(ValueError, match="A wrapper changed"):
        GymPrincipal(model)
    assert env.obs_rms.count == count
    assert env.training
