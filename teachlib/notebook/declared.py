"""A notebook's parameters, as its own cell declares them.

    horizon = 200  # steps in an episode (1 to 2,000)
    reading = "add"  # how a move changes the reward ("add" or "set")
    noise = 0.01  # deviation of the rewards (0 to 10, or "coin")

The default gives the kind of value, and brackets at the end of the comment may give its limits.
"""

import ast
import difflib
import io
import linecache
import re
import tokenize
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from teachlib.notebook import kinds

INJECTED = "# Parameters\n"
"""How the cell begins that papermill adds."""

_WORD = r"""(?:"[^"]*"|'[^']*')"""
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class Parameter:
    """One line of the cell. The default is source code, and empty if there is no such line."""

    name: str
    default: str = ""
    comment: str = ""

    @property
    def limited(self) -> kinds.Kind | None:
        """What it accepts, if its comment says."""
        if choices := re.search(rf"\((?:{_WORD}(?:,| or|, or) )+{_WORD}\)$", self.comment):
            kind = kinds.one_of(*(word[1:-1] for word in re.findall(_WORD, choices[0])))
            return kinds.several(kind, 1_000) if isinstance(self.example, list | tuple) else kind
        if span := re.search(rf"\(({_NUMBER}) to ({_NUMBER})(?:, or ({_WORD}))?\)$", self.comment):
            ends = (end.replace(",", "") for end in span.groups()[:2])
            kind = kind_like(self.example, *(float(e) if {*e} & {*".eE"} else int(e) for e in ends))
            return kinds.or_else(kind, span[3][1:-1]) if span[3] else kind
        return None

    @property
    def example(self) -> Any:
        """Its default, unless that has to be computed."""
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(self.default)


def kind_like(example: Any, *span: Any) -> kinds.Kind:
    """The kind of such values. They are whole numbers only if they and their limits look so."""
    match example:
        case bool():
            return kinds.flag()
        case int() if span and all(isinstance(end, int) for end in span):
            return kinds.whole(*span)
        case int() if not span:
            return kinds.whole_if_it_is()
        case int() | float():
            return kinds.number(*span)
        case str():
            return kinds.Kind("text", str)
        case list() | tuple() if example and all(isinstance(x, int | float | str) for x in example):
            widest = max(example, key=lambda item: isinstance(item, float))
            return kinds.several(kind_like(widest, *span), 1_000, distinct=False)
    anything = kinds.Kind("a number or any other value", _number_if_it_is)
    return kinds.optional(kinds.number(*span) if span else anything)


def _number_if_it_is(value: Any) -> Any:
    numeral = isinstance(value, str) and re.fullmatch(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", value.strip())
    return kinds.whole_if_it_is().read(value) if numeral else value


def nearest(name: str, known: Iterable[str]) -> str:
    """The sentence that suggests a known name for a misspelt one, if any is near."""
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    return f" Did you mean {close[0]}?" if close else ""


def declared_in(source: str) -> list[Parameter]:
    """The assignments in a cell, each with the comments on its lines."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):  # History also holds a reader's failed attempts.
        return []
    comments = {
        token.start[0]: token.string.lstrip("# ")
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    }
    found = []
    for line in statements:
        match line:
            case (
                ast.Assign(targets=[ast.Name(name)], value=value)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
            ):
                rows = range(line.lineno, (line.end_lineno or line.lineno) + 1)
                comment = " ".join(comments[row] for row in rows if row in comments)
                found.append(Parameter(name, ast.unparse(value), comment.strip()))
    return found


def declared_so_far(history: Sequence[str]) -> list[Parameter]:
    """The parameters of the running notebook. Their cell is the one that sets `output_dir`."""
    # nbval keeps no history, but IPython still caches each cell for its tracebacks.
    cached = ["".join(e[2]) for e in list(linecache.cache.values()) if len(e) == 4 and e[1] is None]
    candidates = {}
    for cell in reversed([*cached, *history]):
        lines = declared_in(cell) if "output_dir" in cell else []
        if "output_dir" in (line.name for line in lines):
            if len(lines) > 1 and any(line.comment for line in lines):
                return lines  # The latest with comments wins.
            candidates[cell] = lines
    # Without any, the longest that is not papermill's is least likely to be a scratch cell.
    likeliest = min(
        candidates, key=lambda cell: (cell.startswith(INJECTED), -len(candidates[cell])), default=""
    )
    return declared_in(likeliest)
