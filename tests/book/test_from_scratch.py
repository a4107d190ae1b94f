"""The chapters that build the methods by hand compute the library's losses and gradients."""

import io

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch

from teachlib.games.teaching_mdp import Summary, TeachingMDP
from teachlib.paths import BOOK_ROOT
from teachlib.principals.recurrent import METHODS
from teachlib.principals.world_model import WorldModel
from teachlib.publishing.notebooks import execute, read, tagged
from teachlib.training import ppo
from teachlib.training.maml import Baseline, maml_loss, per_task
from teachlib.training.mermaide import Rollouts
from teachlib.training.reinforce import reinforce_loss

NAMES = {"input": "0.input_weight", "state": "0.state_weight", "bias": "0.bias"}
NAMES |= {"head": "head.weight", "head bias": "head.bias"}


def definitions(name, **parameters):
    """The names that a chapter defines, with its `result`, before anything is trained."""
    notebook = read(BOOK_ROOT / "notebooks" / f"{name}.ipynb")
    defaults, set_up, *_ = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = {"In": [defaults]}
    exec(defaults, names)
    names |= parameters
    exec(set_up, names)
    for cell in tagged(notebook, "definition"):
        exec(cell.source, names)
    torch.manual_seed(0)
    return names


def assert_same(ours, theirs, weights):
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-4)
    slopes = [torch.autograd.grad(loss, weights, retain_graph=True) for loss in (ours, theirs)]
    assert all(slope.norm() > 1e-6 for slope in slopes[0])
    torch.testing.assert_close(*slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("method", ["MF-RL", "first order", "second order"])
def test_mermaide(method):
    book = definitions("mermaide_from_scratch", horizon=20, size=8)
    result = book["result"]
    game = result.game
    agents = result.training
    meta = method != "MF-RL"
    policy, model = book["new_principal"](result, with_model=meta)
    model = model or {}
    for network in filter(None, (policy, model)):
        network["head"].data *= 100
    library, world = ({NAMES[name]: w for name, w in each.items()} for each in (policy, model))
    play = Rollouts(game, result.agent, agents, METHODS["MERMAIDE" if meta else method], world)
    if meta:
        usual, second = (torch.linspace(5, 0, 20), torch.tensor(0.05)), method == "second order"
        rollouts, baseline = [play(per_task(library, 15), 1)], Baseline(usual[0], usual[1] ** 2)
        theirs, fresh = maml_loss(play.method, rollouts[0], play, 3, baseline, 7e-4, 0.01, second)
        theirs, rollouts = theirs + WorldModel.loss(*rollouts[0].guesses()), [*rollouts, fresh]
    else:
        rollouts = [play(library, 4)]
        theirs = reinforce_loss(
            rollouts[0].logits(), rollouts[0].choices, rollouts[0].returns, 0.01
        )

    # The notebook meets the same luck, and is made to take the same choices.
    choices = iter([step for rollout in rollouts for step in rollout.choices.unbind(2)])
    luck = iter([agents.fork("practice", call) for call in range(2)])
    by_hand = book["play"]
    book["choose"] = lambda _: next(choices)
    book["play"] = lambda result, policy, model, _, episodes: by_hand(
        result, policy, model, next(luck), episodes
    )
    book["usual_returns"] = lambda *_: usual
    if meta:
        ours, played = book["maml"](result, policy, model, agents, second)
    else:
        ours, played = book["reinforce"](result, policy, None, agents)
    torch.testing.assert_close(played["returns"], rollouts[-1].returns)
    assert_same(ours, theirs, [*policy.values(), *model.values()])


def test_reactive_beats_each_learner_in_the_books_run():
    """The chapter says so, but its own check has to allow for a reader's processor."""
    notebook = read(BOOK_ROOT / "notebooks" / "mermaide_from_scratch.ipynb")
    scores = pd.read_csv(io.StringIO("".join(notebook.metadata.teachlib.results)), index_col="row")
    learners = scores.value[["REINFORCE", "With a world model", "MERMAIDE"]]
    assert learners.max() < scores.value["Reactive"]


def test_rl2rl():
    book = definitions("rl2rl_from_scratch")
    result = book["result"]
    actor = book["network"](result.game, 3)
    critic = book["network"](result.game, 1)
    agents = result.bandit.test_agents(4)
    states, actions, rewards = book["teach"](result, actor, agents)
    mdp = TeachingMDP(result.game, Summary(), result.bandit)
    seen = mdp.reset(agents)
    for step in range(mdp.horizon):
        np.testing.assert_allclose(seen, states[:, step], atol=1e-6)
        seen, earned = mdp.step(actions[:, step].numpy())
        np.testing.assert_allclose(earned, rewards[:, step])

    values = critic(states)[..., 0].detach()
    gains = book["advantages"](rewards, values, 0.95)
    torch.testing.assert_close(gains, ppo.advantages(rewards, values, 1.0, 0.95))
    old = book["log_chances"](actor, states, actions)[0].detach() + 0.3 * torch.randn(gains.shape)
    samples = [each.flatten(0, 1) for each in (states, actions, old, gains, gains + values)]
    ours = book["ppo_loss"](actor, critic, 0.1, *samples)
    stack = [each[None] for each in samples]
    theirs = ppo.PPO().losses(lambda s: (actor(s), critic(s)[..., 0]), 0.1, *stack).sum()
    assert_same(ours, theirs, [*actor.parameters(), *critic.parameters()])


def test_rl2rl_trains_with_the_exercises_critic_when_run_from_the_top(tmp_path):
    notebook = read(BOOK_ROOT / "notebooks" / "rl2rl_from_scratch.ipynb")
    usual = "critic = network(result.game, 1)"
    (training,) = [cell for cell in notebook.cells if usual in cell.source]
    training.source = training.source.replace(usual, "critic = Blind()")
    path = tmp_path / "rl2rl_from_scratch.ipynb"
    nbformat.write(notebook, path)
    execute(path, {"updates": 2, "output_dir": str(tmp_path)}, tmp_path)
    assert list(pd.read_csv(path.with_suffix(".csv")).row) == ["Before", "After"]
