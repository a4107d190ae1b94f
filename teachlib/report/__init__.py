"""Published numbers, verdicts, tables and plots, from plain arrays and data frames."""

from teachlib.report.charts import bars, curves, legend, panels, points
from teachlib.report.comparison import (
    COLUMNS,
    cells,
    compare,
    compare_by_spread,
    published,
    share,
    simulate_protocol,
)
from teachlib.report.estimates import Claim, Estimate, claims_table, estimate, paired
from teachlib.report.latex import latex_table
from teachlib.report.plots import PALETTE, TARGET_COLOUR, WIDTH, band, style, time_heatmap
from teachlib.report.scorecard import distinct, read_cells
from teachlib.report.standing import Standing, standing
from teachlib.report.tables import labelled, literal, pretty

__all__ = [
    "COLUMNS",
    "PALETTE",
    "TARGET_COLOUR",
    "WIDTH",
    "Claim",
    "Estimate",
    "Standing",
    "band",
    "bars",
    "cells",
    "claims_table",
    "compare",
    "compare_by_spread",
    "curves",
    "distinct",
    "estimate",
    "labelled",
    "latex_table",
    "legend",
    "literal",
    "paired",
    "panels",
    "points",
    "pretty",
    "published",
    "read_cells",
    "share",
    "simulate_protocol",
    "standing",
    "style",
    "time_heatmap",
]
