"""What this process holds of teachlib: each module as it was imported, and what has changed since.

Importing this starts the watch, so it must come before any module that computes.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

_PYTHONS_NOTES = ("__annotations", "__slotnames__", "__warningregistry__")
"""Python adds these to a module or a class when it first needs them."""

_STARTED = time.time()
_import_times: dict[str, float] = {}


@dataclass(frozen=True)
class Imported:
    """A module, the `source` that made it, and the state of each of its names at that moment."""

    module: ModuleType
    source: bytes
    states: dict[str, Any]

    def altered(self) -> list[str]:
        """The functions, constants and tables that are no longer what the source says."""
        name = self.module.__name__
        now = _states(self.module)
        if sys.modules.get(name) is not self.module:
            return [name]
        names = sorted(now.keys() | self.states.keys())
        return [f"{name}.{n}" for n in names if now.get(n) != self.states.get(n)]


imported: dict[str, Imported] = {}


def import_time(module: str) -> float:
    """When any module was imported. For one that came before teachlib, when teachlib was."""
    return _import_times.get(module, _STARTED)


def _states(space: ModuleType | type) -> dict[str, Any]:
    return {
        name: _state(value) if isinstance(space, type) else _top_state(value)
        for name, value in list(vars(space).items())
        if not name.startswith(_PYTHONS_NOTES) and not _is_submodule(space, name, value)
    }


def _is_submodule(space: ModuleType | type, name: str, value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__ == f"{space.__name__}.{name}"


def _top_state(value: Any) -> Any:
    is_ours = isinstance(value, type) and value.__module__.startswith("teachlib.")
    return (_state(value), _states(value)) if is_ours else _state(value)


def _state(value: Any) -> Any:
    """Data by what it says, and anything else by which object it is."""
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return type(value), [_state(item) for item in value]
    if isinstance(value, dict):
        return _state(list(value.items())) if "__import__" not in value else None
    if isinstance(value, FunctionType):
        return value.__code__, _state([value.__defaults__, value.__kwdefaults__])
    if not isinstance(value, type) and is_dataclass(value):
        replaced = [name for name in vars(value) if hasattr(type(value), name)]
        names = [each.name for each in fields(value)] + replaced
        return type(value), _state({name: getattr(value, name) for name in names})
    if type(value).__module__ == "numpy" and hasattr(value, "tobytes"):
        return value.tobytes()
    return id(value), value  # The value is kept so that no other object can take its id.


def _states_as_written(module: ModuleType) -> dict[str, Any]:
    """A name from another module must be as that module wrote it, whatever it is just now."""
    states = _states(module)
    for earlier in reversed(imported.values()):
        for name in states.keys() & earlier.states.keys():
            if vars(earlier.module).get(name) is vars(module)[name] and name[:2] != "__":
                states[name] = earlier.states[name]
    return states


class _NotingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        source = self.get_data(self.path)  # Never cached bytecode, which can outlive an edit.
        exec(self.source_to_code(source, self.path), vars(module))
        imported.setdefault(self.name, Imported(module, source, _states_as_written(module)))


class _Watch:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, reloaded: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in sys.modules:
            _import_times[name] = time.time()
        spec = PathFinder.find_spec(name, path) if name.startswith("teachlib.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _NotingLoader(name, spec.loader.path)
        return spec


sys.meta_path.insert(0, _Watch)
