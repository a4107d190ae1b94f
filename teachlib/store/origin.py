"""All that a record's numbers depend on: the settings, teachlib's code and a reader's own."""

from dataclasses import dataclass, field
from functools import cache
from types import ModuleType
from typing import Any

from teachlib.store import source, vouching
from teachlib.store.identity import Description, digest, in_library, is_readers
from teachlib.store.run import Run


@dataclass(frozen=True)
class Origin:
    """What a run would be made from, if it were computed now."""

    kind: str
    key: str
    settings: dict[str, Any]
    library: dict[str, str] = field(repr=False)
    """The digests of teachlib's files that the run computes with."""
    own: dict[str, str]
    """For each class that a reader vouches for, the digest of the source that defines it."""
    doubt: str = ""
    """Why no stored record can be trusted to be this run's, if so."""
    altered: bool = False
    """Whether this process holds another teachlib than its files, which no other process could."""

    @property
    def name(self) -> str:
        """The record's file name, without its suffix."""
        return f"{self.key}-{digest([self.settings, self.library, self.own])}"


class Origins:
    """Finds the origins of runs that are asked for together, and reads each file once."""

    def __init__(self) -> None:
        self._library = cache(_library)

    def of(self, run: Run) -> Origin:
        description = Description()
        settings = description.of(run)
        readers = list(dict.fromkeys(filter(is_readers, description.code)))
        doubt = next(filter(None, map(vouching.doubt_about, readers)), "")
        if description.unknown and not doubt:
            doubt = f"it holds {description.unknown[0]}, which cannot be described"
        own = {} if doubt else {vouching.title(k): vouching.definition(k) for k in readers}
        ours = filter(in_library, description.code)
        modules = frozenset(code.__module__ for code in ours if not isinstance(code, ModuleType))
        library, altered = self._library(modules, with_readers=bool(own))
        if altered:
            doubt = f"{altered[0]} has changed since it was imported (restart Python)"
        return Origin(run.kind, run.key, settings, library, own, doubt, bool(altered))


def _library(modules: frozenset[str], with_readers: bool) -> tuple[dict[str, str], list[str]]:
    """The digests of the files that count, and what this process holds that they do not say.

    A reader's class may call anything in teachlib, so with one of those every file counts.
    """
    files = source.computing_files() if with_readers else source.computed_with(modules)
    library = source.digests(files)
    return library, source.not_held(library)
