"""How much of each figure and table reproduces, counted from the notebooks' CSVs."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

_OUTCOMES = {
    "matches": "match",
    "above": "differ",
    "below": "differ",
    "misprint": "misprint",
    "": "no published value",
}


def read_cells(paths: Iterable[str | Path]) -> pd.DataFrame:
    """The cells of several notebooks' CSVs, in one frame."""
    labels = dict.fromkeys(["artifact", "block", "row", "column", "verdict"], str)
    frames = [pd.read_csv(p, dtype=labels, keep_default_na=False, na_values=[""]) for p in paths]
    return pd.concat(frames, ignore_index=True).fillna(dict.fromkeys(labels, ""))


def distinct(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell once. A sampled estimate that recurs in another block is the same cell again.

    So is Table 7's "Combined", which averages the two sets above it.
    """
    repeated = cells.duplicated(["artifact", "row", "column", "value", "stderr", "published"])
    combined = (cells["artifact"] == "mermaide_table_7") & (cells["row"] == "Combined")
    return cells[~(repeated & (cells["stderr"] > 0)) & ~combined]


def scorecard(cells: pd.DataFrame) -> pd.DataFrame:
    """For each artifact, how many cells match, differ, are misprints or have no published value."""
    cells = distinct(cells).reset_index(drop=True)
    counts = pd.crosstab(cells["artifact"], cells["verdict"].fillna("").map(_OUTCOMES))
    columns = list(dict.fromkeys(_OUTCOMES.values()))
    counts = counts.reindex(index=cells["artifact"].unique(), columns=columns, fill_value=0)
    return counts.rename_axis(index="artifact", columns=None)


def tally(cells: pd.DataFrame) -> str:
    """A sentence or two of Markdown on how these cells compare, one by one and row by row."""
    judged = distinct(cells[cells["verdict"].isin(["matches", "above", "below"])])
    if judged.empty:
        return "No published number is judged at these settings."
    counts = judged["verdict"].value_counts()
    words = f"**{counts.get('matches', 0)} of {len(judged)}** published numbers lie in our range"
    sides = {"above": "higher", "below": "lower"}
    apart = [f"{word} in {counts[side]}" for side, word in sides.items() if side in counts]
    words += f"; ours is {' and '.join(apart)}." if apart else "."
    if zeros := len(judged.query("verdict == 'matches' and value == 0 and stderr == 0")):
        words += f" In {zeros} of the matches, the rules of the game allow nothing but 0."
    chances = judged.groupby(["block", "row"])["joint_p"].first().dropna()
    passed = f"**{(chances >= 0.05).sum()} of {len(chances)}**"
    return words + f" Taken whole, {passed} rows pass the row test." * bool(len(chances))
