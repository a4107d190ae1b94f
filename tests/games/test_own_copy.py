import threading

import numpy as np
import pytest
import torch

from teachlib import UCB, Exam, IncentiveGame, Runner, leaderboard
from teachlib.games.moves import own_copy
from teachlib.principals.rules import NoIntervention

EXAM = Exam({"a": UCB(0.2), "b": UCB(0.2)}, IncentiveGame(horizon=5), n_agents=3, shots=1)


class Learns:
    """Pays once a shot has moved its weight, and keeps tensors from inside a graph."""

    def __init__(self):
        self.network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.network.weight)
        self.optimiser = torch.optim.SGD(self.network.parameters(), lr=1)
        self.loss = self.network(torch.ones(1)).sum()
        self.network.hidden = self.network(torch.ones(1))

    def reset(self, game, dice):
        self.n_episodes = len(dice)

    def act(self, view):
        return np.full(self.n_episodes, float(self.network.weight.item() == 1))

    def after_shot(self, played):
        self.optimiser.zero_grad()
        self.loss = -self.network(torch.ones(1)).sum()
        self.loss.backward()
        self.optimiser.step()


def test_each_setting_has_its_own_network_with_the_optimiser_still_tied_to_it():
    principal = Learns()
    assert (EXAM.sit(principal)["cost"] == 5).all()
    assert principal.network.weight.item() == 0


def test_a_function_that_closes_over_the_principal_follows_the_copy():
    principal = Learns()
    principal.whose = lambda: principal
    copied = own_copy(principal)
    assert copied.whose() is copied


NOTEBOOK = """
import threading

LOCK, level, calls = threading.Lock(), 0, []

def current():
    return level

class Mine:
    history = []

    def __init__(self):
        self.current, self.bound = current, self.act

    def act(self):
        with LOCK:
            calls.append(level)
"""


def test_a_notebooks_class_and_globals_stay_live():
    names = {"__name__": "__main__"}
    exec(NOTEBOOK, names)
    kind = names["Mine"]
    before = dict(vars(kind))
    copied = own_copy(kind())
    assert type(copied) is kind
    assert all(vars(kind)[name] is member for name, member in before.items())
    names["level"] = 1
    copied.bound()
    kind().act()
    assert (copied.current(), names["calls"]) == (1, [1, 1])


def test_what_cannot_be_copied_is_refused_with_its_kind():
    principal = NoIntervention()
    principal.guard = [threading.Lock()]
    with pytest.raises(ValueError, match=r"NoIntervention cannot be copied.*_thread.lock"):
        own_copy(principal)


def test_such_a_principal_is_listed_in_the_failures(tmp_path):
    principal = Learns()
    principal.guard = threading.Lock()
    board = leaderboard({"Mine": principal}, Runner(tmp_path, n_jobs=1), EXAM, learners={})
    assert "_thread.lock" in board.failures["Mine"]
