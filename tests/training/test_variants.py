"""A reader's variant of MERMAIDE goes through the code of the paper's methods."""

import importlib
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from test_recurrent_training import GAME, Hooked, small_run
from torch import nn

from teachlib import UCB, Exam, Runner, Variant, leaderboard
from teachlib.kernels.gru_unroll import Unroll
from teachlib.limits import SettingError
from teachlib.principals.gru import network_step
from teachlib.principals.recurrent import METHODS, Method
from teachlib.runs.leaderboard import over_seeds
from teachlib.runs.mermaide import principal_of, world_model_of
from teachlib.training.maml import adapt, per_task


class LSTM(nn.Module):
    def __init__(self, n_inputs, n_outputs, **options):
        super().__init__()
        self.lstm = nn.LSTM(n_inputs, 8, **options)
        self.head = nn.Linear(8 * (1 + self.lstm.bidirectional), n_outputs)
        nn.init.uniform_(self.lstm.weight_ih_l0, -2, 2)

    def forward(self, inputs, state):
        outputs, state = self.lstm(inputs, state)
        return self.head(outputs), state


class Cell(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.cell, self.head = nn.LSTMCell(n_inputs, 8), nn.Linear(8, n_outputs)
        self.unused = nn.Parameter(torch.zeros(()))
        self.register_buffer("offset", torch.randn(n_inputs))

    def forward(self, inputs, state):
        outputs = []
        for step in inputs:
            state = self.cell(step + self.offset, state)
            outputs.append(state[0])
        return self.head(torch.stack(outputs)), state


def variant(**parts):
    return type("Mine", (Variant,), parts)()


def computed(method, **recipe):
    result = small_run(method, **{"updates": 3, "inner_rate": 0.1} | recipe).compute()
    return result.arrays | result.weights


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / "store", n_jobs=1, progress=False)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("MERMAIDE", Variant()),
        ("SB-MAML", Method(("next arm",), meta_learns=True)),
        ("WM-RL", variant(inputs=("predicted arm",), meta_learns=False)),
    ],
)
def test_a_variant_that_changes_nothing_is_the_papers_method(name, method):
    np.testing.assert_equal(computed(method), computed(name))


def test_a_dataclass_with_settings_of_its_own_keeps_its_class_attributes():
    @dataclass(frozen=True)
    class Scaled(Variant):
        scale: float
        inputs = METHODS["MF-RL"].inputs
        meta_learns = False

        def features(self, seen):
            return self.scale * super().features(seen)

    np.testing.assert_equal(computed(Scaled(1.0)), computed("MF-RL"))
    assert (computed(Scaled(3.0))["curve"] != computed("MF-RL")["curve"]).any()


@pytest.mark.parametrize("meta_learns", [False, True])
def test_lstms_learn_to_pay_once_and_to_foresee(meta_learns):
    method = variant(policy_network=LSTM, world_network=LSTM, meta_learns=meta_learns)
    arrays = small_run(method, Hooked(), updates=60, rate=0.03, episodes=6).compute().arrays
    assert arrays["curve"][0] < 3
    assert arrays["scores/own"].mean() > 8.5
    assert arrays["world_accuracy/own"].mean() > 0.97


class SameGRU(nn.Module):
    """The library's GRU, as a module with the given weights."""

    def __init__(self, weights):
        super().__init__()
        self.names = list(weights)
        self.values = nn.ParameterList(weight[0].detach().clone() for weight in weights.values())

    def forward(self, inputs, states):
        weights, steps = dict(zip(self.names, self.values, strict=True)), []
        states = states or [torch.zeros(inputs.shape[1], 8)] * 2
        for step in inputs:
            logits, states = network_step(weights, step, states)
            steps.append(logits)
        return torch.stack(steps), states


@pytest.mark.parametrize("second_order", [False, True])
def test_the_gru_as_a_module_gets_the_gradients_of_the_kernel(second_order):
    run = small_run("MERMAIDE", inner_rate=0.1, second_order=second_order)
    ours = run.trainer()
    method = variant(
        policy_network=lambda *_: SameGRU(ours.learner.policy),
        world_network=lambda *_: SameGRU(ours.learner.world_model),
    )
    theirs = replace(run, method=method).trainer()
    assert ours.update() == theirs.update()
    for part in ("policy", "world_model"):
        found, expected = (getattr(each.learner, part).values() for each in (theirs, ours))
        torch.testing.assert_close([w.grad for w in found], [w.grad for w in expected])


@pytest.mark.parametrize("network", [LSTM, Cell])
def test_a_module_trains_at_second_order_and_its_record_plays_again(runner, network):
    method = variant(policy_network=network, world_network=network)
    run = small_run(method, updates=2, inner_rate=0.1, second_order=True)
    (record,) = runner.obtain([run])
    for shots in (0, 1):
        with torch.inference_mode():
            played = GAME.play(run.agent, principal_of(record), run.population(), shots)
        np.testing.assert_equal(played.score, record["scores/own"][shots])
    unadapted = GAME.play(run.agent, principal_of(record), run.population())
    accuracy = world_model_of(record).accuracy(unadapted)
    np.testing.assert_allclose(accuracy, record["world_accuracy/own"], rtol=1e-6)


def test_the_seed_alone_decides_a_modules_first_weights():
    def first(seed, **parts):
        run = replace(small_run(variant(policy_network=LSTM, **parts)), seed=seed)
        torch.rand(1)
        before = torch.get_rng_state()
        weights = run.trainer().learner.policy["head.weight"]
        assert torch.equal(torch.get_rng_state(), before)
        return weights

    assert torch.equal(first(1), first(1, revision=1))
    assert not torch.equal(first(1), first(2))


def test_features_are_shown_the_episode_so_far_and_keep_the_kernel():
    shown = []

    def features(self, seen):
        shown.append(seen)
        return np.column_stack([seen.chances, np.full(len(seen.arms), seen.t)])

    trainer = small_run(variant(features=features)).trainer()
    rollout = trainer.play(trainer.learner.policy, 1)
    assert type(rollout.acting) is type(rollout.guessing) is Unroll
    steps = shown[-GAME.horizon :]
    assert [seen.t for seen in steps] == list(range(1, GAME.horizon + 1))
    np.testing.assert_equal(steps[-1].arms, np.c_[[-1] * 4, rollout.arms[:, 0, :-1]])
    np.testing.assert_equal(steps[-1].levels, np.c_[[0] * 4, rollout.choices[:, 0, :-1] / 2])
    assert steps[-1].next_arm is None
    expected = rollout.guesses()[0].softmax(-1).detach().transpose(0, 1)
    np.testing.assert_allclose([seen.chances for seen in steps], expected, atol=1e-6)


def test_the_shots_loss_serves_in_training_and_in_the_test():
    doubled = variant(shot_loss=lambda self, loss, shot, advantages: 2 * loss)
    np.testing.assert_equal(
        computed(doubled, inner_rate=0.125), computed("MERMAIDE", inner_rate=0.25)
    )


@pytest.mark.parametrize(
    ("parts", "still"),
    [
        ({"training_loss": lambda self, loss, played: 0 * loss}, "policy"),
        ({"world_loss": lambda self, logits, arms: 0 * logits.sum()}, "world_model"),
    ],
)
def test_a_network_learns_from_the_variants_loss_alone(parts, still):
    run = small_run(variant(**parts))
    trainer = run.trainer()
    trainer.update()
    for part in ("policy", "world_model"):
        before, after = (getattr(t.learner, part)["head.bias"] for t in (run.trainer(), trainer))
        assert torch.equal(before, after) == (part == still)


@pytest.mark.parametrize("network", [lambda *_: None, LSTM], ids=["GRU", "LSTM"])
@pytest.mark.parametrize("adapts_head", [True, False])
def test_a_shot_may_adapt_some_weights_and_leave_the_rest_shared(network, adapts_head):
    def shot_step(self, before, after):
        return {n: (after if n.startswith("head") == adapts_head else before)[n] for n in before}

    method = variant(shot_step=shot_step, policy_network=network)
    trainer = small_run(method).trainer()
    shot = trainer.play(per_task(trainer.learner.policy, 4), 1)
    mixed = adapt(method, shot, trainer.learner.baseline, 0.1)
    assert len(mixed["head.bias"].detach().unique(dim=0)) == (4 if adapts_head else 1)
    outcomes = []
    for weights in (mixed, {name: weight.contiguous() for name, weight in mixed.items()}):
        rollout = small_run(method).trainer().play(weights, 3)
        slopes = torch.autograd.grad(rollout.logits().sin().sum(), list(mixed.values()))
        outcomes.append([rollout.choices, *slopes])
    torch.testing.assert_close(*outcomes)


class OnlyLogits(LSTM):
    def forward(self, inputs, state):
        return super().forward(inputs, state)[0]


class Forgets(LSTM):
    def forward(self, inputs, state):
        return super().forward(inputs, None)


class SeesAhead(nn.Module):
    """Every step reads the mean of all the inputs at hand, as attention without a mask does."""

    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.head = nn.Linear(n_inputs, n_outputs)

    def forward(self, inputs, state):
        so_far = inputs if state is None else torch.cat([state, inputs])
        return self.head(inputs + so_far.mean(dim=0)), so_far


def lstm_with(**options):
    return {"policy_network": lambda _, *shape: LSTM(*shape, **options)}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"features": lambda _, seen: seen.arms[:, -1]}, r"Mine.features must .* not \(2,\)"),
        ({"features": lambda _, seen: seen.chances.T}, r"\(2, any\), not \(3, 2\)"),
        ({"features": lambda _, seen: [seen.chances]}, "one array .* not list"),
        ({"features": lambda _, seen: seen.arms}, r"as wide at every step: here \(4, 1\)"),
        ({"features": lambda _, seen: np.nan * seen.chances}, "features gave NaN"),
        ({"features": lambda _, seen: seen.code("next arm")}, "no input 'next arm'"),
        ({"features": lambda _, seen: seen.chances, "inputs": ()}, "needs a world model"),
        ({"inputs": ("last arms",)}, "no input 'last arms'"),
        ({"policy_network": lambda _, n, __: LSTM(n, 5)}, r"here \(2, 3, 3\).*2, 3, 5"),
        ({"policy_network": lambda _, __, n: LSTM(99, n)}, "LSTM fails on inputs .*10 features"),
        ({"policy_network": lambda _, n, __: nn.Linear(n, 3)}, r"forward\(inputs, state\)"),
        ({"world_network": OnlyLogits}, "OnlyLogits.forward must return a pair"),
        ({"policy_network": Forgets}, "go on from the state"),
        ({"policy_network": SeesAhead}, "causal mask"),
        ({"feature": lambda _, seen: seen.chances}, r"nothing calls \['feature'\]"),
        ({"meta_learn": False, "revision": 1}, r"nothing calls \['meta_learn'\]"),
        (lstm_with(batch_first=True), "no batch_first"),
        (lstm_with(num_layers=2, dropout=0.5), "no dropout"),
        (lstm_with(bidirectional=True), "later step"),
        ({"shot_loss": lambda _, loss, shot, __: shot.logits()}, "shot_loss must return one"),
        ({"training_loss": lambda _, loss, __: loss.item()}, "training_loss must return one"),
        ({"world_loss": lambda *_: None}, "world_loss must return one"),
    ],
)
def test_a_mistake_is_refused_by_its_cause(parts, cause):
    with pytest.raises(SettingError, match=cause):
        small_run(variant(**parts)).trainer().update()


def test_a_class_is_refused_in_the_place_of_its_instance():
    with pytest.raises(SettingError, match=r"such as Mine\(\)"):
        small_run(Variant)


VOUCHED = """
import os
from pathlib import Path

from teachlib import Variant


class Doubled(Variant):
    revision = 1

    def shot_loss(self, loss, shot, advantages):
        Path(__file__).with_name(f"{os.getpid()}.ran").touch()
        return 2 * loss
"""


def test_with_a_revision_it_is_stored_goes_to_workers_and_trains_once(
    runner, tmp_path, monkeypatch
):
    monkeypatch.setattr("teachlib.store.workers._WORTH_A_WORKER", 0)  # Or runs so small stay here.
    (tmp_path / "doubled.py").write_text(VOUCHED)
    monkeypatch.syspath_prepend(tmp_path)
    run = small_run(importlib.import_module("doubled").Doubled(), updates=2)
    monkeypatch.setitem(sys.modules, "doubled", sys.modules.pop("doubled"))
    first, _ = replace(runner, n_jobs=2).obtain([run, replace(run, seed=1)])
    pids = {path.stem for path in tmp_path.glob("*.ran")}
    assert pids - {str(sys.modules["doubled"].os.getpid())}
    again, other = runner.obtain([run, replace(run, tests={"other": UCB(1)})])
    assert [record.source for record in (first, again, other)] == ["trained", "stored", "tested"]
    np.testing.assert_equal(again.arrays, run.compute().arrays)


def test_without_a_revision_it_trains_each_time_and_enters_a_board(runner):
    run = small_run(variant(policy_network=LSTM), updates=2, inner_rate=0.1)
    records = [runner.obtain([run])[0] for _ in range(2)]
    assert [record.source for record in records] == ["trained"] * 2
    board = leaderboard(None, runner, Exam(run.tests, GAME, 10, shots=1), {"Mine": run})
    np.testing.assert_equal(board["Mine"].scores[0], records[0]["scores/own"][1])
    means = over_seeds(board, runner, seeds=(0, 1))
    np.testing.assert_equal(means["Mine"][0], records[0]["scores/own"][1])
