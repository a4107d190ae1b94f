"""A chapter's cells and claims from fresh runs, beside those that it shipped with."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from teachlib.publishing.outputs import cells_in
from teachlib.report.comparison import KEYS

ABSENT = "absent"
"""The verdict of a cell or claim that only the other side has."""


def side_by_side(shipped: Mapping[str, Any], fresh: Mapping[str, Any]) -> pd.DataFrame:
    """A line for each cell and claim, from what two executions wrote."""
    lines = pd.concat({"shipped": _lines(shipped), "fresh": _lines(fresh)}, axis=1)
    old = lines["shipped"]
    new = lines["fresh"]
    columns = {
        "published": old["published"].fillna(new["published"]),
        "shipped": old["value"],
        "fresh": new["value"],
        "shipped_verdict": old["verdict"].fillna(ABSENT),
        "fresh_verdict": new["verdict"].fillna(ABSENT),
    }
    return pd.DataFrame(columns).droplevel("repeat").reset_index()


def _lines(written: Mapping[str, Any]) -> pd.DataFrame:
    lines = [
        cell | {"table": cell["artifact"], "what": ", ".join(filter(None, map(cell.get, KEYS[1:])))}
        for cell in cells_in(written).to_dict("records")
    ]
    lines += [
        claim | {"table": "claims", "what": claim["claim"]} for claim in written.get("claims", ())
    ]
    frame = pd.DataFrame(lines, columns=["table", "what", "published", "value", "verdict"])
    frame["repeat"] = frame.groupby(["table", "what"]).cumcount()
    return frame.astype({"published": float, "value": float}).set_index(["table", "what", "repeat"])


def report(lines: pd.DataFrame) -> str:
    """How far each table's cells moved, and the verdicts that changed.

    `lines` are those of `side_by_side`, with their `chapter`.
    """
    cells = lines[lines["table"] != "claims"]
    moves = (cells["fresh"] - cells["shipped"]).abs().groupby(cells["table"], sort=False)
    movements = moves.agg(cells="size", moved=lambda move: (move > 0).sum(), largest_move="max")
    judged = lines[lines["shipped_verdict"] + lines["fresh_verdict"] != ""]
    changed = judged[judged["shipped_verdict"] != judged["fresh_verdict"]]
    parts = [movements.round(2).to_string(), f"{len(changed)} of {len(judged)} verdicts changed."]
    if len(changed):
        parts.append(changed.drop(columns="table").round(2).to_string(index=False, na_rep=""))
    return "\n\n".join(parts)
