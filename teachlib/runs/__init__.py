"""Settings in, stored runs out: on this machine or on a cluster."""

from teachlib.runs.mermaide_chapters import obtain_groups
from teachlib.runs.replay import provenance_and_replay
from teachlib.runs.run import Record, Result, Run, RunError, provenance
from teachlib.runs.runner import SHIPPED, Runner
from teachlib.runs.store import Store

__all__ = [
    "SHIPPED",
    "Record",
    "Result",
    "Run",
    "RunError",
    "Runner",
    "Store",
    "obtain_groups",
    "provenance",
    "provenance_and_replay",
]
