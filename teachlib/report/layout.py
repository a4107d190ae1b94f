"""Cells laid out as a paper prints them: in headed blocks, with our number above the paper's."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from teachlib.report.comparison import COLUMNS
from teachlib.report.tables import Table

_ARROWS = {"above": "↑", "below": "↓"}
_KEY = {
    "above": "↑ Ours is higher, and the paper's lies outside the range in the fold below.",
    "below": "↓ Ours is lower, and the paper's lies outside the range in the fold below.",
    "misprint": "† Probably a misprint, which we do not judge.",
}
_DOWNLOADED = COLUMNS[4:-1]


def of_cells(
    cells: pd.DataFrame, title: str, caption: str, digits: int, labels: Mapping[str, Any]
) -> Table:
    """The table of these cells. `labels` replaces their `block`, `row` or `column` for show."""
    shown = cells.assign(**labels)
    judged = cells[cells["verdict"] != ""]
    # MERMAIDE prints its errors over seeds, so ours beside them are over seeds too.
    over_seeds = (title or len(judged)) and cells["seed_stderr"].notna().any()
    shown["error"] = shown["seed_stderr" if over_seeds else "stderr"]
    papers_digits = int((judged["published"] % 1).any())
    entries = [_entry(cell, digits, papers_digits) for cell in shown.itertuples()]

    key = ["Our ± is a standard error over seeds." if over_seeds else "Our ± is a standard error."]
    if len(judged):
        key.insert(0, "Ours is in bold, above the paper's.")
    key += [words for verdict, words in _KEY.items() if verdict in set(judged["verdict"])]

    ranges = [f"{c.low:z.{digits}f} to {c.high:z.{digits}f}" for c in judged.itertuples()]
    tested = judged.assign(row=list(map(_with_its_test, judged["row"], judged["joint_p"])))
    doubts = cells.get("note", pd.Series()).dropna().unique()
    return Table(
        list(_blocks(shown, entries)),
        " ".join([caption, *doubts]),
        _download(shown),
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


def _with_its_test(row: str, chance: float) -> str:
    if pd.isna(chance):
        return row
    words = "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"
    return f"{row} ({'passes' if chance >= 0.05 else 'fails'} the row test, {words})"


def _blocks(cells: pd.DataFrame, entries: list[str]) -> Iterator[pd.DataFrame]:
    """For each block, its entries by row and column, in the order in which they came."""
    for block, part in cells.assign(entry=entries).groupby("block", sort=False):
        grid = part.pivot_table("entry", "row", "column", "last", fill_value="", sort=False)
        yield grid.rename_axis(block)


def _download(cells: pd.DataFrame) -> pd.DataFrame:
    """A line for each row of the table, with every number that we have for each of its cells."""
    lines: dict[Any, dict[str, Any]] = {}
    for cell in cells.to_dict("records"):
        numbers = {name: cell[name] for name in _DOWNLOADED}
        for count, score in enumerate(json.loads(cell["by_seed"] or "[]"), start=1):
            numbers[f"seed #{count}"] = score
        place = {"block": cell["block"], "row": cell["row"]}
        line = lines.setdefault(tuple(place.values()), place)
        line |= {f"{cell['column']} {name}": number for name, number in numbers.items()}
    download = pd.DataFrame(lines.values())
    return download.loc[:, (download.notna() & (download != "")).any()]
