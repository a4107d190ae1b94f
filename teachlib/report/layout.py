"""Cells laid out as a paper prints them: in headed blocks, with our number above the paper's."""

from collections.abc import Iterator, Mapping
from itertools import compress, product
from typing import Any

import pandas as pd

from teachlib.report.tables import Table, pretty

_ARROWS = {"above": "↑", "below": "↓"}
_KEY = {
    "matches": "In a cell with no mark, the two numbers match (see the ranges below).",
    "above": "↑&nbsp;No match, and ours is higher.",
    "below": "↓&nbsp;No match, and ours is lower.",
    "misprint": "†&nbsp;Probably a misprint, which we do not judge.",
}
_ROW_MARK = "‡"
_ROW_KEY = (
    f"{_ROW_MARK}&nbsp;Fails the row test: taken together, the paper's numbers here are further "
    "from ours than chance would explain."
)
_SIGNIFICANCE = 0.05


def of_cells(
    cells: pd.DataFrame, title: str, caption: str, digits: int, labels: Mapping[str, Any]
) -> Table:
    """The table of these cells. `labels` replaces their `block`, `row` or `column` for show."""
    shown = cells.assign(**labels)
    judged = cells[cells["verdict"] != ""]
    # MERMAIDE prints its errors over seeds, so ours beside them are over seeds too.
    over_seeds = (title or len(judged)) and cells["seed_stderr"].notna().any()
    error = "seed_stderr" if over_seeds else "stderr"
    shown["error"] = shown[error]
    papers_digits = int((judged["published"] % 1).any())
    entries = [_entry(cell, digits, papers_digits) for cell in shown.itertuples()]

    key = ["Our ± is a standard error over seeds." if over_seeds else "Our ± is a standard error."]
    key += [words for verdict, words in _KEY.items() if verdict in set(judged["verdict"])]
    failing = cells["joint_p"] < _SIGNIFICANCE
    if failing.any():
        key.append(_ROW_KEY)

    ranges = [f"{c.low:z.{digits}f} to {c.high:z.{digits}f}" for c in judged.itertuples()]
    tested = judged.assign(row=list(map(_with_its_test, judged["row"], judged["joint_p"])))
    downloaded = ["value", error, "low", "high", "by_seed"]
    if len(judged):
        downloaded = ["value", "published", "verdict", error, "published_stderr", "by_seed"]
        caption += " In each cell, our number stands above the paper's."
    doubts = cells.get("note", pd.Series()).dropna().unique()
    return Table(
        list(_blocks(_marked(shown, cells, failing), entries)),
        " ".join([caption, *doubts]),
        _download(shown, downloaded),
        title,
        " ".join(key),
        tuple(_blocks(tested, ranges)),
    )


def _entry(cell: Any, digits: int, papers_digits: int) -> str:
    ours = _with_error(f"<b>{cell.value:z.{digits}f}</b>", cell.error, digits)
    if not cell.verdict:
        return ours
    theirs = _with_error(
        f"{cell.published:.{papers_digits}f}", cell.published_stderr, papers_digits
    )
    if cell.verdict in _ARROWS:
        ours = f'<span class="{cell.verdict}">{_ARROWS[cell.verdict]}{ours}</span>'
    if cell.verdict == "misprint":
        theirs = f'<span class="misprint">†{theirs}</span>'
    return f"{ours}<br>{theirs}"


def _with_error(number: str, error: float, digits: int) -> str:
    return number if pd.isna(error) else f"{number} <small>±&nbsp;{error:.{digits}f}</small>"


def _marked(shown: pd.DataFrame, cells: pd.DataFrame, failing: pd.Series) -> pd.DataFrame:
    """The shown cells, with a mark on the label of each row that fails the row test."""
    # In a transposed table, a tested row runs down a column, so that column takes the mark.
    failing_rows = cells.assign(line=shown["row"])[failing].groupby(["block", "row"])
    side = "column" if failing_rows["line"].nunique().max() > 1 else "row"
    places = list(zip(shown["block"], shown[side], strict=True))
    failed = set(compress(places, failing))
    labels = [
        pretty(label) + _ROW_MARK if (block, label) in failed else label for block, label in places
    ]
    return shown.assign(**{side: labels})


def _with_its_test(row: str, chance: float) -> str:
    if pd.isna(chance):
        return row
    words = "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"
    return f"{row} ({'passes' if chance >= _SIGNIFICANCE else 'fails'} the row test, {words})"


def _blocks(cells: pd.DataFrame, entries: list[str]) -> Iterator[pd.DataFrame]:
    """For each block, its entries by row and column, in the order in which they came."""
    for block, part in cells.assign(entry=entries).groupby("block", sort=False):
        grid = part.pivot_table("entry", "row", "column", "last", fill_value="", sort=False)
        yield grid.rename_axis(block)


def _download(cells: pd.DataFrame, quantities: list[str]) -> pd.DataFrame:
    """A line for each row of the table. Its columns come once for each of the quantities."""
    lines = cells[["block", "row"]].drop_duplicates(ignore_index=True)
    latest = cells.drop_duplicates(["block", "row", "column"], keep="last")
    numbers = {}
    for quantity, column in product(quantities, latest["column"].unique()):
        in_column = latest[latest["column"] == column]
        numbers[f"{column} {quantity}"] = lines.merge(in_column, how="left")[quantity]
    frame = lines.join(pd.DataFrame(numbers))
    return frame.loc[:, (frame.notna() & (frame != "")).any()]
