"""The chapters that build the methods by hand compute the library's losses and gradients."""

import io

import numpy as np
import pandas as pd
import pytest
import torch

from teachlib.games.teaching_mdp import Summary, TeachingMDP
from teachlib.paths import BOOK_ROOT
from teachlib.principals.recurrent import METHODS
from teachlib.principals.world_model import WorldModel
from teachlib.publishing.notebooks import read, tagged
from teachlib.training import ppo
from teachlib.training.maml import Baseline, maml_loss, per_task
from teachlib.training.mermaide import Practice
from teachlib.training.reinforce import reinforce_loss

NAMES = {"input": "0.input_weight", "state": "0.state_weight", "bias": "0.bias"}
NAMES |= {"head": "head.weight", "head bias": "head.bias"}


def definitions(name, **parameters):
    notebook, names = read(BOOK_ROOT / "notebooks" / f"{name}.ipynb"), {}
    defaults, set_up, *_ = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    exec(defaults, names)
    names |= parameters
    exec(set_up.rpartition("chapter =")[0], names)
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
    game, agents, meta = book["game"], book["training"], method != "MF-RL"
    policy = book["new_network"](book["N_SEEN"] + meta * game.n_arms, 3)
    model = book["new_network"](book["N_SEEN"], game.n_arms) if meta else {}
    for network in filter(None, (policy, model)):
        network["head"].data *= 100
    library, world = ({NAMES[name]: w for name, w in each.items()} for each in (policy, model))
    play = Practice(game, book["agent"], agents, METHODS["MERMAIDE" if meta else method], world)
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
    luck, by_hand = iter([agents.fork("practice", call) for call in range(2)]), book["play"]
    book["choose"] = lambda _: next(choices)
    book["play"] = lambda policy, model, _, episodes: by_hand(policy, model, next(luck), episodes)
    book["usual_returns"] = lambda *_: usual
    if meta:
        ours, played = book["maml"](policy, model, agents, second)
    else:
        ours, played = book["reinforce"](policy, None, agents)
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
    actor, critic, agents = book["network"](3), book["network"](1), book["bandit"].test_agents(4)
    states, actions, rewards = book["teach"](actor, agents)
    mdp = TeachingMDP(book["game"], Summary(), book["bandit"])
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
