"""A setting is checked against the range or the options that its field declares."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import pytest

from teachlib.limits import Checked, Count, Range, SettingError, Share


@dataclass
class Settings(Checked):
    share: Share = 0.5
    count: Count | None = None
    width: Annotated[float, Range(2, 8)] = 2
    order: Literal["up", "down"] | None = "up"
    free: float | None = None
    derived: Count = field(init=False)


@pytest.mark.parametrize(
    "given", [{"share": 1}, {"count": 3}, {"width": 2.5}, {"order": None}, {"free": "anything"}]
)
def test_what_the_annotation_allows_is_kept(given):
    assert given.items() <= vars(Settings(**given)).items()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"share": 1.1}, "share must be a number from 0 to 1, not 1.1"),
        ({"share": None}, "share must be a number from 0 to 1, not None"),
        ({"count": 0}, "count must be a whole number of at least 1, not 0"),
        ({"count": 2.5}, "count must be a whole number"),
        ({"width": float("nan")}, "width must be a number from 2 to 8"),
        ({"order": "Up"}, "order must be one of .'up', 'down'., not 'Up'"),
    ],
)
def test_anything_else_is_refused_by_name(given, message):
    with pytest.raises(SettingError, match=message):
        Settings(**given)
