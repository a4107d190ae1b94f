"""Whether a result may pass judgement on a paper: the one place that decides it."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

MIN_SAMPLE = 30
MIN_SEEDS = 3
"""Below these, a sample tells too little of its own spread, and its wide range matches anything."""


@dataclass(frozen=True)
class Standing:
    """True if it has no `doubts`. As text, it says why nothing is judged. `&` joins two."""

    doubts: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return not self.doubts

    def __and__(self, other: "Standing") -> "Standing":
        return Standing(tuple(dict.fromkeys(self.doubts + other.doubts)))

    def __str__(self) -> str:
        return "" if self else f"The paper is not judged here, since {'; '.join(self.doubts)}."


def standing(
    *,
    sample: int | None = None,
    seeds: Sized | None = None,
    updates: tuple[int, int] | None = None,
    **settings: tuple[Any, Any],
) -> Standing:
    """Whether these settings allow a verdict on the paper, and if not, why.

    A verdict needs the paper's own experiment, and enough evidence.

    Args:
        sample: The number of test agents or environments.
        seeds: Those of the training runs.
        updates: The updates taken, and the fewest with which the method is known to learn.
        settings: For each name, our value and the paper's. Games are compared field by field.
    """
    doubts = [doubt for name, pair in settings.items() for doubt in _differences(name, *pair)]
    if sample is not None and sample < MIN_SAMPLE:
        doubts.append(f"a sample of {sample} is under the {MIN_SAMPLE} that a verdict needs")
    if seeds is not None and len(seeds) < MIN_SEEDS:
        doubts.append(f"a verdict needs {MIN_SEEDS} seeds, not {len(seeds)}")
    if updates and updates[0] < updates[1]:
        doubts.append(f"training stops at {updates[0]:,} of its {updates[1]:,} updates")
    return Standing(tuple(doubts))


def _differences(name: str, ours: Any, papers: Any) -> Iterator[str]:
    if is_dataclass(ours) and type(ours) is type(papers):
        for each in fields(ours):
            yield from _differences(each.name, getattr(ours, each.name), getattr(papers, each.name))
    elif ours != papers:
        yield f"{name} is {ours}, not {papers}"
