"""Tiny whole runs of every kind of training, whose results show whether the training has changed.

The book's own runs cannot: rounding differs between processors, tips a choice somewhere in their
millions of steps, and they drift. These take a few hundred steps, so that seldom happens.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from teachlib.agents import EXP3, UCB, EpsilonGreedy, Mixture, Thompson
from teachlib.agents.controls import Choosy, Wanderer
from teachlib.arrays import Floats
from teachlib.games.grid import GridWorld
from teachlib.games.incentive import IncentiveGame
from teachlib.games.stackelberg import StackelbergGame
from teachlib.games.teaching import TeachingGame
from teachlib.games.teaching_mdp import Truncated
from teachlib.paths import RESULTS
from teachlib.principals.recurrent import METHODS
from teachlib.runs.generalist import GeneralistRun
from teachlib.runs.mermaide import MermaideTraining, ShotsRun
from teachlib.runs.regret import SMALL_GAME, RegretRun
from teachlib.runs.rl2rl import TeachingRun
from teachlib.runs.rl2rl_grid import GridRun
from teachlib.runs.scoring import Exam
from teachlib.runs.stackelberg import StackelbergRun
from teachlib.runs.tracker import TrackerRun
from teachlib.store.record import read_arrays
from teachlib.store.run import Run, computed
from teachlib.training.generalist import Schooling
from teachlib.training.ppo import PPO
from teachlib.training.recurrent import Recipe
from teachlib.training.sac import SAC
from teachlib.training.stackelberg import Pretraining

PATH = RESULTS / "miniatures.npz"

_SEEDS = (1, 2, 3)
"""A tipped choice spoils one seed's run, and a change in the training spoils them all."""


def miniatures(seed: int) -> dict[str, Run]:
    game, teaching = IncentiveGame(horizon=16, n_arms=4, target=2), TeachingGame(horizon=12)
    recipe, ppo = Recipe(12, rate=0.01, inner_rate=0.01, size=4), PPO(12, agents_per_update=4)
    tests: dict[str, Any] = {"UCB": UCB(0.17), "greedy": EpsilonGreedy(0.3), "EXP3": EXP3()}
    mermaide = MermaideTraining("MERMAIDE", EpsilonGreedy(0.1), seed, recipe, game, 2)
    teacher = TeachingRun(teaching, ppo, hidden=(4,), seed=seed, count=2, test_agents=4)
    stackelberg = StackelbergGame(0.1), seed, Pretraining(24, 8), 4, (1.0, 10.0), (0, 2), 8, 8
    return {
        **{method: replace(mermaide, method=method) for method in METHODS},
        "second order": replace(
            mermaide, recipe=replace(recipe, second_order=True, sampling_term=True)
        ),
        "plain": replace(mermaide, recipe=recipe.plain(), agent=Choosy()),
        "wanderers": replace(mermaide, agent=Wanderer(3)),
        "mixture": replace(mermaide, agent=Mixture(), fresh_agents=True),
        "shots": ShotsRun(**vars(mermaide), tests=tests, n_agents=4, shots=3),
        "Stackelberg MAML": StackelbergRun("MAML", *stackelberg),
        "Stackelberg pretrained": StackelbergRun("Pretrained", *stackelberg),
        "PPO": teacher,
        "SAC": replace(teacher, learner=SAC(12, 2, 2, 16)),
        "truncated": replace(
            teacher, game=replace(teaching, agent=Thompson()), features=Truncated(2)
        ),
        "regret": RegretRun(replace(teacher, game=SMALL_GAME)),
        "grid": GridRun(GridWorld(3, (0, 0), (0, 2), (2, 1), horizon=16), ppo, (4,), seed, 4),
        "tracker": TrackerRun(seed, ppo, hidden=(4,), exam=Exam(tests, game, 4)),
        "generalist": GeneralistRun(seed, Schooling(3, agents=2, minibatch=2), game),
        "RL2": GeneralistRun(seed, Schooling(1, agents=2, told=False), game, shared=False),
    }


def _numbers(run: Run) -> Floats:
    result = computed(run)
    arrays = result.arrays | result.weights
    return np.concatenate([arrays[name].ravel() for name in sorted(arrays)], dtype=np.float32)


def is_unchanged(name: str) -> bool:
    """Whether the miniature gives the results and weights on record, to half precision."""
    recorded = read_arrays(PATH)

    def agrees(seed: int) -> bool:
        then, now = recorded.get(f"{name}, seed {seed}"), _numbers(miniatures(seed)[name])
        return then is not None and then.shape == now.shape and np.allclose(now, then, 2e-3, 2e-3)

    return any(map(agrees, _SEEDS))


def record(kinds: Collection[str]) -> None:
    """Put on record what the miniatures of these kinds give now."""
    recorded: dict[str, Any] = read_arrays(PATH) if PATH.exists() else {}
    for seed in _SEEDS:
        for name, run in miniatures(seed).items():
            if run.kind in kinds:
                recorded[f"{name}, seed {seed}"] = _numbers(run)
    np.savez_compressed(PATH, **recorded)
