"""The book's tuned recipe for each of MERMAIDE's methods, and the runs that train with one."""

from dataclasses import replace
from typing import Any

from teachlib.agents.bandits import EXP3, Mixture
from teachlib.runs.mermaide import STATED, MermaideRun
from teachlib.runs.paper import SEEDS, TEST_AGENTS, TRAINING_AGENTS
from teachlib.training.recurrent import Recipe

TUNED: dict[str, dict[str, Any]] = {
    "MF-RL": {"rate": 3e-3},
    "MF-MAML": {"rate": 3e-3},  # Its second best: the best is unstable in longer training.
    "WM-RL": {"rate": 1e-3, "inner_rate": 2e-4},
    "MERMAIDE": {"rate": 3e-3},
}
"""Each method's best trial on validation agents, as changes to the stated recipe."""

MIXTURE_UPDATES = 1_000
"""That makes 128,000 episodes, as many as the Tracker trains on."""


def tuned(method: str, **changes: Any) -> Recipe:
    """The book's recipe for a method, with any changes that are not `None`."""
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(STATED, **TUNED.get(method, {}) | given)


def method_run(method: str, setting: str, seed: int, recipe: Recipe, **more: Any) -> MermaideRun:
    """A method trained on one setting, and tested on all ten and on EXP3."""
    tests = TEST_AGENTS | {"EXP3": EXP3()}
    return MermaideRun(method, TRAINING_AGENTS[setting], seed, recipe, tests=tests, **more)


def mixture_run(
    method: str, seed: int = SEEDS[0], updates: int = MIXTURE_UPDATES, **more: Any
) -> MermaideRun:
    """A method trained on a mixture of all the paper's settings, with new agents in each update."""
    recipe = tuned(method, updates=updates)
    return MermaideRun(
        method,
        Mixture(),
        seed,
        recipe,
        n_train_agents=32,
        fresh_agents=True,
        tests=TEST_AGENTS,
        **more,
    )
