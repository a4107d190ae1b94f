"""An edit to the plain code takes effect, since a kernel runs only where it agrees with it."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from teachlib.dice import Dice
from teachlib.kernels.gru_unroll import Unroll
from teachlib.paths import PACKAGE
from teachlib.principals import gru, stacked
from teachlib.store import held

PROBE = """
import numpy as np
import torch
from teachlib import UCB, IncentiveGame, MermaideRun, Recipe
from teachlib.dice import Dice
from teachlib.principals import gru, stacked

run = MermaideRun("MERMAIDE", UCB(0.17), 0, Recipe(2, size=8), IncentiveGame(horizon=9), 2)
trainer = run.trainer()
trainer.train()
network = stacked.StackedMLP([2, 3, 2], Dice.seeded(0, 1))
outputs = [network(torch.ones(1, 1, 2)) for _ in range(2)]
print(type(gru.start_pass(trainer.learner.policy, 1)).__name__, outputs[0].grad_fn.name())
print(trainer.learner.world_model["head.weight"].grad.norm().item(), outputs[0].sum().item())
"""
KERNELS = ["Unroll", "_BackpropagationBackward"]


def probe(folder, **environment):
    """Which code ran, a number from each network, and the lines of standard error."""
    environment = os.environ | {"PYTHONPATH": str(folder)} | environment
    done = subprocess.run(
        [sys.executable, "-c", PROBE], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    *ran, by_gru, by_tanh = done.stdout.split()
    return ran, [float(by_gru), float(by_tanh)], done.stderr.splitlines()


@pytest.fixture(scope="module")
def unedited():
    ran, numbers, said = probe(PACKAGE.parent)
    assert (ran, said) == (KERNELS, [])
    return numbers


@pytest.mark.parametrize(
    ("file", "edits"),
    [
        ("gru", {"(1 - update) * candidate + update * state": "candidate + 0 * update"}),
        ("gru", {"following.append(signal)": "following.append(signal.detach())"}),
        (
            "gru",
            {
                "uniform(1, 4 * size)": "uniform(1, 8 * size)",
                "bias.chunk(4, dim=-1)": "bias.chunk(8, dim=-1)[4:]",
            },
        ),
        ("stacked", {"torch.tanh(inputs @": "torch.relu(inputs @"}),
    ],
    ids=["no memory", "only the gradient", "other shapes", "relu"],
)
def test_an_edit_to_the_source_takes_effect_with_one_line(tmp_path, unedited, file, edits):
    path = Path(shutil.copytree(PACKAGE, tmp_path / "teachlib"), "principals", f"{file}.py")
    for old, new in edits.items():
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
    ran, numbers, (line,) = probe(tmp_path)
    assert f"teachlib.principals.{file}" in line
    untouched = [file != "gru", file != "stacked"]
    assert (np.array(ran) == KERNELS).tolist() == untouched
    assert np.isclose(numbers, unedited, rtol=1e-4).tolist() == untouched


def test_without_numbas_compiler_the_plain_code_gives_the_same_numbers(unedited):
    ran, numbers, (line,) = probe(PACKAGE.parent, NUMBA_DISABLE_JIT="1")
    assert ran[0] == "GRU"
    assert "the plain code runs" in line
    assert numbers == pytest.approx(unedited, rel=1e-4)


def uses_kernel():
    return type(gru.start_pass(gru.new_gru(3, 2, 4, 1, Dice.seeded(0, 1)), 1)) is Unroll


@pytest.mark.parametrize("name", ["gru_step", "network_step"])
def test_a_function_that_is_replaced_later_is_tried_again(monkeypatch, capsys, name):
    usual = getattr(gru, name)
    assert uses_kernel()
    monkeypatch.setattr(gru, name, lambda a, b, *rest: usual(a, 1.001 * b, *rest))
    assert [uses_kernel(), uses_kernel()] == [False, False]
    assert len(capsys.readouterr().err.splitlines()) == 1
    monkeypatch.setattr(gru, name, lambda *given: usual(*given))
    assert uses_kernel()


def test_so_is_one_whose_code_is_replaced_as_by_autoreload(monkeypatch):
    network = stacked.StackedMLP([2, 3, 2], Dice.seeded(0, 1))
    inputs = torch.ones(1, 1, 2)
    assert not torch.equal(network(inputs), inputs)
    monkeypatch.setattr(stacked.tanh_network, "__code__", (lambda inputs, layers: inputs).__code__)
    assert torch.equal(network(inputs), inputs)


@pytest.mark.parametrize(
    "mode",
    [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")],
    ids=["no_grad", "inference", "autocast"],
)
def test_the_trial_passes_in_any_mode_and_leaves_no_trace(monkeypatch, mode):
    def states():
        numpys = np.random.get_state()  # noqa: NPY002
        return [random.getstate(), numpys, torch.get_rng_state().numpy()]

    usual, before = gru.gru_step, states()
    monkeypatch.setattr(gru, "gru_step", lambda *given: usual(*given) + 0 * torch.rand(()))
    with mode():
        assert uses_kernel()
    monkeypatch.undo()
    np.testing.assert_equal(states(), before)
    for name in ("kernels.agreement", "principals.gru", "principals.stacked"):
        assert held.imported[f"teachlib.{name}"].altered() == []
