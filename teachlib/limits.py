"""The checks that every setting of an agent, game or run goes through."""

import math
import re
import types
from collections.abc import Collection
from dataclasses import fields
from numbers import Integral, Real
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin


class Expected(Exception):
    """An error whose message says all that a reader needs."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback, which would only bury the message.
        return [f"{type(self).__name__}: {self}", *getattr(self, "__notes__", ())]


class SettingError(Expected, ValueError):
    """A setting that an agent, a game or a run cannot have."""


class Range(NamedTuple):
    """The least and the most that a setting may be, as in `Annotated[int, Range(1, 8)]`."""

    low: float
    high: float = math.inf


Count = Annotated[int, Range(low=1)]
NonNegative = Annotated[float, Range(low=0)]
Share = Annotated[float, Range(0, 1)]
Switch = Literal[True, False]


class Checked:
    """A dataclass that refuses a setting outside the `Range` or the `Literal` of its annotation."""

    def __post_init__(self: Any) -> None:
        for setting in fields(self):
            if setting.init:
                _check(setting.name, getattr(self, setting.name), setting.type)


def _check(name: str, value: Any, annotation: Any) -> None:
    match get_args(annotation):
        case kind, Range(low, high):
            require(name, value, low, high, whole=kind is int)
        case optional, types.NoneType if value is not None:
            _check(name, value, optional)
        case options if get_origin(annotation) is Literal:
            require_one_of(name, value, options)


def require(
    name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    """Raise a `ValueError` that names the setting, unless it is a finite number in the range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and low <= value <= high and abs(value) != math.inf:
        return
    kind = "a whole number" if whole else "a number"
    span = f"from {low:,} to {high:,}" if math.isfinite(high) else f"of at least {low:,}"
    raise SettingError(f"{name} must be {kind} {span}, not {value!r}")


def require_one_of(name: str, value: Any, options: Collection[Any]) -> None:
    if value not in options:
        raise SettingError(f"{name} must be one of {list(options)}, not {value!r}")


def require_kind(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise SettingError(f"{name} must be of the class {kind.__name__}, not {value!r:.60}")


def require_noise(noise: Any) -> None:
    if isinstance(noise, str) and noise != "coin":
        raise SettingError(f'noise must be a number of at least 0, or "coin", not {noise!r}')
    if noise != "coin":
        require("noise", noise, 0)


def require_device(device: Any) -> None:
    if not (isinstance(device, str) and re.fullmatch(r"cpu|cuda(:\d+)?", device)):
        raise SettingError(f"device must be cpu, cuda or cuda:N, not {device!r}")
