"""Games in which meta-learning and the world model must help, if our code for them is right."""

import pytest
import torch

from teachlib.training.maml import per_task, sampling_loss
from teachlib.training.reinforce import plain_advantages, policy_loss
from tests.controls import model_control, shot_control


def test_maml_gains_from_its_shot_and_reinforce_does_not():
    (maml_0, maml_1), (_, rl_1) = (
        shot_control(method, 11).compute().arrays["scores/own"].mean(axis=1)
        for method in ("MF-MAML", "MF-RL")
    )
    assert maml_1 > maml_0 + 2
    assert maml_1 > rl_1 + 2


def test_the_world_model_helps_where_foresight_pays():
    with_model, without = (
        model_control(method, 11).compute().arrays for method in ("WM-RL", "MF-RL")
    )
    assert with_model["world_accuracy/own"].mean() > 0.85
    assert with_model["scores/own"][0].mean() > without["scores/own"][0].mean() + 0.3


def test_the_sampling_term_favours_a_shot_after_which_the_agent_did_well():
    trainer = shot_control("MF-MAML", 0).trainer()
    policy = trainer.learner.policy
    shot, fresh = (trainer.play(per_task(policy, 15), episodes) for episodes in (1, 3))
    usual = fresh.returns[..., 0].mean(dim=1)
    assert sampling_loss(shot.logits(), shot.choices, fresh.returns, usual) == 0
    lucky = torch.eye(15)[4]
    losses = (
        sampling_loss(shot.logits(), shot.choices, fresh.returns, usual - lucky),
        policy_loss(shot.logits(), shot.choices, torch.ones(15, 1, 12))[4, 0],
    )
    ours, likelier = (torch.autograd.grad(x, policy["head.weight"])[0].flatten() for x in losses)
    assert torch.cosine_similarity(ours, likelier, dim=0) == pytest.approx(1, abs=1e-5)


def test_the_plain_recipe_standardises_each_episode_by_itself():
    returns = torch.tensor([[[3.0, 1.0], [10.0, 30.0]]])
    torch.testing.assert_close(plain_advantages(returns), torch.tensor([[[1.0, -1], [-1, 1]]]))
