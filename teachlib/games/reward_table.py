"""A reader's own base rewards: a row for each agent, dealt into training, validation and test."""

import hashlib
import re
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from teachlib.arrays import Array, Floats, Ints
from teachlib.limits import SettingError

_DEAL = np.array(["test", "train", "validation", "train", "train"])


@dataclass(frozen=True)
class RewardTable:
    """The names of the `arms`, the `rewards` `(rows, arms)`, and each row's split and own target.

    A hash of a row's contents picks its split, so an edit to one row moves no other. Equal rows
    are dealt round the splits in turn, so a fifth of them are tested too. The frame's index plays
    no part, since pandas numbers a file's lines anew whenever it reads them.
    """

    arms: tuple[str, ...]
    digest: str
    """Stands for the arrays when tables are compared."""
    rewards: Floats = field(compare=False, repr=False)
    splits: Array = field(compare=False, repr=False)
    targets: Ints | None = field(compare=False, repr=False)

    @classmethod
    def of(cls, table: Any, largest: float) -> "RewardTable":
        """From a data frame or rows of numbers, none further from 0 than `largest`."""
        frame = _tidied(table)
        numbers = _numbers(frame.drop(columns="target", errors="ignore"), largest)
        arms = tuple(numbers.columns)

        # Saving a file again may change a number's last digits, or the sign of a zero.
        contents = numbers.sort_index(axis=1).round(6) + 0.0
        if "target" in frame:
            # Empty rows turn the names 1 and 2 into 1.0 and 2.0, and this turns them back.
            contents["target"] = frame["target"].convert_dtypes().astype(str).map(_plain)
        hashes = pd.util.hash_pandas_object(contents, index=False).to_numpy()

        order = hashes.argsort()  # So that the order of the file's rows changes nothing.
        hashes = hashes[order]
        rewards = numbers.to_numpy()[order]
        targets = None
        if "target" in frame:
            name_of_row, names = pd.factorize(contents["target"])
            targets = np.array([place(name, arms) for name in names])[name_of_row[order]]
        earlier_equals = np.arange(len(hashes)) - hashes.searchsorted(hashes)
        splits = _DEAL.take((hashes % len(_DEAL)).astype(int) + earlier_equals, mode="wrap")
        digest = hashlib.sha256(rewards.tobytes() + hashes.tobytes()).hexdigest()
        return cls(arms, digest, rewards, splits, targets)

    def rows_of(self, split: str) -> Ints:
        rows = np.flatnonzero(self.splits == split)
        if not len(rows):
            raise SettingError(
                f"base_rewards has no rows for the split {split!r}. About three in five go to "
                "'train', and one each to 'validation' and 'test', so bring more rows."
            )
        return rows

    def rewards_of(self, rows: Ints, target: int) -> Floats:
        """Those rows' rewards. A row's own target changes places with the arm `target`."""
        rewards = self.rewards[rows]
        if self.targets is not None:
            own = np.arange(len(rows)), self.targets[rows]
            rewards[own], rewards[:, target] = rewards[:, target].copy(), rewards[own]
        return rewards


class Place(int):
    """A column's place, from 0. It keeps the `name`, to find that column in another table too."""

    name: str


def place(target: object, arms: tuple[str, ...]) -> Place:
    """The place of the column that a target names."""
    if isinstance(target, Place):
        target = target.name
    elif isinstance(target, Integral) and not isinstance(target, bool):
        # A number is a place, unless it could as well mean another column, as 2 could mean "arm2".
        numbered = [at for at, arm in enumerate(arms) if str(target) in re.findall(r"\d+", arm)]
        if numbered in ([], [target]):
            target = dict(enumerate(arms)).get(int(target), target)
    if not isinstance(target, str) or _plain(target) not in arms:
        raise SettingError(
            f"A target must be the name of a column of base_rewards, one of {arms}, not "
            f"{target!r}. Give one for all rows as target=, or one in every row of a column "
            "`target`. A place from 0 will do for target=, unless a column's name has that number."
        )
    found = Place(arms.index(_plain(target)))
    found.name = _plain(target)
    return found


def _plain(name: object) -> str:
    return str(name).strip().casefold()


def _tidied(table: Any) -> pd.DataFrame:
    """A frame with plain names, less the empty rows and nameless columns that spreadsheets add."""
    if np.asarray(table, object).ndim != 2:
        raise SettingError(
            "base_rewards must be a table with a row for each agent and a column for each "
            f"arm, such as pandas.read_csv gives, not {table!r:.60}"
        )
    frame = pd.DataFrame(table).dropna(how="all").rename(columns=_plain)
    frame = frame.loc[:, frame.notna().any() | ~frame.columns.str.startswith("unnamed:")]
    if frame.empty or frame.columns.has_duplicates or len(set(frame) - {"target"}) < 2:
        raise SettingError(
            f"base_rewards needs a row, and two arms or more with different names, but has "
            f"{len(frame)} rows and the columns {list(frame)}. If those are run together, give "
            "read_csv the file's `sep`. If they are a title, give it `skiprows`."
        )
    return frame


def _numbers(frame: pd.DataFrame, largest: float) -> pd.DataFrame:
    numbers = frame.apply(pd.to_numeric, errors="coerce").astype(float)
    fits = numbers.abs() <= largest
    if not fits.all(axis=None):
        row, arm = np.argwhere(~fits)[0]
        raise SettingError(
            f"Column {frame.columns[arm]!r} of base_rewards has '{frame.iloc[row, arm]}' in row "
            f"{frame.index[row]}, but a reward must be a number within {largest:g} of 0, on the "
            "scale of the payments. Drop a column that is no arm, such as IDs. Scale percentages "
            "and ratings to run from 0 to 1. Give read_csv decimal=',' for numbers such as "
            "0,5, and `skiprows` for lines above the header."
        )
    return numbers
