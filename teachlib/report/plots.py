"""The book's plot style, and the plots that several chapters share."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.mathtext import MathTextParser
from matplotlib.patches import PathPatch, Polygon, Rectangle
from matplotlib.text import Text
from numpy.typing import ArrayLike

from teachlib.arrays import Floats
from teachlib.report.estimates import estimate
from teachlib.report.tables import pretty

PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"]
"""Okabe and Ito's colours, which stay apart under the common kinds of colour blindness."""

TARGET_COLOUR = PALETTE[0]
"""The colour of the target, and of its pulls, in every figure."""

WIDTH = 4.6
"""A figure's width in inches. Its type can still be read when it shrinks to fit a phone."""

SHOWN_DPI = 120
"""The pixels to an inch at which a page shows a figure, where there is room."""

SHADES = LinearSegmentedColormap.from_list("shades", ["#f1f4f7", "#56b4e9", "#004a75"])


_STYLES: dict[str, tuple[int, Any]] = {
    "MF-RL": (0, "--"),
    "MF-MAML": (1, "-"),
    "WM-RL": (2, "--"),
    "MERMAIDE": (3, "-"),
    "SB-RL": (4, "--"),
    "SB-MAML": (5, "-"),
    "Reactive": (7, ":"),
    "Walk-away": (2, ":"),
    "RB": (6, "-."),
    "Tracker": (0, "-"),
    "Generalist": (1, "-"),
    "Jun": (4, "-"),
    "ACE": (6, "--"),
    "RL2RL": (0, "-"),
    "PPO": (0, "-"),
    "SAC": (6, "-"),
    "Baseline1": (1, "--"),
    "Baseline2": (2, "-."),
    "Baseline3": (3, (0, (5, 1))),
    "No adjustment": (7, ":"),
    "Threshold": (4, (0, (2, 2))),  # It lies almost on RL2RL, which must show through.
    "Signposts": (1, "--"),
}


def use_style() -> None:
    plt.rcParams.update(
        {
            "figure.figsize": (WIDTH, 3.2),
            "figure.constrained_layout.use": True,
            "figure.facecolor": "white",
            "figure.titlesize": 12,
            "figure.labelsize": 11,
            "savefig.bbox": "tight",  # A long legend widens the image, and is not cut off.
            "savefig.dpi": 170,
            "pdf.fonttype": 42,  # Journals refuse Type 3.
            "font.size": 11,
            "axes.titlesize": 11,
            "axes.titlelocation": "left",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#e8e8e8",
            "legend.frameon": False,
            "legend.fontsize": 10,
            "lines.linewidth": 1.8,
            "xtick.labelsize": 10,
            "ytick.labelsize": 10,
        }
    )


def style(name: str) -> dict[str, Any]:
    """The label, colour and dashes that a principal has throughout the book."""
    colour, dashes = _STYLES[name]
    return {"label": name, "color": PALETTE[colour], "linestyle": dashes}


def time_heatmap(axes: Axes, values: ArrayLike, rows: Sequence[object], title: str) -> AxesImage:
    """Draw `values`, of shape `(rows, steps)` and between 0 and 1, against the step."""
    table = np.asarray(values, float)
    extent = (0.5, table.shape[1] + 0.5, len(rows) - 0.5, -0.5)
    image = axes.imshow(table, SHADES, aspect="auto", vmin=0, vmax=1, extent=extent)
    image.set_interpolation("nearest" if table.shape[1] <= 400 else "auto")
    axes.hlines(np.arange(len(rows) - 1) + 0.5, extent[0], extent[1], color="white", linewidth=1.5)
    labelled = range(0, len(rows), len(rows) // 11 + 1)
    axes.set_yticks(labelled, [pretty(rows[row]) for row in labelled], parse_math=False)
    axes.tick_params(axis="y", length=0)
    axes.set_title(title, parse_math=False)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return image


def band(axes: Axes, x: ArrayLike, samples: ArrayLike, **style: Any) -> None:
    """A mean curve and its 95% interval, from `(samples, x)` or `(seeds, agents, x)`."""
    means = pd.DataFrame([*map(estimate, np.moveaxis(np.asarray(samples), -1, 0))])
    (line,) = axes.plot(x, means.value, **style)
    axes.fill_between(x, means.low, means.high, color=line.get_color(), alpha=0.18, linewidth=0)


def rendered(figure: Figure, kind: str) -> bytes:
    """Closes a figure, and returns it as a "png" or "pdf" file with no date or version in it."""
    # Any text that has dollar signs but is no formula is set as it was typed.
    parser = MathTextParser("path")
    for text in figure.findobj(Text):
        try:
            if text.get_text().count("$") > 1:
                parser.parse(text.get_text())
        except ValueError:
            text.set_parse_math(False)
    file = io.BytesIO()
    figure.savefig(
        file, format=kind, metadata={"Software" if kind == "png" else "CreationDate": None}
    )
    plt.close(figure)
    return file.getvalue()


def _plotted(axes: Axes) -> Iterator[Any]:
    yield from (line.get_xydata() for line in axes.lines)
    yield from (image.get_array() for image in axes.images)
    for patch in axes.patches:
        if isinstance(patch, Rectangle):
            yield patch.get_bbox().extents
        elif isinstance(patch, PathPatch | Polygon):  # Not arrows, whose paths follow the layout.
            yield patch.get_path().vertices
    for collection in axes.collections:
        yield collection.get_offsets()
        yield from (path.vertices for path in collection.get_paths())
        if collection.get_array() is not None:
            yield collection.get_array()


def digest(figure: Figure) -> str:
    """A fingerprint of a figure's data and words, to about five digits, but not of its pixels."""
    fingerprint = hashlib.sha256()
    for axes in figure.axes:
        for data in _plotted(axes):
            values: Floats = np.nan_to_num(
                np.ma.filled(np.ma.asarray(data, float), np.nan), nan=-1e9
            )
            mantissas, exponents = np.frexp(values.round(9))
            fingerprint.update((np.ldexp((mantissas * 2**16).round(), exponents) + 0.0).tobytes())
        labels = [axes.get_title("left"), axes.get_xlabel(), axes.get_ylabel()]
        fingerprint.update("\n".join(labels + [text.get_text() for text in axes.texts]).encode())
    return fingerprint.hexdigest()[:12]
