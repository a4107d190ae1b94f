"""Tables as the book shows them: whole, captioned, and with their data a click away."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from html import escape, unescape
from itertools import pairwise
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from teachlib.report.estimates import Estimate

_TINTS = {"holds": "matches", "fails": "below"}
_COLUMNS_ABREAST = 6
"""More do not fit the page, so they go on below."""

# JupyterLab strips styles and data links from a notebook that it has not run. The hint then shows.
_DOWNLOADS = (
    '<p class="downloads"><style>.downloads a[href^="data:"] {{display: inline !important}} '
    '.downloads a[href^="data:"] + small {{display: none}}</style>'
    '<a class="csv" style="display: none" download="{name}.csv" '
    'href="data:text/csv;charset=utf-8,{csv}">Download as CSV</a> '
    '<a class="tex" style="display: none" download="{name}.tex" '
    'href="data:text/x-tex;charset=utf-8,{tex}">Download as LaTeX</a>'
    "<small>Run the notebook to download this table.</small></p>"
)


@dataclass(frozen=True)
class Table:
    """What to show, whether as HTML, LaTeX or text.

    Attributes:
        blocks: Frames whose entries are HTML. Each is headed by its index's name and its columns.
        data: What a reader downloads.
        key: A line under the table that says how to read it.
        ranges: More blocks, for a fold below.
    """

    blocks: list[pd.DataFrame]
    caption: str
    data: pd.DataFrame
    title: str = ""
    key: str = ""
    ranges: tuple[pd.DataFrame, ...] = ()

    def __str__(self) -> str:
        """Every entry, so that nbval compares them all."""
        lines = (" | ".join(line) for _, line in lines_of(*self.blocks, *self.ranges))
        return "\n".join(one_line(without_tags(line)) for line in lines)


def pretty(label: Hashable) -> str:
    """A label as a reader would write it: `beta=0.17` becomes `β = 0.17`."""
    words = _spaced(label)
    for name, letter in {"beta": "β", "epsilon": "ε", "alpha": "α", "sigma": "σ"}.items():
        words = words.replace(f"{name}=", f"{letter}=")
    words = re.sub(r"\b=(?=\S)", " = ", words)
    return re.sub(r"\bBaseline(?=\d)", "Baseline ", words).replace("epsilon-greedy", "ε-greedy")


def _spaced(label: Hashable) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def literal(name: object) -> str:
    """Markdown that shows a reader's name as it was typed."""
    return re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", str(name))


def labelled(name: str, value: float) -> str:
    """A setting as the CSVs spell it, such as `beta=0.17`. Different values never share one."""
    return f"{name}={float(value)!r}".removesuffix(".0")


def one_line(text: str) -> str:
    return " ".join(text.split())


def without_tags(html: str) -> str:
    """The text of an entry, with a line break for each of its own."""
    return unescape(re.sub("<[^>]*>", "", one_line(html).replace("<br>", "\n")))


def badge(verdict: str) -> str:
    """A claim's verdict, in a class that the book's stylesheet tints."""
    return f'<span class="{_TINTS.get(verdict, "misprint")}">{escape(verdict)}</span>'


def of_frame(frame: pd.DataFrame, caption: str, digits: int) -> Table:
    """Any data frame. Of several levels of labels, the outer ones head its blocks."""
    shown = frame.astype(object).map(lambda value: escape(_formatted(value, digits)))
    blocks = [shown]
    if frame.index.nlevels > 1:
        headings = [pretty(label[:-1]) for label in frame.index]
        shown.index = frame.index.get_level_values(-1)
        groups = shown.groupby(pd.Index(headings), sort=False)
        blocks = [block.rename_axis(heading) for heading, block in groups]
    return Table(blocks, caption, _flat(frame))


def _formatted(value: Any, digits: int) -> str:
    """A number has `digits` places. One smaller than the last place keeps its own digits."""
    if np.ndim(value) == 0 and pd.isna(value):
        return ""
    if isinstance(value, Estimate):
        return f"{value:.{digits}f}"
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 10**-digits else f"{value:z,.{digits}f}"
    return str(value)


def _is_unlabelled(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.RangeIndex) and frame.index.name is None


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """One header line and no index, as a CSV needs. An estimate becomes three numbers."""
    columns = []
    for label, column in frame.items():
        name = _spaced(label)
        columns.append(column.map(lambda x: x.value if isinstance(x, Estimate) else x).rename(name))
        if any(isinstance(x, Estimate) for x in column):
            for end in ("low", "high"):
                ends = [getattr(x, end, np.nan) for x in column]
                columns.append(pd.Series(ends, frame.index, name=f"{name} {end}"))
    numbers = pd.concat(columns, axis=1) if columns else frame
    return numbers.reset_index(drop=_is_unlabelled(frame), allow_duplicates=True)


def to_csv(frame: pd.DataFrame, digits: int = 6) -> str:
    """CSV text in which no label can run as a spreadsheet's formula."""

    def inert(value: Any) -> Any:
        if isinstance(value, float):
            return round(value, digits) + 0.0
        risky = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if risky else value

    return frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def lines_of(*blocks: pd.DataFrame) -> Iterator[tuple[bool, list[str]]]:
    """For each line, whether it is a heading, and its label and entries as HTML."""
    for block in blocks:
        for band in _bands(block):
            heading, *columns = (escape(pretty(name)) for name in [band.index.name or "", *band])
            yield True, [heading.replace(" = ", "&nbsp;=&nbsp;"), *columns]
            for label, *entries in band.itertuples(name=None):
                if any(entries) or band.shape == block.shape:
                    yield False, ["" if _is_unlabelled(band) else escape(pretty(label)), *entries]


def _bands(block: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Even runs of columns that fit the page, kept to one kind of setting where that can be."""
    kinds = [str(name).partition("=")[0] for name in block]
    n_bands = math.ceil(len(kinds) / _COLUMNS_ABREAST)
    ends = [band * len(kinds) // n_bands for band in range(1, n_bands + 1)]
    if n_bands == 2 and len(kinds) % 2 and kinds[ends[0] - 1] == kinds[ends[0]]:
        ends[0] += 1
    for start, end in pairwise([0, *ends]):
        yield block.iloc[:, start:end]


def to_html(table: Table, name: str, latex: str) -> str:
    """The table, its key, links that download it under this name, and any fold of ranges."""
    caption = escape(one_line(table.caption))
    if table.title:
        caption = f"<b>{escape(table.title)}.</b> {caption}"
    csv = quote(to_csv(table.data), safe=",=")
    below = _DOWNLOADS.format(name=escape(name), csv=csv, tex=quote(latex))
    if table.key:
        below = f'<p class="key">{table.key}</p>{below}'
    html = _html(caption, below, *table.blocks)
    if table.ranges:
        about = (
            "A published number matches if it lies in its range. The row test takes a row's cells "
            "together, and fails if p is under 0.05."
        )
        html += folded(_html(about, "", *table.ranges), "Ranges and row tests")
    return html


def _html(caption: str, below: str, *blocks: pd.DataFrame) -> str:
    rows = ""
    for is_heading, (label, *entries) in lines_of(*blocks):
        start, tag = ('<tr class="heading">', "th") if is_heading else ("<tr>", "td")
        rows += f"{start}<th>{label}</th>{''.join(f'<{tag}>{e}</{tag}>' for e in entries)}</tr>"
    return (
        f'<div class="teachlib-table"><table><caption>{caption}</caption>{rows}</table>'
        f"{below}</div>"
    )


def folded(html: str, summary: str) -> str:
    """The HTML behind these words until a reader opens it. Without words, it stays open."""
    if not summary:
        return html
    return f'<details class="teachlib-fold"><summary>{escape(summary)}</summary>{html}</details>'
