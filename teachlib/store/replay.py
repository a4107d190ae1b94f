"""The check that stored results are real: play a little of a record again, and compare."""

from collections.abc import Sequence

from teachlib.store.isolation import isolated
from teachlib.store.record import AGREED, Record, provenance


def can_rescore(record: Record) -> bool:
    return record.run.is_quick or record.has_weights


def rescored_share(record: Record) -> float:
    """The share of a few test results that come out as recorded when they are played again."""
    with isolated():
        return record.agreement(record.run.rescore(record))


def provenance_and_replay(records: Sequence[Record]) -> str:
    """Where the records came from. One loaded record of each kind is also tested again, and a
    warning follows if that does not give its results.
    """
    loaded = [r for r in records if r.source in ("shipped", "stored") and can_rescore(r)]
    firsts = {record.run.kind: record for record in reversed(loaded)}
    words = provenance(records)
    if differing := [r.path.name for r in firsts.values() if rescored_share(r) < AGREED]:
        words += (
            f" **Testing {' and '.join(differing)} again does not give the recorded result.** Set "
            "retrain=True before you rely on these numbers."
        )
    return words
