"""The one scorer behind every board: it trains the entrants that need it, and examines them."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import ismethod
from numbers import Real
from typing import Any

from teachlib.arrays import Floats
from teachlib.games.incentive import Principal
from teachlib.principals.rules import RB, RULES, Rule
from teachlib.runs.entrants import can_act
from teachlib.runs.scoring import BriefScoreRun, Exam, ScoreRun, exam_scores
from teachlib.store.isolation import isolated
from teachlib.store.job import failure
from teachlib.store.record import Record
from teachlib.store.run import Run, RunError
from teachlib.store.runner import Runner

Entrant = Principal | Run | str
"""A principal, the run that trains one, or a rule's name."""


@dataclass(frozen=True)
class Entry:
    """One principal's result in one exam."""

    scores: Floats
    """`(test settings, agents)`."""
    scored: Record
    """The record that the scores come from."""
    trained: Record | None
    """The record of its training, if it entered as a run."""

    @property
    def _principal(self) -> object:
        """The principal that played. A rule that entered by its name is given as its class."""
        principal = self.scored.run.principal
        return RULES[principal] if isinstance(principal, str) else principal

    @property
    def oracle(self) -> bool:
        return bool(getattr(self._principal, "oracle", False))

    @property
    def sees(self) -> str:
        """Every principal sees the history. RB, by that name, picks its level after the event."""
        if self._principal is RB:
            return "oracle and hindsight"
        return "oracle" if self.oracle else "history"

    @property
    def is_rule(self) -> bool:
        """Whether it learned nothing, and so owes nothing to a seed: if it says `episodes = 0`, or
        is a `Rule` that holds only numbers and text.
        """
        if self.trained:
            return False
        principal = self._principal
        if isinstance(principal, type):
            return True
        if (episodes := getattr(principal, "episodes", None)) is not None:
            return isinstance(episodes, Real) and episodes == 0
        return isinstance(principal, Rule) and _is_plain(principal)

    @property
    def trained_in(self) -> str:
        """Whether it learned in the exam's game. A run says so by `game`, and a principal by
        `trained_in`. If it learned in another, its comparison with the rest is unequal.
        """
        if self.is_rule:
            return ""
        game = getattr(self._principal, "trained_in", None)
        if self.trained:
            game = getattr(self.trained.run, "game", game)
        if game is None:
            return "not stated"
        return "this game" if game == self.scored.run.exam.game else "another game"

    @property
    def training_cost(self) -> tuple[float | None, float | None]:
        """Episodes and minutes. A run or a principal may state them, in attributes so named."""
        if self.is_rule:
            return 0, 0.0
        if self.trained:
            return _stated(self.trained.run, "episodes"), self.trained.training_seconds / 60
        return _stated(self._principal, "episodes"), _stated(self._principal, "minutes")


def _stated(entrant: object, name: str) -> float | None:
    value = getattr(entrant, name, None)
    return float(value) if isinstance(value, Real) else None


def _is_plain(rule: Rule) -> bool:
    held = (getattr(rule, name) for name in dir(rule) if not name.startswith("__"))
    return all(ismethod(each) or isinstance(each, Real | str | range | None) for each in held)


def score(
    pairs: Sequence[tuple[Entrant, Exam]], runner: Runner, in_detail: bool = False
) -> list[Entry | RunError]:
    """For each pair of an entrant and an exam, its entry or the reason why it could not play.

    A run that is in several pairs trains once. If its own record holds the exam's scores, nothing
    is played, unless the hits, cost and episodes are wanted too, `in_detail`.
    """
    runs = {i: entrant for i, (entrant, _) in enumerate(pairs) if isinstance(entrant, Run)}
    trained = _attempt(runner, runs)
    entries: dict[int, Entry | RunError] = {}
    weightless = {}
    for i, record in trained.items():
        if isinstance(record, Record):
            held = None if in_detail else record.run.scores_in(record, pairs[i][1])
            if held is not None:
                entries[i] = Entry(held, record, record)
            elif record.lacks_weights:  # The book ships few, so it must train again to play.
                weightless[i] = record.run
    trained |= _attempt(runner, weightless, with_weights=True)

    kind = ScoreRun if in_detail else BriefScoreRun
    exams: dict[int, Run] = {}
    for i, (entrant, exam) in enumerate(pairs):
        if isinstance(trained.get(i), RunError):
            entries[i] = trained[i]
        elif i not in entries:
            try:
                player = _principal_of(trained[i]) if isinstance(entrant, Run) else entrant
                exams[i] = kind(player, exam)
            except Exception as error:  # A reader's `principal` can fail in any way.
                entries[i] = failure(error)
    for i, scored in _attempt(runner, exams).items():
        if isinstance(scored, RunError):
            entries[i] = scored
        else:
            entries[i] = Entry(exam_scores(scored), scored, trained.get(i))
    return [entries[i] for i in range(len(pairs))]


def _attempt(runner: Runner, runs: dict[int, Run], with_weights: bool = False) -> dict[int, Any]:
    """Under each run's own key, its record or its `RunError`."""
    return dict(zip(runs, runner.attempt(runs.values(), with_weights), strict=True))


def _principal_of(record: Record) -> Principal:
    with isolated():
        principal = record.run.principal(record)
    if not can_act(principal):
        raise RunError(
            f"principal(record) must return one with reset and act, not {principal!r:.60}"
        )
    return principal
