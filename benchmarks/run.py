"""A whole MERMAIDE run, tests included, against the time that its matrix products need."""

import time
from dataclasses import replace

from benchmarks.reinforce import peak_rate
from teachlib.agents import UCB
from teachlib.runs.mermaide import MermaideRun
from teachlib.training.recurrent import Recipe


def measure() -> str:
    run = MermaideRun("MERMAIDE", UCB(0.17), 0)
    replace(run, recipe=Recipe(updates=1), n_agents=2).compute()  # Loads the compiled loops.
    started = time.process_time()
    run.compute()
    seconds = time.process_time() - started
    # Both networks pass forwards through every episode. A pass backwards costs two such passes.
    shots, tested = run.episodes // run.recipe.episodes, len(run.tests) * run.n_agents
    passes = 2 * (run.episodes + 3 * tested) + 2 * (run.episodes + shots + tested)
    needed = passes * run.game.horizon * 3 * 2 * 3 * run.recipe.size**2 / peak_rate()
    return (
        f"run: training and testing MERMAIDE takes {seconds:.1f} s, and its products would take "
        f"{needed:.1f} s; share of the matrix-product peak {needed / seconds:.2f}"
    )
