"""Means with their uncertainty, and verdicts on claims.

Scores have the shape `(agents,)` or `(seeds, agents)`. Every seed meets the same agents, so agents
and seeds are two crossed sources of error, and both enter an interval.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from teachlib.limits import SettingError

_FEWEST = 20
"""The fewest agents or environments that can decide a claim."""


@dataclass(frozen=True)
class Estimate:
    """A mean, its standard error and its 95% interval. `f"{it:.1f}"` gives "2.0 (1.5 to 2.5)"."""

    value: float
    stderr: float
    low: float
    high: float
    one_seed: bool = field(default=False, repr=False)
    """Whether it rests on a single training run, whose luck the interval cannot cover."""
    too_few: bool = field(default=False, repr=False)
    """Whether it rests on under 20 agents, which tell too little of their own spread."""

    def __format__(self, spec: str) -> str:
        spec = "z" + (spec or ".1f")
        if np.isnan(self.stderr):
            return f"{self.value:{spec}} (too few samples for an interval)"
        note = ", one seed" if self.one_seed else ", small sample" if self.too_few else ""
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}}{note})"

    def __neg__(self) -> "Estimate":
        return replace(self, value=-self.value, low=-self.high, high=-self.low)

    @property
    def decides(self) -> bool:
        """Whether it can decide a claim. One seed cannot, and nor can too few agents."""
        return not (self.one_seed or self.too_few)

    @property
    def sign(self) -> int:
        """1 if it is clearly above 0, -1 if clearly below, and otherwise 0."""
        return int(self.low > 0) - int(self.high < 0) if self.decides else 0


def estimate(scores: ArrayLike) -> Estimate:
    """The mean over seeds and agents, with a Student interval.

    The variances of the seeds' means and of the agents' means are added, which counts the luck of
    single episodes twice and so errs on the wide side. The degrees of freedom are Satterthwaite's:
    few when three seeds dominate the error. With one seed, the interval covers agents alone.
    Under 20 agents decide nothing, and if they all score the same there is no interval.
    """
    table = np.atleast_2d(np.asarray(scores, float))
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise ValueError("scores must be finite, with the shape (agents,) or (seeds, agents)")
    value = float(table.mean())
    too_few = table.shape[1] < _FEWEST
    margins = [means for means in (table.mean(axis=1), table.mean(axis=0)) if len(means) > 1]
    parts = np.array([means.var(ddof=1) / len(means) for means in margins])
    if too_few and not np.ptp(table, axis=1).any():  # So few may all agree by chance.
        stderr = reach = nan
    elif parts.sum() < 1e-24:
        stderr = reach = 0.0
    else:
        freedom = parts.sum() ** 2 / (parts**2 / [len(means) - 1 for means in margins]).sum()
        stderr = float(np.sqrt(parts.sum()))
        reach = float(stdtrit(freedom, 0.975)) * stderr
    return Estimate(value, stderr, value - reach, value + reach, _has_one_seed(scores), too_few)


def _has_one_seed(scores: ArrayLike) -> bool:
    return np.shape(scores)[:-1] == (1,)


def paired(first: ArrayLike, second: ArrayLike) -> Estimate:
    """`first` less `second`, agent by agent and seed by seed. A rule needs no axis of seeds."""
    try:
        gaps = np.subtract(first, second, dtype=float)
    except ValueError:
        raise SettingError(
            f"Scores are paired seed by seed and agent by agent, but these have the shapes "
            f"{np.shape(first)} and {np.shape(second)}. Score both with the same seeds on the same "
            "agents, or keep only those that they share, as in scores[:3]."
        ) from None
    return replace(estimate(gaps), one_seed=_has_one_seed(first) or _has_one_seed(second))


@dataclass(frozen=True)
class Claim:
    """A statement, what we measured, and a verdict. One seed, or under 20 agents, gives none."""

    statement: str
    evidence: str
    verdict: str
    value: float = nan
    low: float = nan
    high: float = nan

    @classmethod
    def greater(
        cls,
        statement: str,
        first: ArrayLike,
        second: ArrayLike = 0,
        digits: int = 1,
        worth: float | None = None,
        above: float = 0,
    ) -> "Claim":
        """Holds if the paired interval of `first` less `second` is over `above`; fails if under.

        An interval that spans it but ends below `worth` shows that there is no gain of that size.
        """
        gap = paired(first, second)
        small = worth is not None and gap.high < worth and gap.decides
        neither = f"no gain above {worth:g} points" if small else "undecided"
        sign = replace(gap, low=gap.low - above, high=gap.high - above).sign
        return cls._of(statement, gap, {1: "holds", -1: "fails", 0: neither}[sign], digits)

    @classmethod
    def within(cls, statement: str, gap: Estimate, margin: float, digits: int = 1) -> "Claim":
        """Holds if the whole interval is within `margin` of 0; fails if all of it is beyond."""
        inside = -margin <= gap.low and gap.high <= margin
        beyond = gap.low > margin or gap.high < -margin
        verdict = "holds" if inside else "fails" if beyond else "undecided"
        return cls._of(statement, gap, verdict if gap.decides else "undecided", digits)

    @classmethod
    def always(cls, statement: str, cases: "ArrayLike | Sequence[Claim]") -> "Claim":
        """One claim about many cases: a `Claim` for each estimate, or a truth for each exact one.

        It holds if all do. Otherwise it is undecided until some case clearly fails; then it holds
        in part if another case holds, and else fails. Its `value` is the share that hold.
        """
        verdicts = [
            case.verdict if isinstance(case, Claim) else "holds" if case else "fails"
            for case in np.asarray(cases, object).flat
        ]
        n = len(verdicts)
        held = verdicts.count("holds")
        failed = verdicts.count("fails")
        evidence = f"true in {held} of {n} cases"
        if held + failed < n:
            evidence += f", undecided in {n - held - failed}"
        if failed:
            verdict = "in part" if held else "fails"
        else:
            verdict = "holds" if 0 < held == n else "undecided"
        share = held / n if n else nan
        return cls(statement, evidence, verdict, share, share, share)

    @classmethod
    def _of(cls, statement: str, gap: Estimate, verdict: str, digits: int) -> "Claim":
        return cls(statement, f"{gap:.{digits}f}", verdict, gap.value, gap.low, gap.high)


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """The claims as a data frame, with each one's evidence and verdict."""
    rows = [(claim.statement, claim.evidence, claim.verdict) for claim in claims]
    return pd.DataFrame(rows, columns=["Claim", "Evidence", "Verdict"]).set_index("Claim")
