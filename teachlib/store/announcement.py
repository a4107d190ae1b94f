"""What the runner says as it trains: how long that will take, why it must, and how far it is."""

from collections import Counter
from collections.abc import Sequence

from tqdm import tqdm

from teachlib.store.run import Run, total_seconds


def of(runs: Sequence[Run], cores: int, changed: set[str], doubts: Sequence[str]) -> str:
    """The work ahead, the code that has `changed` since it was stored, and each run's doubt."""
    cores = min(cores, len(runs))
    verbs = Counter(map(_verb, runs))
    work = " and ".join(f"{verb} {count_of(n, 'run')}" for verb, n in verbs.items())
    lines = [f"{work.capitalize()}: {_duration(runs, cores)}on {count_of(cores, 'core')}."]
    if not all(doubts):
        lines[0] += " Each is stored as it finishes, so you can stop and resume."
    if changed:
        names = ", ".join(sorted(changed))
        lines.append(f"Stored runs are not reused, since this code has changed: {names}.")
    lines += [f"A run is computed each time, since {doubt}." for doubt in sorted({*doubts} - {""})]
    return "\n".join(lines)


def _verb(run: Run) -> str:
    if run.is_quick:
        return "scoring"
    return "testing" if run.prerequisite else "training"


def _duration(runs: Sequence[Run], cores: int) -> str:
    seconds = total_seconds(runs)
    if seconds is None:
        return ""
    minutes = seconds / cores / 60
    return "under a minute " if minutes < 1 else f"about {minutes:,.0f} min "


class Bar(tqdm):
    """Counts runs and the finished parts of those in flight. It appears only if they take long."""

    def __init__(self, runs: int, shown: bool) -> None:
        super().__init__(
            total=runs,
            bar_format="{percentage:3.0f}%|{bar}| {n:.2f}/{total} runs, about {remaining} left",
            disable=not shown,
            delay=5,
            mininterval=1,
            miniters=0,
        )
        self._shares = [0.0] * runs

    def advance(self, index: int, share: float) -> None:
        """`share` of a run's training is done. Its test is still to come."""
        self.finish(index, 0.95 * share)

    def finish(self, index: int, share: float = 1) -> None:
        """This share of a run is done. The bar never goes back."""
        self._shares[index] = max(share, self._shares[index])
        self.n = sum(self._shares)
        self.update(0)


def count_of(n: int, noun: str) -> str:
    """A number with its noun, as in "1 run" and "2 runs"."""
    return f"1 {noun}" if n == 1 else f"{n} {noun}s"
