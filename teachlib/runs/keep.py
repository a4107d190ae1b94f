"""`teachlib keep`: replay the book's runs, and if they agree, keep them under the edited source."""

import json
from collections import defaultdict
from collections.abc import Sequence

import joblib

from teachlib.runs.catalogue import book_runs
from teachlib.runs.equal_sources import EqualSources
from teachlib.runs.identity import digest
from teachlib.runs.origin import Origins
from teachlib.runs.replay import can_rescore, rescored_share, retrained_share
from teachlib.runs.run import Record, Run, RunError
from teachlib.runs.runner import SHIPPED
from teachlib.runs.store import AnyCode, changes, library_of
from teachlib.source import digests, library_files

_AGREED = 0.95
"""The share of a replay that must be as recorded. Rounding tips a choice in the odd episode."""


def keep(n_jobs: int = -1, runs: Sequence[Run] | None = None) -> None:
    """Declare today's source equal to the stored runs', for each kind of run that agrees."""
    store, origins, source = AnyCode(SHIPPED.folder, "shipped"), Origins(), digests(library_files())
    affected: dict[str, list[Record]] = defaultdict(list)
    current: dict[str, list[dict[str, str]]] = defaultdict(list)
    edited: set[str] = set()
    for run in book_runs(store) if runs is None else runs:
        origin = origins.of(run)
        if (record := store.load(run, origin)) and (changed := changes(record, origin)):
            affected[run.kind].append(record)
            edited.update(changed)
        elif record:  # What vouches for it must stay, when older records join its kind.
            current[run.kind].append(origin.library)
    if not affected:
        print("No stored run's code has changed.")
        return
    groups = [group for records in affected.values() for group in _apart_from_seeds(records)]
    print(f"Changed: {', '.join(sorted(edited))}. Replaying {len(groups)} runs.", flush=True)
    replayed = {record.run.key for records in affected.values() for record in records}
    firsts = [group[0].run.prerequisite for group in groups]
    shares = [bool(first and first.key in replayed) for first in firsts]
    faults = joblib.Parallel(n_jobs)(map(joblib.delayed(_disagreement), groups, shares))
    refused = {g[0].run.kind: fault for g, fault in zip(groups, faults, strict=True) if fault}
    for group, first in zip(groups, firsts, strict=True):
        if first and first.kind in refused:
            refused.setdefault(group[0].run.kind, f"it tests the weights of {first.kind}")
    ledger = EqualSources.read()
    for kind in sorted(affected.keys() - refused.keys()):
        ledger.declare(kind, [*map(library_of, affected[kind]), *current[kind][:1], source])
        print(f"Kept the {len(affected[kind])} runs of the kind {kind}.")
    ledger.write()
    if refused:
        lines = [f"  {kind}: {fault}" for kind, fault in refused.items()]
        advice = "Undo the edit, or train them anew with `teachlib reproduce --ship`."
        raise RunError("\n".join(["These kinds of run now behave differently:", *lines, advice]))


def _apart_from_seeds(records: list[Record]) -> list[list[Record]]:
    """Groups of records whose settings differ only in the seed, those with weights first."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: not record.has_weights):
        settings = record.about["settings"] | {"seed": None, "first": None}
        groups[json.dumps([settings, digest(library_of(record))])].append(record)
    return list(groups.values())


def _disagreement(group: list[Record], training_is_replayed: bool) -> str:
    """What differs in the replay, if anything.

    One tipped choice spoils the updates after it, but a changed behaviour spoils every seed's.
    """
    record = group[0]
    try:
        if can_rescore(record) and (share := rescored_share(record)) < _AGREED:
            return f"only {share:.0%} of its test results are as recorded, in {record.run}"
        agreeing = (retrained_share(each) >= _AGREED for each in group[:3])
        if not training_is_replayed and not any(agreeing):
            return f"its first updates are not as recorded, in {record.run}"
    except Exception as error:
        return f"{type(error).__name__}: {error}, in {record.run}"
    return ""
