"""Variants of MERMAIDE at the paper's size, against the kernel and against the plain GRU."""

import time
import timeit
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from teachlib import UCB, MermaideRun, Variant
from teachlib.kernels.gru_unroll import Unroll
from teachlib.principals.variant import Seen
from teachlib.training.mermaide import Adapting

State = tuple[Tensor, Tensor] | None


class Chances(Variant):
    def features(self, seen: Seen) -> np.ndarray:
        return np.column_stack([seen.code("last arm"), seen.code("last level"), seen.chances])


class LSTM(nn.Module):
    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(n_inputs, 128, 2)
        self.head = nn.Linear(128, n_outputs)

    def forward(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        outputs, state = self.lstm(inputs, state)
        return self.head(outputs), state


class Cells(nn.Module):
    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.lower = nn.LSTMCell(n_inputs, 128)
        self.upper = nn.LSTMCell(128, 128)
        self.head = nn.Linear(128, n_outputs)

    def forward(self, inputs: Tensor, states: tuple | None) -> tuple[Tensor, tuple]:
        lower, upper = states or (None, None)
        outputs = []
        for step in inputs:
            lower = self.lower(step, lower)
            upper = self.upper(lower[0], upper)
            outputs.append(upper[0])
        return self.head(torch.stack(outputs)), (lower, upper)


class WithLSTM(Variant):
    policy_network = LSTM


class WithCells(Variant):
    policy_network = Cells


def seconds(method: str | Variant) -> np.ndarray:
    """The least time of an update, and of the one-shot test of 25 agents."""
    run = MermaideRun(method, UCB(0.17), 0)
    trainer = run.trainer()
    networks = trainer.learner.policy, trainer.learner.world_model
    principal = Adapting(run.variant, *networks, baseline=trainer.learner.baseline, rate=7e-4)
    works = trainer.update, lambda: run.test(principal, run.agent, run.game.population(25))
    return np.min([timeit.repeat(w, timer=time.process_time, number=1, repeat=3) for w in works], 1)


def measure() -> str:
    times = {"MERMAIDE": seconds("MERMAIDE"), "other inputs": seconds(Chances())}
    with patch.object(Unroll, "can_run", return_value=False):
        times["the plain GRU"] = seconds("MERMAIDE")
    times |= {"nn.LSTM": seconds(WithLSTM()), "nn.LSTMCell": seconds(WithCells())}
    parts = (f"{name} {update:.2f} and {test:.2f}" for name, (update, test) in times.items())
    slowest = np.max([times["nn.LSTM"], times["nn.LSTMCell"]] / times["the plain GRU"])
    return (
        f"variants: seconds for an update and for a test of 25 agents: {', '.join(parts)}; the "
        f"slowest LSTM over the plain GRU {slowest:.1f}"
    )
