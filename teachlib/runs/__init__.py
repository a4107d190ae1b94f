"""The kinds of run, exams and boards that a reader calls, and the store's names that they need."""

from teachlib.store.folder import Store
from teachlib.store.record import Record, provenance
from teachlib.store.replay import provenance_and_replay
from teachlib.store.run import Result, Run, RunError
from teachlib.store.runner import Runner, obtain_groups
from teachlib.store.shipped import SHIPPED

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
