"""How much of each figure and table reproduces, counted from the notebooks' CSVs."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from teachlib.report.comparison import KEYS, published

_OUTCOMES = {
    "matches": "match",
    "above": "differ",
    "below": "differ",
    "misprint": "misprint",
    "": "no published value",
}


def read_cells(paths: Iterable[str | Path]) -> pd.DataFrame:
    """The cells of several notebooks' CSVs, in one frame."""
    labels = dict.fromkeys([*KEYS, "verdict", "by_seed"], str)
    frames = [pd.read_csv(p, dtype=labels, keep_default_na=False, na_values=[""]) for p in paths]
    return pd.concat(frames, ignore_index=True).fillna(dict.fromkeys(labels, ""))


def distinct(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell once. A sampled estimate that recurs in another block is the same cell again.

    So is a published cell that only pools other rows.
    """
    repeated = cells.duplicated(["artifact", "row", "column", "value", "stderr", "published"])
    pooled = cells[KEYS].merge(published(), how="left")["pooled"].eq(True).to_numpy()
    return cells[~(repeated & (cells["stderr"] > 0)) & ~pooled]


def scorecard(cells: pd.DataFrame) -> pd.DataFrame:
    """For each artifact, how many cells match, differ, are misprints or have no published value."""
    cells = distinct(cells).reset_index(drop=True)
    counts = pd.crosstab(cells["artifact"], cells["verdict"].fillna("").map(_OUTCOMES))
    columns = list(dict.fromkeys(_OUTCOMES.values()))
    counts = counts.reindex(index=cells["artifact"].unique(), columns=columns, fill_value=0)
    return counts.rename_axis(index="artifact", columns=None)
