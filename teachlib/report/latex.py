"""Tables for a reader's own paper. They need only `\\usepackage{booktabs}`."""

import re
from itertools import zip_longest

import pandas as pd

from teachlib.report.tables import Table, lines_of, of_frame, one_line, without_tags

_NEW_BLOCK = "\f"
"""Marks the line that needs a rule above it. No entry holds one, since it is white space."""

_MATHS = (
    "αalpha βbeta δdelta εepsilon ηeta θtheta λlambda σsigma "
    "±pm ×times √surd ↑uparrow ↓downarrow †dagger ‡ddagger"
)
_SIGNS = str.maketrans(
    {pair[0]: f"$\\{pair[1:]}$" for pair in _MATHS.split()}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # Or they would join the end of the row above.
    | {"−": "$-$", "\xa0": "~", _NEW_BLOCK: r"\midrule "}
)


def to_latex(table: Table) -> str:
    """A `tabular`. Its title, caption and key are a comment."""
    lines: list[list[str]] = []
    for is_heading, entries in lines_of(*table.blocks):
        line = [without_tags(entry) for entry in entries]
        if is_heading and lines:
            line[0] = _NEW_BLOCK + line[0]
        lines.append(line)
    grid = pd.DataFrame(zip_longest(*lines, fillvalue="")).T
    widest = grid.map(len).max()
    columns = [r"p{0.36\linewidth}" if width > 36 else "l" for width in widest]
    styler = grid[1:].set_axis(grid.iloc[0].tolist(), axis=1).style.hide()
    styler.format(_typeset, escape="latex").format_index(_typeset, axis=1, escape="latex")
    title = f"{table.title}." if table.title else ""
    key = without_tags(table.key)
    comment = one_line(f"% {title} {table.caption} {key} (This table needs booktabs.)")
    return f"{comment}\n{styler.to_latex(column_format=''.join(columns), hrules=True)}"


def _typeset(escaped: object) -> str:
    """Spells our signs in an entry that pandas has escaped, and stacks its lines."""
    text = re.sub(r"(?<![^\s(↑↓†])-(?=\d)", "−", str(escaped)).translate(_SIGNS)
    if "\n" in text:
        return r"\begin{tabular}[t]{@{}l@{}}" + text.replace("\n", r"\\") + r"\end{tabular}"
    return text


def latex_table(frame: pd.DataFrame, caption: str = "", digits: int = 1) -> str:
    """Any data frame as a `tabular` for `booktabs`. Its caption is a comment."""
    return to_latex(of_frame(frame, caption, digits))
