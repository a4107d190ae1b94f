"""The parts from which the chapters' charts are put together."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from teachlib.report.estimates import Estimate, estimate
from teachlib.report.plots import PALETTE, WIDTH
from teachlib.report.tables import pretty


def panels(
    titles: Mapping[Any, str] | Sequence[Any],
    xlabel: str = "",
    ylabel: str = "",
    *,
    rows: int | None = None,
    height: float | None = None,
    sharey: bool | Literal["row"] = True,
) -> tuple[Figure, dict[Any, Axes]]:
    """A figure, and its titled panels by key. They are stacked, so that they fit a phone.

    With fewer `rows` they stand side by side, in a wider figure. `height` is the whole figure's,
    in inches, and by default it grows with the rows.
    """
    titles = titles if isinstance(titles, Mapping) else {key: str(key) for key in titles}
    rows = rows or len(titles)
    columns = -(-len(titles) // rows)
    size = (WIDTH if columns == 1 else 7.2, height or 1.2 + 1.8 * rows)
    figure, grid = plt.subplots(rows, columns, figsize=size, sharey=sharey, squeeze=False)
    for axes, title in zip(grid.flat, titles.values(), strict=False):
        axes.set_title(pretty(title), parse_math=False)
    plt.setp(grid[-1], xlabel=xlabel)
    plt.setp(grid[:, 0], ylabel=ylabel)
    return figure, dict(zip(titles, grid.flat, strict=False))


def legend(figure: Figure, columns: int = 3, more: Sequence[Artist] = ()) -> None:
    """One legend above the figure, with each label of its panels once, and `more` marks."""
    marks = [mark for axes in figure.axes for mark in axes.get_legend_handles_labels()[0]]
    hidden = [line for axes in figure.axes for line in axes.lines if line not in marks]
    # Matplotlib takes every label that starts with an underscore for one of its own.
    marks += [m for m in hidden if not re.match("_child|_no_?legend|$", str(m.get_label()))]
    named = {pretty(mark.get_label()): mark for mark in [*marks, *more]}
    drawn = figure.legend(
        named.values(), named, loc="outside upper center", ncols=columns, columnspacing=1.2
    )
    plt.setp(drawn.get_texts(), parse_math=False)


def points(
    axes: Axes, means: Mapping[Any, ArrayLike | Estimate], shift: float = 0, **style: Any
) -> None:
    """For each x, the mean of its scores with a 95% interval. Text is spaced evenly along x."""
    found = pd.DataFrame([m if isinstance(m, Estimate) else estimate(m) for m in means.values()])
    named = all(isinstance(x, str) for x in means)
    places = np.arange(len(means)) if named else np.array(list(means))
    reach = np.nan_to_num(found.high - found.value)
    usual: dict[str, Any] = {"marker": "o", "markersize": 4, "linewidth": 1.3}
    axes.errorbar(places + shift, found.value, reach, **usual | style)
    if named:
        axes.set_xticks(places, [x.rpartition("=")[2] for x in means], parse_math=False)


def bars(axes: Axes, scores: Mapping[str, ArrayLike]) -> None:
    """A bar for each name, with its mean score written out and its 95% interval."""
    means = pd.DataFrame([*map(estimate, scores.values())])
    reach = np.nan_to_num(means.high - means.value)
    drawn = axes.barh(means.index, means.value, xerr=reach, color=PALETTE[5])
    axes.bar_label(drawn, fmt="{:z.1f}", padding=4)
    axes.set_yticks(means.index, [pretty(name) for name in scores], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.3)
    axes.grid(False, axis="y")


def curves(axes: Axes, by_seed: ArrayLike, smooth: int = 1, **style: Any) -> None:
    """The mean of learning curves `(seeds, updates)`, in a band that spans the seeds."""
    import seaborn  # Most chapters need not wait for it.

    table = pd.DataFrame(np.atleast_2d(by_seed).T).rolling(smooth, 1, center=True).mean()
    long = table.melt(ignore_index=False)
    seaborn.lineplot(
        x=long.index.to_numpy() + 1,
        y=long["value"].to_numpy(),
        estimator=None if table.shape[1] == 1 else "mean",
        errorbar=lambda scores: (scores.min(), scores.max()),
        err_kws={"alpha": 0.12, "linewidth": 0},
        legend=False,
        ax=axes,
        **{"linewidth": 1.4} | style,
    )
