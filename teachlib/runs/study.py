"""The runs that ask when meta-learning and the world model help."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from teachlib.agents.controls import Choosy, Wanderer
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.recurrent import METHODS
from teachlib.runs.mermaide import (
    MORE_SEEDS,
    SEEDS,
    STATED,
    TEST_AGENTS,
    TRAINING_AGENTS,
    MermaideRun,
    MermaideTraining,
    ShotsRun,
    family_of,
    method_run,
)
from teachlib.runs.run import Record
from teachlib.training.recurrent import Recipe

FOUR = tuple(name for name, method in METHODS.items() if not method.oracle)
"""The methods without an oracle."""

SIX_SEEDS = SEEDS + MORE_SEEDS
TEN_SEEDS = (*SIX_SEEDS, 13, 28, 92, 14)
RANKING_SEEDS = (*TEN_SEEDS, 15, 29, 93, 16, 30, 94)

UPDATES = STATED.updates
STRETCH = {"WM-RL": 3}
"""How many times `UPDATES` a slow learner trains for, so that its curves are flat."""

TUNING_SETTINGS, TUNING_SEED = ("beta=0.67", "epsilon=0.1"), 1
RATES = (1e-3, 3e-3, 6e-3)
SHOT_SIZES = (2e-4, 7e-4, 2e-3, 7e-3, 2e-2)

BEST_RATES = {"MF-RL": 3e-3, "MF-MAML": 6e-3, "WM-RL": 1e-3, "MERMAIDE": 3e-3}
TUNED: dict[str, dict[str, Any]] = {
    "MF-RL": {"rate": 3e-3},
    "MF-MAML": {"rate": 3e-3},  # Its second best: the best is unstable in longer training.
    "WM-RL": {"rate": 1e-3, "inner_rate": 2e-4},
    "MERMAIDE": {"rate": 3e-3},
}
"""Each method's best trial, as changes to the stated recipe. A test holds these to the trials."""


def tuned(method: str, **changes: Any) -> Recipe:
    """The book's recipe for a method, with any changes that are not `None`."""
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(STATED, **TUNED.get(method, {}) | given)


def seeds_of(method: str, seeds: Sequence[int] = RANKING_SEEDS) -> Sequence[int]:
    """A method that trains for longer takes only the first six."""
    return seeds[:6] if method in STRETCH else seeds


def late_rise(record: Record) -> float:
    """The mean training score in the last sixth of the updates, less that in the sixth before."""
    curve = record["curve"].astype(float)
    sixth = max(len(curve) // 6, 1)
    return float(curve[-sixth:].mean() - curve[-2 * sixth :][:sixth].mean())


def trials(method: str) -> list[dict[str, Any]]:
    """Three rates, and then seven variations on the best of them."""
    variations: list[dict[str, Any]] = [
        *({"entropy_bonus": bonus} for bonus in (0.003, 0.03)),
        *({"inner_rate": size} for size in (2e-4, 3e-3)),
    ]
    if METHODS[method].meta_learns:
        more: list[dict[str, Any]] = [{}, {"inner_rate": 2e-4}, {"sampling_term": True}]
        variations += [{"second_order": True} | change for change in more]
    else:
        variations += [{"entropy_bonus": 0.02}, {"entropy_bonus": 0.1}, {"inner_rate": 1.5e-3}]
    best = {"rate": BEST_RATES[method]}
    return [{"rate": rate} for rate in RATES] + [best | change for change in variations]


def trial_runs(method: str, recipe: Recipe) -> list[MermaideRun]:
    """One trial: a run for each algorithm, scored on that algorithm's validation agents."""
    return [
        MermaideRun(
            method, a, TUNING_SEED, recipe, tests=family_of(a), n_agents=100, split="validation"
        )
        for a in map(TEST_AGENTS.__getitem__, TUNING_SETTINGS)
    ]


def long_trials(
    rate: float, seeds: Sequence[int], updates: int = UPDATES
) -> list[MermaideTraining]:
    """MF-MAML at this rate and at full length, in every training setting."""
    recipe = tuned("MF-MAML", rate=rate, updates=updates)
    settings = product(TRAINING_AGENTS.values(), seeds[:3])
    return [MermaideTraining("MF-MAML", agent, seed, recipe) for agent, seed in settings]


def shot_control(method: str, seed: int, updates: int = 150) -> MermaideRun:
    """A game in which only the shot can reveal what the agent needs."""
    game = IncentiveGame(horizon=12, n_arms=3, target=1, noise=0)
    recipe = Recipe(updates, rate=3e-3, inner_rate=0.3, size=16)
    return MermaideRun(method, Choosy(), seed, recipe, game, tests={"own": Choosy()})


def model_control(method: str, seed: int, updates: int = 200) -> MermaideRun:
    """A game in which a payment is worth making only if the coming pull is foreseen."""
    game = IncentiveGame(horizon=40, target=9, noise=0, levels=(0, 0.25), penalty=4)
    recipe = Recipe(updates, rate=0.01, size=32)
    return MermaideRun(method, Wanderer(), seed, recipe, game, tests={"own": Wanderer()})


def collapse_run(method: str, seed: int, recipe: Recipe) -> MermaideRun:
    """Table 6's last block, where the paper's SB-RL prints 49 (46) at ε = 0.1."""
    tests = {name: TEST_AGENTS[name] for name in ("epsilon=0.1", "epsilon=0.5")}
    return MermaideRun(method, tests["epsilon=0.5"], seed, recipe, tests=tests, n_agents=100)


def shots_run(method: str, seed: int, recipe: Recipe, **more: Any) -> ShotsRun:
    """Trained on β = 0.17, and tested there, on another β and on the other algorithm."""
    tests = {name: TEST_AGENTS[name] for name in ("beta=0.17", "beta=0.67", "epsilon=0.3")}
    return ShotsRun(method, tests["beta=0.17"], seed, recipe, tests=tests, **more)


def study_runs(seeds: Sequence[int] = SIX_SEEDS) -> dict[str, Sequence[MermaideTraining]]:
    """All of them at the chapters' defaults, by experiment."""
    shot_takers = [(m, seed, tuned(m)) for m, seed in product(("MF-RL", "MERMAIDE"), seeds)]
    return {
        "trials": [r for m in FOUR for t in trials(m) for r in trial_runs(m, Recipe(**t))],
        "long trials": long_trials(BEST_RATES["MF-MAML"], seeds),
        "main": [
            method_run(method, setting, seed, tuned(method, updates=updates))
            for setting, method in product(TRAINING_AGENTS, FOUR)
            for updates in sorted({UPDATES, STRETCH.get(method, 1) * UPDATES})
            for seed in seeds_of(method)
        ],
        "controls": [
            *(shot_control(method, seed) for method, seed in product(("MF-RL", "MF-MAML"), seeds)),
            *(model_control(method, seed) for method, seed in product(("MF-RL", "WM-RL"), seeds)),
        ],
        "collapse": [
            collapse_run(*settings)
            for settings in product(("SB-RL", "SB-MAML"), TEN_SEEDS, (Recipe().plain(), Recipe()))
        ],
        "shots": [
            *(shots_run(*settings) for settings in shot_takers),
            *(shots_run(*s, shots=1, test_rate=size) for s in shot_takers for size in SHOT_SIZES),
        ],
    }
