"""Any principals, over several seeds, in any exams: by default the suite of standard learners."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from teachlib.agents.suite import suite
from teachlib.arrays import Floats
from teachlib.games.incentive import IncentiveGame
from teachlib.limits import SettingError
from teachlib.runs.entrants import check_entrants, check_names
from teachlib.runs.paper import SEEDS
from teachlib.runs.scorer import Entrant, score
from teachlib.runs.scoring import Exam, Split
from teachlib.store.record import Record
from teachlib.store.run import Run, RunError
from teachlib.store.runner import Runner

GAMES = (
    IncentiveGame(),
    IncentiveGame(noise=0.1, ties="random"),
    IncentiveGame(noise="coin", ties="random"),
)
"""The paper's game, and two with more noise in which agents first try their arms in any order."""

N_AGENTS = 80


def suite_exams(split: Split = "test", shots: int = 1, n_agents: int = N_AGENTS) -> list[Exam]:
    """One exam for each of `GAMES`, against a split's learners. No two exams share an agent."""
    learners = suite(split)
    return [Exam(learners, game, n_agents, seed, shots, split) for seed, game in enumerate(GAMES)]


class SuiteScores(dict[str, Floats]):
    """Scores by name, `(learners, seeds, agents)`, with the exams' agents end to end.

    A rule has no axis of seeds, and any other principal that came without its run has one seed.
    """

    def __init__(self, learners: list[str]) -> None:
        self.learners = learners
        self.trained: dict[str, list[Record]] = {}
        """For each entrant that is a run, the record of each seed's training."""
        self.records: list[Record] = []
        """Those of all the trainings and exams."""

    def overall(self) -> dict[str, Floats]:
        """The means over the learners, ready for `estimate` and `paired`."""
        return {name: scores.mean(axis=0) for name, scores in self.items()}

    def table(self) -> pd.DataFrame:
        """The mean score of each principal against each learner."""
        means = {name: [against.mean() for against in scores] for name, scores in self.items()}
        return pd.DataFrame(means, pd.Index(self.learners, name="Learner"))


def suite_scores(
    entrants: Mapping[str, Entrant],
    exams: Sequence[Exam] | None = None,
    runner: Runner | None = None,
    seeds: Sequence[int] = SEEDS,
) -> SuiteScores:
    """Every entrant sits every exam, by default `suite_exams()`. A run trains with each seed."""
    exams = suite_exams() if exams is None else exams
    if not (isinstance(exams, Sequence) and exams and all(isinstance(e, Exam) for e in exams)):
        raise TypeError(f'exams must be a list, as from suite_exams("test"), not {exams!r:.60}.')
    if len({tuple(exam.tests) for exam in exams}) != 1:
        raise SettingError("The exams must all have the same learners, in the same order.")
    if not (isinstance(seeds, Collection) and 0 < len(seeds) == len(set(seeds))):
        raise SettingError(f"seeds must be a list of different numbers, not {seeds!r}")
    check_names("entrants", entrants)
    check_entrants({n: e for n, e in entrants.items() if not isinstance(e, Run | str)}, ())

    players = {name: _for_each_seed(entrant, seeds) for name, entrant in entrants.items()}
    pairs = [(player, exam) for name in players for player in players[name] for exam in exams]
    entries: list[Any] = score(pairs, runner or Runner())
    for entry in entries:
        if isinstance(entry, RunError):
            raise entry

    found = SuiteScores(list(exams[0].tests))
    in_order = iter(entries)
    for name in players:
        by_seed = [[next(in_order) for _ in exams] for _ in players[name]]
        scores = [np.hstack([entry.scores for entry in row]) for row in by_seed]
        found[name] = scores[0] if by_seed[0][0].is_rule else np.stack(scores, axis=1)
        if trained := [row[0].trained for row in by_seed if row[0].trained]:
            found.trained[name] = trained
            found.records += trained
    found.records += [entry.scored for entry in entries if entry.scored is not entry.trained]
    return found


def _for_each_seed(entrant: Any, seeds: Sequence[int]) -> list[Entrant]:
    """A run once for each seed. Anything else has no seed, and enters once."""
    if not isinstance(entrant, Run):
        return [entrant]
    if not is_dataclass(entrant) or "seed" not in (each.name for each in fields(entrant)):
        raise SettingError(f"{type(entrant).__name__} must be a dataclass with a field `seed`.")
    return [replace(entrant, seed=seed) for seed in seeds]
