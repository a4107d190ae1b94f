"""Tables of named things, which a reader may add to or change."""

from collections.abc import Mapping
from typing import TypeVar

Entry = TypeVar("Entry")


class Registry(dict[str, Entry]):
    """A dictionary that knows which entries are no longer teachlib's. Settings hold only names."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        super().__init__(entries)
        self._given = dict(entries)

    @property
    def altered(self) -> set[str]:
        return {name for name, entry in self.items() if entry is not self._given.get(name)}
