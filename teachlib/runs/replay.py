"""The check that stored results are real: play a little of a record again, and compare."""

from collections.abc import Sequence

from teachlib.runs.isolation import isolated
from teachlib.runs.run import Record, provenance


def can_rescore(record: Record) -> bool:
    return record.has_weights or record.run.is_quick


def rescored_share(record: Record) -> float:
    """The share of a few test results that come out as recorded when they are played again.

    It is 1 but for the odd episode in which another processor's rounding tips a choice.
    """
    with isolated():
        return record.agreement(record.run.rescore(record))


def retrained_share(record: Record) -> float:
    """The share of the first updates' results that come out as recorded."""
    with isolated():
        return record.agreement(record.run.first_updates())


def provenance_and_replay(records: Sequence[Record]) -> str:
    """Where the records came from, and whether one of each kind gives its results again."""
    samples = {r.run.kind: r for r in reversed(records) if can_rescore(r)}
    with isolated():
        replays = [(record, record.run.rescore(record)) for record in samples.values()]
    shares = [record.agreement(corners) for record, corners in replays if corners]
    if not shares:
        return f"{provenance(records)} None of these runs has stored weights to replay."
    played = "one run" if len(shares) == 1 else f"{len(shares)} runs"
    gives = "gives" if min(shares) >= 0.8 else "**does not give**"
    return (
        f"{provenance(records)} Testing {played} again just now {gives} the recorded result in at "
        "least four fifths of a few cases."
    )
