"""Turns settings into plain JSON data, from which a run's key is made. Code is not looked at."""

import hashlib
import json
import math
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from numbers import Real
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

_COMMON = sys.stdlib_module_names | {"numpy", "pandas", "torch"}
"""Whose objects are data, such as a path or a layer."""

_CODE = type, FunctionType, BuiltinFunctionType, np.ufunc, ModuleType


def digest(description: Any) -> str:
    """Sixteen hexadecimal digits for JSON data. Order counts."""
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()[:16]


def describe(value: Any) -> Any:
    """JSON data that is equal for equal settings."""
    return Description().of(value)


def _package(code: Any) -> str:
    module = code.__name__ if isinstance(code, ModuleType) else getattr(code, "__module__", "numpy")
    return str(module).partition(".")[0]


def in_library(code: Any) -> bool:
    return _package(code) == "teachlib"


def is_readers(code: Any) -> bool:
    """Whether a class, function or module is other than teachlib's and a common library's."""
    return not in_library(code) and _package(code) not in _COMMON


def is_vouched(code: Any) -> bool:
    return isinstance(code, type) and vars(code).get("revision") is not None


@dataclass
class Description:
    """Describes settings, and notes the code that they bring with them.

    Args:
        skips_defaults: Leave out teachlib's settings that are at their defaults, so that a new
            setting changes no key.
        trusts_revisions: Describe a reader's class in full if it has a `revision`.
    """

    skips_defaults: bool = False
    trusts_revisions: bool = True
    code: list[Any] = field(default_factory=list)
    """The classes, functions and modules that it has met."""
    unknown: list[str] = field(default_factory=list)
    """What could not be described."""

    def of(self, value: Any, exact: bool = False) -> Any:
        """teachlib takes 1 and 1.0 alike. A reader's code may not, so its values are `exact`."""
        kind = type(value)
        torch = sys.modules.get("torch")
        if isinstance(value, _CODE):
            return self._code(value)
        if is_readers(kind):
            return self._readers(value)
        if value is None or isinstance(value, bool | str):
            return value
        if isinstance(value, Real):
            if exact:
                return repr(value)
            return math.floor(value) if float(value).is_integer() else float(value)
        if kind in (list, tuple):
            items = [self.of(item, exact) for item in value]
            return {kind.__name__: items} if exact else items
        if isinstance(value, set | frozenset):
            return sorted((self.of(item, exact) for item in value), key=json.dumps)
        if isinstance(value, Mapping):
            if exact:
                return {kind.__name__: self.of(list(value.items()), exact)}
            return {str(name): self.of(item) for name, item in value.items()}
        if torch and isinstance(value, torch.Tensor):
            value = value.numpy(force=True)
        if _package(kind) == "pandas" and hasattr(value, "axes"):
            return f"{kind.__name__}@{digest(self.of(_contents(value), exact=True))}"
        if isinstance(value, bytes):
            value = np.frombuffer(value, np.uint8)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return f"{value.dtype}{value.shape}@{hashlib.sha256(value.tobytes()).hexdigest()[:16]}"
        self.code.append(kind)
        if in_library(kind) and is_dataclass(value):
            return {"class": kind.__name__} | self._fields(value)
        return {"class": kind.__name__} | self._pickled_parts(value)

    def _code(self, code: Any) -> Any:
        self.code.append(code)
        if "<" in getattr(code, "__qualname__", "") and not is_readers(code):
            self.unknown.append("a function that was made by another")
        if (owner := getattr(code, "__self__", None)) and not isinstance(owner, ModuleType):
            return [self.of(owner, exact=True), code.__name__]
        if self.trusts_revisions and is_readers(code) and is_vouched(code):
            return {"class": code.__name__} | self._class_attributes(code)
        return code.__name__

    def _fields(self, value: Any) -> dict[str, Any]:
        names = {each.name for each in fields(value)}
        if any(hasattr(type(value), name) for name in vars(value).keys() - names):
            self.unknown.append(f"a {type(value).__name__} with a part replaced")
        kept = [each.name for each in fields(value) if self._counts(each, value)]
        return {name: self.of(getattr(value, name)) for name in kept}

    def _counts(self, each: Field[Any], owner: Any) -> bool:
        if not each.compare:
            return False
        if not self.skips_defaults:
            return True
        default = each.default if each.default_factory is MISSING else each.default_factory()
        value = getattr(owner, each.name)
        return default is MISSING or digest(describe(default)) != digest(describe(value))

    def _readers(self, value: Any) -> dict[str, Any]:
        """Without a revision it answers no run, so its fields are only there to be listed."""
        kind = type(value)
        self.code.append(kind)
        named = {"class": kind.__name__}
        if self.trusts_revisions and is_vouched(kind):
            return named | self._class_attributes(kind) | self._pickled_parts(value)
        names = [each.name for each in fields(value)] if is_dataclass(value) else []
        settings = {name: getattr(value, name, None) for name in names if name != "revision"}
        return named | self._attributes(settings)

    def _class_attributes(self, kind: type) -> dict[str, Any]:
        members: Any = ChainMap(*map(vars, filter(is_readers, kind.__mro__)))  # type: ignore[arg-type]
        return self._attributes(
            {
                name: member
                for name, member in members.items()
                if not name.startswith(("__", "_abc_")) and not hasattr(member, "__get__")
            }
        )

    def _pickled_parts(self, value: Any) -> dict[str, Any]:
        """All that a pickle of it would hold."""
        try:
            _, arguments, *rest = value.__reduce_ex__(4)
        except Exception:  # An open file, a lock, a generator: pickling fails in many ways.
            self.unknown.append(f"a {type(value).__name__}")
            return {}
        parts: list[Any] = [list(part) if isinstance(part, Iterator) else part for part in rest]
        state = parts.pop(0) if parts and type(parts[0]) is dict else {}
        others = [p for p in (*arguments, *parts) if p is not None and p is not type(value)]
        return self._attributes(state | ({"made from": others} if others else {}))

    def _attributes(self, attributes: dict[str, Any]) -> dict[str, Any]:
        if self.unknown:
            return {}
        try:
            return {str(name): self.of(value, exact=True) for name, value in attributes.items()}
        except RecursionError:
            self.unknown.append("an object that holds itself")
            return {}


def _contents(table: Any) -> list[Any]:
    """A pandas frame or series as lists: every value and label in order, and their types."""
    labels = [[axis.tolist(), list(axis.names)] for axis in table.axes]
    types = [repr(dtype) for dtype in np.ravel([table.dtypes])]
    name = table.name if table.ndim == 1 else None
    return [table.astype(object).to_numpy().tolist(), labels, types, name]


def agree(settings: Any, stored: Any) -> bool:
    """Whether two descriptions are equal, but for fields that their classes have gained or lost."""
    if isinstance(settings, dict) and isinstance(stored, dict):
        if "class" not in settings and list(settings) != list(stored):
            return False
        return all(agree(settings[name], stored[name]) for name in settings.keys() & stored.keys())
    return json.dumps(settings) == json.dumps(stored)
