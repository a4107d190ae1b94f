"""Reads the notebooks' CSVs, so that a scorecard can count each of their cells once."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from teachlib.report.comparison import KEYS, published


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
