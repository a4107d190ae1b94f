"""Sliders that redraw a figure."""

from collections.abc import Callable

import numpy as np
from ipywidgets import Image, ValueWidget, VBox
from matplotlib.figure import Figure

from teachlib.games.incentive import Episodes
from teachlib.report import PALETTE, TARGET_COLOUR, legend, panels
from teachlib.report.plots import rendered


def draw_episode(played: Episodes, n_arms: int) -> Figure:
    """The first episode's pulls and payments, under its score."""
    arms = played.arms[0]
    hit = played.on_target[0]
    steps = np.arange(1, len(arms) + 1)
    title = f"{played.hits[0]} hits less a cost of {played.cost[0]:g}: score {played.score[0]:g}"
    figure, axes = panels([title], "Step", "Arm pulled", height=3.2)
    panel = axes[title]
    panel.bar(steps, n_arms * (played.levels[0] > 0), 1, -0.5, color="#f6dfa8", label="Paid")
    panel.scatter(steps[hit], arms[hit], 12, TARGET_COLOUR, marker="s", label="The target")
    panel.scatter(steps[~hit], arms[~hit], 12, PALETTE[1], label="Another arm")
    panel.set_yticks(range(n_arms))
    legend(figure)
    return figure


class Playground(VBox):
    """Shows `draw(**values)` under its controls, and draws it again whenever one moves.

    Each control starts at its own value. `ipywidgets.interact` would do,
    but its output cannot be checked by nbval.
    """

    def __init__(self, draw: Callable[..., Figure], **controls: ValueWidget) -> None:
        self.picture = Image(layout={"max_width": "min(100%, 550px)"})
        self._draw = draw
        self._controls = controls
        super().__init__([*controls.values(), self.picture])
        for name, control in controls.items():
            control.description = name
            control.continuous_update = False
            control.observe(lambda _: self._redraw(), "value")
        self._redraw()

    def _redraw(self) -> None:
        figure = self._draw(**{name: control.value for name, control in self._controls.items()})
        self.picture.value = rendered(figure, "png")

    def __repr__(self) -> str:
        return f"Sliders for {', '.join(self._controls)}. Run this cell to use them."
