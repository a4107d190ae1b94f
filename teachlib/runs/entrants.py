"""What both leaderboards ask of a reader's entries, and say of those that cannot play."""

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from teachlib.limits import SettingError
from teachlib.store.run import Run, RunError

Scored = TypeVar("Scored")


class Board(dict[str, Scored]):
    """Entries by name, best first."""

    def __init__(
        self, entries: Iterable[tuple[str, Scored]] = (), failures: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(entries)
        self.failures = dict(failures or {})
        """Why each principal that is missing could not play."""

    def __missing__(self, name: str) -> Scored:
        if name in self.failures:
            raise RunError(f"{name} could not play. {self.failures[name]}")
        raise KeyError(name)


def check_names(what: str, entrants: Mapping[str, Any], taken: Collection[str] = ()) -> None:
    if not isinstance(entrants, Mapping):
        raise TypeError(f'Give the {what} by name, as in {{"Mine": mine}}, not {entrants!r:.60}.')
    for name in entrants:
        if name in taken:
            raise SettingError(f"{name!r} is on the leaderboard already. Choose another name.")


def can_act(principal: object) -> bool:
    """Whether it is an object with a method `act`. A class, given without its brackets, is not."""
    return hasattr(principal, "act") and not isinstance(principal, type)


def check_entrants(own: Mapping[str, Any], taken: Collection[str]) -> None:
    check_names("principals", own, taken)
    for name, principal in own.items():
        if not can_act(principal):
            hint = " A run goes in `learners`." if isinstance(principal, Run) else ""
            raise TypeError(
                f"{name!r} must be a principal, such as Mine(), not {principal!r}.{hint}"
            )


def report_failures(failures: Mapping[str, str]) -> None:
    for reason in dict.fromkeys(failures.values()):
        first, *others = (name for name in failures if failures[name] == reason)
        more = f", as are {len(others)} more" if others else ""
        print(f"{first} could not play, and is left out{more}. {reason}", file=sys.stderr)
