"""All that a record's numbers depend on: the settings, teachlib's code and a reader's own."""

import json
import sys
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

from teachlib.paths import PACKAGE
from teachlib.registry import Registry
from teachlib.runs.identity import Description, digest, in_library
from teachlib.runs.own_code import OwnCode, functions_in, is_readers
from teachlib.runs.run import Run
from teachlib.source import File, digests, with_imports


@dataclass(frozen=True)
class Origin:
    """What a run would be made from, if it were computed now."""

    kind: str
    key: str
    format_1_key: str
    settings: dict[str, Any]
    files: frozenset[File] = field(repr=False)
    library: dict[str, str] = field(repr=False)
    """The digests of teachlib's files that the run imports."""
    own: dict[str, str]
    """The digests of a reader's files, cells, values and play."""
    doubt: str = ""
    """Why no stored record can be trusted to be this run's, if so."""
    patched: bool = False
    """Whether this process holds code that no other would load, and so must compute the run."""

    @property
    def name(self) -> str:
        """The record's file name, without its suffix."""
        return f"{self.key}-{digest([self.settings, self.library, self.own])[:8]}"


class Origins:
    """Finds the origins of runs that are asked for together, and reads each file once."""

    def __init__(self) -> None:
        self._library = cache(_library)

    def of(self, run: Run) -> Origin:
        description, own = Description(), OwnCode()
        settings, keyed = description.of(run), Description(for_key=True).of(run)
        foreign = [thing for thing in description.met if not _is_librarys(thing)]
        for thing in [run] if description.unknown else description.met:
            own.add(thing)
        doubt = ""
        if description.unknown:
            doubt = f"it holds a {description.unknown[0]}, which cannot be described"
        elif foreign and run.is_quick:
            doubt = "it scores your own code"
        elif File.loaded(type(run).__module__) is None:
            doubt = f"{type(run).__name__} is defined in a notebook, and not in a file"
        elif foreign and not own.watch(run.rehearse) and own.in_notebook:
            doubt = f"{type(run).__name__} has no fixed episodes in which to try a notebook's code"
        files, library, local, patch = self._library(frozenset(own.files))
        patch = patch or _altered_entry(files, settings)
        drifted = [own.add_drift(file) for file in files if file.is_local]
        return Origin(
            run.kind,
            digest(keyed),
            format_1_key(keyed),
            settings,
            files,
            library,
            dict(sorted((local | own.digests | own.values()).items())),
            f"{patch} has been replaced in this process" if patch else doubt,
            bool(patch) or any(drifted),
        )


def format_1_key(settings: dict[str, Any]) -> str:
    """Format 1 sorted the settings by name."""
    return digest(json.loads(json.dumps(settings, sort_keys=True)))


def _is_librarys(thing: Any) -> bool:
    return not isinstance(thing, ModuleType) and in_library(
        thing if isinstance(thing, type | FunctionType) else type(thing)  # type: ignore[arg-type]
    )


@cache
def bookkeeping() -> set[File]:
    """The files that `teachlib.runs` itself needs. They store numbers, and make none."""
    start = File("teachlib.runs", PACKAGE / "runs/__init__.py")
    return with_imports([start, File("teachlib", PACKAGE / "__init__.py")])


def _library(start: frozenset[File]) -> tuple[frozenset[File], dict[str, str], dict[str, str], str]:
    """The files with their imports, the digests of teachlib's and the rest, and any patch."""
    files = frozenset(with_imports(start, leaving_out=bookkeeping()))
    ours = [file for file in files if file.in_library]
    modules = [sys.modules[file.module] for file in ours if file.module in sys.modules]
    return files, digests(ours), digests(files.difference(ours)), min(_patches(modules), default="")


def _altered_entry(files: frozenset[File], settings: dict[str, Any]) -> str:
    """A rule or method that the settings name, and that a reader has added or replaced."""
    modules = [sys.modules.get(file.module) for file in files if file.in_library]
    tables = [v for m in filter(None, modules) for v in vars(m).values() if isinstance(v, Registry)]
    names = {value for value in settings.values() if isinstance(value, str)}
    return min((repr(name) for table in tables for name in table.altered & names), default="")


def _patches(modules: list[ModuleType]) -> list[str]:
    """Where a reader's function stands in one of these modules, or in one of its classes."""
    classes = [m for module in modules for m in vars(module).values() if isinstance(m, type)]
    spaces: set[Any] = {*modules, *filter(in_library, classes)}
    readers = cache(is_readers)
    borrowed = [
        f"{kind.__name__}.{name}"
        for kind in filter(in_library, classes)
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) and in_library(member)  # type: ignore[arg-type]
        if not member.__qualname__.endswith((f"{kind.__name__}.{name}", f"<locals>.{name}"))
    ]
    return borrowed + [
        f"part of {space.__name__}"
        for space in spaces
        for function in functions_in(space)
        if function.__name__ != "__new__"  # A named tuple's is made in a module of its own.
        and readers(function.__globals__.get("__name__", "__main__"))
    ]
