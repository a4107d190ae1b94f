"""Kinds of parameter: what each accepts, in words, and how it reads what people type.

papermill hands over `-p betas "[0.1,0.2]"`, `-p retrain false` and YAML's `1e-3` as text, so every
kind reads text too. Reading a value that was already read changes nothing.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter


@dataclass(frozen=True)
class Kind:
    """`read` returns the value to use, or raises `ValueError` or `TypeError`."""

    accepts: str
    read: Callable[[Any], Any]


def _kind(accepts: str, of: Any, tidy: Callable[[Any], Any], **limits: Any) -> Kind:
    """pydantic converts and checks what `tidy` makes of the typed value."""
    return Kind(
        accepts, TypeAdapter(Annotated[of, Field(**limits), BeforeValidator(tidy)]).validate_python
    )


def _numeral(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(value)
    return value


def _count(value: Any) -> Any:
    if not isinstance(value, str):
        return _numeral(value)
    if re.fullmatch(r"\s*[1-9]\d{0,2}\.000\s*", value):
        raise ValueError(value)  # 3 to some, and 3,000 to others.
    grouped = re.fullmatch(r"\s*[1-9]\d{0,2}(,\d{3})+\s*", value)
    return float(value.replace(",", "") if grouped else value)


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None else f" from {low:,} to {high:,}"


def number(low: float | None = None, high: float | None = None) -> Kind:
    return _kind(f"a number{_span(low, high)}", FiniteFloat, _numeral, ge=low, le=high)


def whole(low: int | None = None, high: int | None = None) -> Kind:
    return _kind(f"a whole number{_span(low, high)}", int, _count, ge=low, le=high)


def whole_if_it_is() -> Kind:
    """Any number, which is an `int` if it can be."""
    return _kind("a number", int | FiniteFloat, _count, union_mode="left_to_right")


def flag() -> Kind:
    return Kind("true or false", TypeAdapter(bool).validate_python)


def one_of(*options: str) -> Kind:
    def read(value: Any) -> str:
        return options[[option.lower() for option in options].index(str(value).strip().lower())]

    return Kind("one of " + ", ".join(map(repr, options)), read)


def text(accepts: str, pattern: str) -> Kind:
    return _kind(accepts, str, lambda value: value, pattern=f"^(?:{pattern})$")


def folder(writable: bool = False) -> Kind:
    """A folder, which need not exist yet."""

    def read(value: Any) -> str:
        text = str(value) if type(value) in (int, float) else os.fspath(value)  # A folder "2024".
        path = Path(text).expanduser()
        nearest = next(filter(Path.exists, (path / "_").absolute().parents))
        usable = nearest.is_dir() and os.access(nearest, os.W_OK if writable else os.F_OK)
        if not (usable and text.strip()) or "\0" in text:
            raise ValueError(value)
        return str(path)

    return Kind("a folder to write in" if writable else "the path of a folder", read)


def or_else(kind: Kind, special: str | None, *spellings: str) -> Kind:
    """The kind's values and one more, which may be typed in any case or in other `spellings`."""

    def read(value: Any) -> Any:
        typed = str(value).strip().lower()
        return special if typed in (str(special).lower(), *spellings) else kind.read(value)

    return Kind(f"{kind.accepts}, or {special!r}", read)


def optional(kind: Kind) -> Kind:
    return or_else(kind, None, "", "null")


def _split(text: str, fractions: bool) -> list[str]:
    """The items of a typed list, unless a comma in it may belong to a number."""
    inside = re.sub(r"^[\[({](.*)[\])}]$", r"\1", text, flags=re.DOTALL)
    if re.search(r"\d,0\d", inside):
        raise ValueError(text)  # "1,000" is no 1 and 0.
    is_doubtful = re.search(r"[;\s]", inside) or (fractions and inside == text)
    if is_doubtful and re.search(r"(?<![.\d])\d+,\d+(?![.\d])", inside):
        raise ValueError(text)  # "0,3" may mean 0.3, or 0 and 3.
    words = re.split(r"[,;]" if re.search("[a-df-z]", inside, re.I) else r"[,;\s]", inside)
    return [word.strip().strip("'\"") for word in words if word.strip()]


def several(kind: Kind, most: int, fewest: int = 1, *, distinct: bool = True) -> Kind:
    """A list. One bare value is a list of one, and text may leave out the brackets."""
    fractions = kind.accepts.startswith("a number")

    def read(value: Any) -> list[Any]:
        if isinstance(value, str):
            value = _split(value.strip(), fractions)
        elif isinstance(value, Mapping) or not isinstance(value, Iterable):
            value = [value]
        if not fewest <= len(value) <= most:
            raise ValueError(value)
        items = [kind.read(item) for item in value]
        if distinct and len(set(items)) < len(items):
            raise ValueError(value)
        return items

    values = "different values" if distinct else "values"
    point = ", with a point for decimals" if fractions else ""
    return Kind(
        f"a list [a, b, ...] of {fewest} to {most:,} {values}, each {kind.accepts}{point}", read
    )
