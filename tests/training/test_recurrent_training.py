"""REINFORCE, MAML and the K-shot test for MERMAIDE's methods, on small networks."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from teachlib.agents import UCB, EpsilonGreedy, SampleMeans
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.gru import start_pass
from teachlib.principals.recurrent import METHODS, RecurrentPrincipal
from teachlib.runs.mermaide import MermaideRun
from teachlib.training.maml import adapt, maml_loss, per_task
from teachlib.training.mermaide import Adapting
from teachlib.training.recurrent import Recipe
from teachlib.training.reinforce import group_advantages, policy_loss

GAME = IncentiveGame(horizon=12, n_arms=3, target=1)


def small_run(method, agent=None, **recipe):
    agent = agent or EpsilonGreedy(0.2)
    return MermaideRun(method, agent, 0, Recipe(size=8, **recipe), GAME, 4, {"own": agent}, 10)


class Hooked(SampleMeans):
    """Pulls arm 1 for good if its first pull, of arm 0, paid less than nothing."""

    def act(self):
        return (self.means[:, 0] < 0).astype(int)

    def learn(self, arms, rewards):
        if self.t == 1:
            super().learn(arms, rewards)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_to_pay_once(method):
    # Paying 1 at the first step and nothing after it scores 10. Play at random scores about 0.
    run = small_run(method, Hooked(), updates=60, rate=0.03, episodes=6)
    arrays = run.compute().arrays
    assert arrays["curve"][0] < 3
    assert arrays["scores/own"].mean() > 8.5
    if run.variant.has_world_model:
        assert arrays["world_accuracy/own"].mean() > 0.97


def test_group_advantages_compare_an_agent_with_itself():
    returns = torch.tensor([[[3.0], [1.0]], [[100.0], [102.0]]])
    expected = torch.tensor([[[1.0], [-1.0]], [[-1.0], [1.0]]]) / (4 / 3) ** 0.5
    torch.testing.assert_close(group_advantages(returns), expected)


def test_the_policy_loss_by_hand():
    # Two steps, at which the chosen levels had the chances 1/2 and 1/4.
    logits, choices = torch.tensor([[1.0, 1], [3, 1]]).log(), torch.tensor([0, 1])
    entropy = np.log(2) + 0.75 * np.log(4 / 3) + 0.25 * np.log(4)
    loss = policy_loss(logits, choices, torch.tensor([3.0, -1]), entropy_bonus=0.1)
    assert loss.item() == pytest.approx(3 * np.log(2) - np.log(4) - 0.1 * entropy)


def played_again(rollout, policy):
    """The same episodes, as if other weights had chosen them."""
    inputs = rollout.acting._inputs
    acting = start_pass(policy, rollout.choices.shape[:2].numel(), len(inputs))
    for step in inputs:
        acting.step(np.asarray(step).reshape(-1, step.shape[-1]))
    return replace(rollout, acting=acting)


def test_the_meta_gradient_matches_finite_differences_and_the_first_order_one_does_not():
    trainer = small_run("MF-MAML").trainer()
    start = {n: w.detach().double().requires_grad_() for n, w in trainer.learner.policy.items()}
    shot, fresh = trainer.play(per_task(start, 4), 1), trainer.play(per_task(start, 4), 3)

    def loss(weights, second_order=True):
        return maml_loss(
            trainer.method,
            played_again(shot, per_task(weights, 4)),
            lambda adapted, _: played_again(fresh, adapted),
            *(3, trainer.learner.baseline, 0.02, 0.01, second_order),
        )[0]

    exact = torch.autograd.grad(loss(start), list(start.values()))
    first_order = torch.autograd.grad(loss(start, False), list(start.values()))
    generator = torch.Generator().manual_seed(0)
    for (name, weight), gradient in zip(start.items(), exact, strict=True):
        step = 1e-6 * torch.randn(weight.shape, generator=generator, dtype=torch.float64)
        change = (loss(start | {name: weight + step}) - loss(start | {name: weight - step})) / 2
        assert (gradient * step).sum().item() == pytest.approx(change.item(), rel=1e-5, abs=0)
    assert all((a - b).norm() > 0.01 * a.norm() for a, b in zip(exact, first_order, strict=True))


def test_maml_plays_fresh_episodes_with_each_agents_own_weights():
    trainer, calls = small_run("MERMAIDE").trainer(), []
    play = trainer.play

    def spy(policy, episodes):
        calls.append((policy["head.bias"].detach().clone(), episodes))
        return play(policy, episodes)

    trainer.play = spy
    trainer.update()
    (before, shots), (after, fresh) = calls
    assert (shots, shots + fresh) == (1, trainer.recipe.episodes)
    assert (len(before.unique(dim=0)), len(after.unique(dim=0))) == (1, 4)


def test_a_shot_follows_its_own_episodes_rewards():
    trainer = small_run("MF-RL").trainer()
    baseline, shot = trainer.learner.baseline, trainer.play(per_task(trainer.learner.policy, 4), 1)
    better = shot.rewards.clone()
    better[2, 0, -1] += 5
    usual, rewarded = (
        adapt(trainer.method, each, baseline, 7e-4)
        for each in (shot, replace(shot, rewards=better))
    )
    for name in usual:
        moved = (usual[name] != rewarded[name]).flatten(1).any(dim=1)
        assert moved.tolist() == [False, False, True, False]

    def likelihood(policy):
        log_pi = played_again(shot, policy).acting.logits().log_softmax(-1)
        return log_pi[2].gather(-1, shot.choices[2].T).sum()

    assert likelihood(rewarded) > likelihood(usual)


@pytest.mark.parametrize("name", METHODS)
def test_only_an_oracle_method_reacts_to_the_coming_pull(name):
    class Strays(SampleMeans):
        def __init__(self, last):
            self.last = last

        def act(self):
            return np.full(len(self.dice), self.last if self.t == GAME.horizon else 1)

    learner = small_run(name).trainer().learner
    learner.policy["head.weight"] = 30 * learner.policy["head.weight"]
    principal = RecurrentPrincipal(METHODS[name], learner.policy, learner.world_model)
    first, second = (GAME.play(Strays(arm), principal, GAME.population(200)) for arm in (0, 2))
    assert (first.levels != second.levels).any() == name.startswith("SB")


def test_testing_adapts_a_copy_and_leaves_the_learner_as_it_was():
    trainer = small_run("MERMAIDE", updates=2).trainer()
    trainer.train()
    learner, before = trainer.learner, copy.deepcopy(trainer.learner)

    def scores(rate, shots):
        networks = METHODS["MERMAIDE"], learner.policy, learner.world_model
        principal = Adapting(*networks, baseline=learner.baseline, rate=rate)
        return GAME.play(UCB(0.3), principal, GAME.population(30), shots).score

    assert (scores(0.1, shots=0) != scores(0.1, shots=2)).any()
    np.testing.assert_array_equal(scores(0.0, shots=2), scores(0.1, shots=0))
    torch.testing.assert_close(learner.policy, before.policy, rtol=0, atol=0)
    torch.testing.assert_close(learner.world_model, before.world_model, rtol=0, atol=0)
    torch.testing.assert_close(vars(learner.baseline), vars(before.baseline), rtol=0, atol=0)


def test_a_loss_that_goes_nan_stops_training():
    trainer = small_run("MF-RL").trainer()
    trainer.learner.policy["head.bias"].data[0, 0, 0] = torch.nan
    with pytest.raises(FloatingPointError, match="NaN or infinite at update 1"):
        trainer.update()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_starts_as_the_cpu_does():
    run = small_run("MERMAIDE", updates=2, second_order=True)
    on_gpu, on_cpu = (run.compute(device).arrays["curve"] for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.5)
