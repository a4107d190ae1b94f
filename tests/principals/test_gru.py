"""The plain GRU against PyTorch's, and the compiled one against the plain one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from teachlib.dice import Dice
from teachlib.kernels.gru_compiled import add_product
from teachlib.kernels.gru_unroll import Unroll
from teachlib.principals.gru import GRU, new_gru, start_pass
from teachlib.training.maml import per_task

STEPS, TASKS, EPISODES, FEATURES, SIZE = 7, 3, 6, 11, 12


def make_weights(sharing, dtype, device="cpu"):
    """Leaves, and the weights that a GRU is given: one network, shared by tasks, or one a task."""
    nets = [new_gru(FEATURES, 3, SIZE, 2, Dice.seeded(seed, 1)) for seed in range(TASKS)]
    count = TASKS if sharing == "own" else 1
    leaves = {
        name: torch.cat([2 * net[name] for net in nets[:count]]).to(device, dtype).requires_grad_()
        for name in nets[0]
    }
    return leaves, per_task(leaves, TASKS) if sharing == "shared" else leaves


def as_torch_names(weights, task):
    """One task's weights under the names and in the gate order of `nn.GRU`."""
    named = {}
    for depth in (0, 1):
        state, bias = weights[f"{depth}.state_weight"][task], weights[f"{depth}.bias"][task, 0]
        named[f"weight_ih_l{depth}"] = weights[f"{depth}.input_weight"][task].T
        named[f"weight_hh_l{depth}"] = state.roll(-SIZE, dims=1).T
        named[f"bias_ih_l{depth}"] = bias[SIZE:]
        named[f"bias_hh_l{depth}"] = torch.nn.functional.pad(bias[:SIZE], (2 * SIZE, 0))
    return named


def reference_logits(weights, inputs):
    weights = {name: weight.cpu().double() for name, weight in weights.items()}
    gru, logits = torch.nn.GRU(FEATURES, SIZE, 2).double(), []
    for task, part in enumerate(torch.tensor(inputs).chunk(len(weights["head.bias"]), dim=1)):
        states, _ = torch.func.functional_call(gru, as_torch_names(weights, task), part)
        logits.append(states @ weights["head.weight"][task] + weights["head.bias"][task])
    return torch.cat(logits, dim=1).transpose(0, 1)


def stepped(network, inputs):
    return np.stack([network.step(step) for step in inputs], axis=1)


def plain_logits(weights, inputs):
    plain = GRU({name: w.double() for name, w in weights.items()}, remembers=True)
    stepped(plain, inputs)
    return plain.logits()


def derivatives(logits, leaves, order):
    loss = logits.sin().sum()
    for remaining in reversed(range(order)):
        gradients = torch.autograd.grad(loss, list(leaves.values()), create_graph=remaining > 0)
        loss = sum(gradient.cos().sum() for gradient in gradients)
    return torch.cat([gradient.flatten() for gradient in gradients]).cpu().double()


CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("sharing", ["one", "shared", "own"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-11), (torch.float32, 1e-4)])
def test_values_and_derivatives_are_those_of_nn_gru(dtype, tolerance, sharing, order, device):
    leaves, weights = make_weights(sharing, dtype, device)
    inputs = Dice.seeded(0, STEPS).normal(TASKS * EPISODES, FEATURES)
    learning, playing = GRU(weights, remembers=True), GRU(weights)
    expected = reference_logits(weights, inputs)
    for network in (learning, playing):
        np.testing.assert_allclose(stepped(network, inputs), expected.detach(), atol=tolerance)
    ours, theirs = (
        derivatives(learning.logits(), leaves, order),
        derivatives(expected, leaves, order),
    )
    assert (ours - theirs).norm() < tolerance * theirs.norm()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("sharing", ["one", "shared", "own"])
def test_compiled_values_and_derivatives_are_the_plain_ones(sharing, order):
    leaves, weights = make_weights(sharing, torch.float32)
    inputs = Dice.seeded(0, STEPS).normal(TASKS * EPISODES, FEATURES)
    taped, untaped = Unroll(weights, TASKS * EPISODES, STEPS), Unroll(weights, TASKS * EPISODES)
    expected = plain_logits(weights, inputs)
    for unroll in (taped, untaped):
        np.testing.assert_allclose(stepped(unroll, inputs), expected.detach(), atol=1e-4)
    ours, theirs = derivatives(taped.logits(), leaves, order), derivatives(expected, leaves, order)
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


@pytest.mark.parametrize(
    ("size", "dtype", "kind"),
    [(8, torch.float32, Unroll), (7, torch.float32, GRU), (8, torch.float64, GRU)],
)
def test_the_plain_gru_serves_where_the_compiled_one_cannot(size, dtype, kind):
    weights = {n: w.to(dtype) for n, w in new_gru(FEATURES, 3, size, 1, Dice.seeded(0, 1)).items()}
    assert type(start_pass(weights, 2)) is kind


@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_tasks_that_step_in_pairs_leave_a_true_tape_of_any_length(steps):
    leaves, weights = make_weights("own", torch.float32)
    inputs = Dice.seeded(0, steps).normal(EPISODES, FEATURES).clip(0)  # Half of them are zero.
    unroll = Unroll(weights, EPISODES, steps)
    for step in inputs:
        unroll.step(step)
    ours = derivatives(unroll.logits(), leaves, 1)
    theirs = derivatives(plain_logits(weights, inputs), leaves, 1)
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


def test_lone_episodes_under_shared_weights_each_get_their_own_gradient():
    _, weights = make_weights("shared", torch.float32)
    inputs = Dice.seeded(0, 150).normal(TASKS, FEATURES)
    unroll = Unroll(weights, TASKS, len(inputs))
    for step in inputs:
        unroll.step(step)
    ours = derivatives(unroll.logits(), weights, 1)
    theirs = derivatives(plain_logits(weights, inputs), weights, 1)
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_share_of_the_episodes_can_be_differentiated_alone(dtype):
    leaves, weights = make_weights("one", dtype)
    inputs = Dice.seeded(0, STEPS).normal(EPISODES, FEATURES)
    unroll = start_pass(weights, EPISODES, STEPS)
    for step in inputs:
        unroll.step(step)
    ours = derivatives(unroll.logits(every=3), leaves, 1)
    theirs = derivatives(reference_logits(weights, inputs[:, ::3]), leaves, 1)
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


def test_huge_inputs_saturate_and_nan_spreads():
    _, weights = make_weights("one", torch.float32)
    inputs = 1e4 * Dice.seeded(0, 1).normal(2, FEATURES)
    inputs[0, 1, 0] = np.nan
    logits = Unroll(weights, 2).step(inputs[0])
    np.testing.assert_allclose(
        logits[0], reference_logits(weights, inputs)[0, 0].detach(), atol=1e-4
    )
    assert np.isnan(logits[1]).all()


@pytest.mark.parametrize("height", [1, 2, 3, 4, 5, 6, 7, 20])
@pytest.mark.parametrize("width", [4, 16, 64, 156])
def test_the_tiled_product_is_numpys_and_stays_in_its_columns(height, width):
    dice = Dice.seeded(0, 1)
    shapes = (height, width + 3), (9, height), (9, width + 1)
    total, columns, matrix = (dice.normal(*shape)[0].astype("f4") for shape in shapes)
    expected = total.copy()
    expected[:, 1:-2] += columns.T @ matrix[:, 1:]
    add_product(total[:, 1:], columns.T, matrix[:, 1:])
    np.testing.assert_allclose(total, expected, atol=1e-5)


@pytest.mark.parametrize(("tasks", "episodes"), [(1, 1), (2, 1), (2, 30), (1, 130)])
def test_compiled_gradients_are_the_plain_ones_at_full_size(tasks, episodes):
    inputs, found = Dice.seeded(0, STEPS).normal(tasks * episodes, FEATURES), []
    for dtype in (torch.float32, torch.float64):
        net = new_gru(FEATURES, 3, 128, 2, Dice.seeded(0, 1))
        leaves = {name: w.to(dtype).repeat(tasks, 1, 1).requires_grad_() for name, w in net.items()}
        unroll = start_pass(leaves, tasks * episodes, STEPS)
        for step in inputs:
            unroll.step(step)
        found.append(derivatives(unroll.logits(), leaves, 1))
    assert (found[0] - found[1]).norm() < 1e-5 * found[1].norm()


@pytest.mark.parametrize("shape", [(2, FEATURES - 1), (2, FEATURES + 1), (4, FEATURES)])
def test_inputs_of_another_shape_never_reach_the_compiled_loops(shape):
    unroll = Unroll(make_weights("one", torch.float32)[1], 2)
    with pytest.raises(ValueError, match=rf"shape \(2, {FEATURES}\).*another game"):
        unroll.step(np.zeros(shape))


@pytest.mark.parametrize(("taped", "taken"), [(0, 1), (3, 2), (3, 4)])
def test_logits_need_a_tape_that_is_just_full(taped, taken):
    unroll = Unroll(make_weights("one", torch.float32)[1], 2, taped)
    for _ in range(taken):
        unroll.step(np.zeros((2, FEATURES)))
    with pytest.raises(ValueError, match="taped_steps"):
        unroll.logits()


WITHOUT_A_CACHE = """
import tempfile

def refuse(*args, **kwargs):
    raise PermissionError

tempfile.TemporaryFile = refuse  # How Numba tries a folder. File modes would not stop root.

from teachlib.kernels import gru_compiled
from teachlib.principals.tracker import belief_ucb

assert belief_ucb.narrow.stats.cache_path is gru_compiled.advance.stats.cache_path is None
assert gru_compiled._sigmoid(0.0) == 0.5
"""


def test_compiled_modules_work_where_no_cache_can_be_written():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", WITHOUT_A_CACHE], env=environment, check=True)
