"""What MERMAIDE's chapters share: runs in named groups, and a check that stored ones are real."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from teachlib.runs.replay import provenance_and_replay
from teachlib.runs.run import Record, Run
from teachlib.runs.runner import Runner

__all__ = ["obtain_groups", "provenance_and_replay"]

Name = TypeVar("Name")


def obtain_groups(runner: Runner, groups: Mapping[Name, Sequence[Run]]) -> dict[Name, list[Record]]:
    """Each group's records. The runs go to the runner together, so that no core waits."""
    records = iter(runner.obtain(run for group in groups.values() for run in group))
    return {name: [next(records) for _ in group] for name, group in groups.items()}
