"""Principals that teach learning agents: the library behind the book."""

from importlib import import_module
from typing import Any

from teachlib.store import held  # noqa: F401  It must see every other module being imported.

__version__ = "2.0.0"

HOMES = {
    "UCB": "agents.bandits",
    "EpsilonGreedy": "agents.bandits",
    "OneAtATime": "agents.single",
    "IncentiveGame": "games.incentive",
    "TeachingGame": "games.teaching",
    "TabularWorld": "games.tabular",
    "Reactive": "principals.rules",
    "WorldModel": "principals.world_model",
    "Variant": "principals.variant",
    "Recipe": "training.recurrent",
    "MermaideRun": "runs.mermaide",
    "TabularRun": "runs.tabular",
    "Runner": "store.runner",
    "leaderboard": "runs.leaderboard",
    "teaching_leaderboard": "runs.teaching_leaderboard",
    "Exam": "runs.scoring",
    "estimate": "report.estimates",
    "paired": "report.estimates",
    "Chapter": "notebook.chapter",
}
"""The names that most readers need. Each loads on first use, since some wait for PyTorch."""

__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"teachlib has no {name!r}. It has {', '.join(HOMES)}.")
    return getattr(import_module(f"teachlib.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *HOMES]
