"""Our results beside the published ones, one row of a table at a time.

Each function takes `scores`, a mapping from column to scores, and returns one line for each cell,
with `COLUMNS`. `joint_p` is the chance of a whole row at least as unusual as the published one:
cells share their agents, so a row can be implausible though each cell is in its range.
`possible` is the least and the greatest score that the game allows. No range goes beyond them.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from teachlib.arrays import Array, Floats
from teachlib.report.estimates import estimate
from teachlib.report.standing import Standing

KEYS = ["artifact", "block", "row", "column"]
COLUMNS = [*KEYS, "value", "stderr", "low", "high", "published", "verdict"]
COLUMNS += ["joint_p", "published_stderr", "seed_stderr", "by_seed"]
TRIALS = 4_000
"""How often the paper's protocol is simulated."""

Scores = Mapping[str, ArrayLike]
Span = tuple[float, float]
_ANY: Span = (-np.inf, np.inf)


def published() -> pd.DataFrame:
    """Every legible number of the papers' tables: `KEYS`, `published`, `spread` and `note`.

    `pooled` is true of a cell that only pools the seeds of other rows.
    """
    return pd.read_csv(Path(__file__).with_name("published.csv"), keep_default_na=False)


def cells(
    artifact: str, row: str, scores: Scores, *, block: str = "", possible: Span = _ANY
) -> pd.DataFrame:
    """A row with nothing to compare. `low` and `high` are the 95% interval of our own mean."""
    lines = []
    for column, values in scores.items():
        mean = estimate(values)
        lines.append((artifact, block, row, column, mean.value, mean.stderr, mean.low, mean.high))
    ours = pd.DataFrame(lines, columns=COLUMNS[:8]).reindex(columns=COLUMNS)
    return _with_seeds(_widened(ours, 0, possible).assign(verdict=""), scores)


def _with_seeds(ours: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Adds each seed's mean score, and the standard error over those, where there are seeds."""
    tables = [np.asarray(scores[column], float) for column in ours["column"]]
    by_seed = [table.mean(axis=1) if table.ndim == 2 else np.empty(0) for table in tables]
    return ours.assign(
        seed_stderr=[pd.Series(means).sem() for means in by_seed],
        by_seed=[json.dumps(means.round(4).tolist()) if means.size else "" for means in by_seed],
    )


def share(
    artifact: str, row: str, column: str, cases: ArrayLike, *, block: str = ""
) -> pd.DataFrame:
    """One cell: the share of the cases that are true, with Wilson's 95% interval."""
    from scipy.stats import binomtest  # Most chapters need not wait for it.

    low, high = binomtest(np.count_nonzero(cases), np.size(cases)).proportion_ci(method="wilson")
    return cells(artifact, row, {column: cases}, block=block).assign(low=low, high=high)


def simulate_protocol(scores: Scores, n_agents: int = 10, n_seeds: int = 3) -> Floats:
    """The rows `(TRIALS, columns)` that a test on so few agents and seeds could have printed."""
    table = _table(scores)
    generator = np.random.default_rng(0)
    agents = generator.integers(table.shape[1], size=(TRIALS, n_agents))
    seeds = generator.integers(table.shape[0], size=(n_seeds, TRIALS, 1))
    rows: Floats = np.mean([table[seed, agents].mean(axis=1) for seed in seeds], axis=0)
    return rows


def compare(
    artifact: str,
    row: str,
    scores: Scores,
    *,
    block: str = "",
    n_seeds: int = 3,
    as_published: bool | Standing = True,
    possible: Span = _ANY,
    by_seed: Scores | None = None,
) -> pd.DataFrame:
    """A row of MERMAIDE's, whose protocol is 10 agents and `n_seeds` seeds, printed as integers.

    `low` and `high` hold 95% of what that protocol would print, given our own sampling error. They
    are at least as far apart as the paper's printed error implies. Give a learned principal's
    scores as `(seeds, agents)`, and a rule's as `(agents,)`, each the mean of `n_seeds` episodes.
    A rule's `by_seed` has those episodes apart, `(seeds, agents)`, for its error over seeds.
    Nothing is judged unless `as_published`, which `standing` decides.
    """
    ours = _with_seeds(cells(artifact, row, scores, block=block), by_seed or scores)
    trials = simulate_protocol(scores, n_seeds=n_seeds) + _own_errors(scores)
    low, high = np.quantile(trials, [0.025, 0.975], axis=0)
    theirs = _printed(ours, as_published)
    error = theirs["spread"].fillna(0).to_numpy()
    ours["low"] = np.minimum(low, ours["value"] - 1.96 * error)
    ours["high"] = np.maximum(high, ours["value"] + 1.96 * error)
    ours, usable = _judged(_widened(ours, 0.5, possible), theirs, as_published)
    if usable.sum() > 1:
        trials = trials[:, usable]
        unexplained = np.sqrt(np.maximum(error[usable] ** 2 - trials.var(axis=0), 0))
        trials = trials + unexplained * np.random.default_rng(2).normal(size=trials.shape)
        rows = np.vstack([ours["published"].to_numpy()[usable], trials.round()])
        rounding = np.full(usable.sum(), 1 / 12)
        distances = _distances(rows - trials.mean(axis=0), np.cov(trials.T), rounding)
        ours["joint_p"] = np.mean(distances >= distances[0] - 1e-9)
    return ours


def compare_by_spread(
    artifact: str,
    row: str,
    scores: Scores,
    *,
    block: str = "",
    as_published: bool | Standing = True,
    possible: Span = _ANY,
) -> pd.DataFrame:
    """A row whose protocol is unknown, as in RL2RL's Table I. Scores are `(environments,)`.

    `low` and `high` are our 95% interval, widened by the printed spread and by the rounding to one
    decimal. The joint test reads each printed spread as an independent standard error.
    """
    ours = cells(artifact, row, scores, block=block, possible=possible)
    theirs = _printed(ours, as_published)
    widening = (theirs["spread"] + 0.05).fillna(0)
    ours, usable = _judged(_widened(ours, widening, possible), theirs, as_published)
    if usable.sum() > 1:
        samples = np.array([np.atleast_2d(each).mean(axis=0) for each in scores.values()])[usable]
        gaps = (ours["published"] - ours["value"]).to_numpy()[None, usable]
        printed = theirs["spread"].to_numpy()[usable] ** 2 + 0.1**2 / 12
        distance = _distances(gaps, np.cov(samples) / samples.shape[1], printed)[0]
        ours["joint_p"] = chdtrc(usable.sum(), distance)
    return ours


def _widened(ours: pd.DataFrame, margin: float | pd.Series, possible: Span) -> pd.DataFrame:
    """The cells with a margin on each side of their ranges, which stop at what is possible."""
    return ours.assign(
        low=(ours["low"] - margin).clip(*possible), high=(ours["high"] + margin).clip(*possible)
    )


def _table(scores: Scores) -> Floats:
    """`(seeds, agents, columns)`."""
    return np.stack([np.atleast_2d(np.asarray(each, float)) for each in scores.values()], axis=-1)


def _own_errors(scores: Scores) -> Floats:
    """Draws `(TRIALS, columns)` of how far our own means may be from the truth."""
    table = _table(scores)
    columns = len(scores)
    margins = [means for means in (table.mean(axis=0), table.mean(axis=1)) if len(means) > 1]
    covariance = sum((np.cov(m.T) / len(m) for m in margins), np.zeros((columns, columns)))
    # A Cholesky factor is unique, so every machine draws the same errors.
    factor = np.linalg.cholesky(covariance + 1e-9 * (1 + covariance.max()) * np.eye(columns))
    return np.random.default_rng(1).normal(size=(TRIALS, columns)) @ factor.T


def _printed(ours: pd.DataFrame, as_published: object) -> pd.DataFrame:
    """The paper's line for each cell. All are blank unless the experiment is the paper's."""
    numbers = published() if as_published else published().head(0)
    return ours[KEYS].merge(numbers, on=KEYS, how="left")


def _judged(
    ours: pd.DataFrame, theirs: pd.DataFrame, standing: object
) -> tuple[pd.DataFrame, Array]:
    """The cells with their verdicts, and which of them have a sound published number."""
    if isinstance(standing, Standing) and not standing:
        ours = ours.assign(note=str(standing))
    number = theirs["published"]
    misprint = theirs["note"] == "misprint"
    verdict = np.select(
        [number.isna(), misprint, number < ours["low"], number > ours["high"]],
        ["", "misprint", "above", "below"],
        "matches",
    )
    ours = ours.assign(published=number, verdict=verdict, published_stderr=theirs["spread"])
    return ours, (number.notna() & ~misprint).to_numpy()


def _distances(gaps: Floats, covariance: Floats, own_variances: Floats) -> Floats:
    """The squared Mahalanobis length of each row of `gaps`."""
    whitened = np.linalg.solve(covariance + np.diag(own_variances), gaps.T).T
    distances: Floats = (gaps * whitened).sum(axis=1)
    return distances
