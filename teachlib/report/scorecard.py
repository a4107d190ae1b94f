"""Reads the notebooks' CSVs, so that a scorecard can count each of their cells once."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from teachlib.report.comparison import KEYS, published


def read_cells(csv: Path | TextIO) -> pd.DataFrame:
    """The cells of a notebook's CSV. Labels stay text, even "NA" and "001"."""
    labels = dict.fromkeys([*KEYS, "verdict", "by_seed"], str)
    cells = pd.read_csv(csv, dtype=labels, keep_default_na=False, na_values=[""])
    return cells.fillna(dict.fromkeys(labels, ""))


def distinct(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell once. A sampled estimate that recurs in another block is the same cell again.

    So is a published cell that only pools other rows.
    """
    repeated = cells.duplicated(["artifact", "row", "column", "value", "stderr", "published"])
    pooled = cells[KEYS].merge(published(), how="left")["pooled"].eq(True).to_numpy()
    return cells[~(repeated & (cells["stderr"] > 0)) & ~pooled]
