"""Sliders that need no kernel: they pick among episodes that have been played already."""

import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import product
from typing import Any

from IPython.display import HTML

from teachlib.games.incentive import Episodes
from teachlib.limits import require


def replays(
    play: Callable[..., Episodes],
    n_arms: int,
    opens_on: Mapping[str, Any] = {},
    **choices: Sequence[Any],
) -> HTML:
    """Calls `play` with every combination of the choices, and shows the first episode of each.

    The book's `teachlib.js` draws them. A slider starts at its value in `opens_on`, which must be
    one of its choices, or else in its middle.
    """
    require("n_arms", n_arms, 2, 36, whole=True)
    schedules: dict[tuple[float, ...], int] = {}
    lives = []
    for values in product(*choices.values()):
        played = play(**dict(zip(choices, values, strict=True)))
        arms = "".join("0123456789abcdefghijklmnopqrstuvwxyz"[arm] for arm in played.arms[0])
        schedule = schedules.setdefault(tuple(played.levels[0].tolist()), len(schedules))
        lives.append([arms, schedule, played.target])
    start = {name: list(choices[name]).index(value) for name, value in opens_on.items()}
    data = {
        "choices": choices,
        "start": start,
        "arms": n_arms,
        "lives": lives,
        "levels": list(schedules),
    }
    packed = escape(json.dumps(data, separators=(",", ":"), default=float))
    return HTML(f'<div class="teachlib-replays" data-replays="{packed}"></div>')
