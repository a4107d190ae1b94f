"""The book's leaderboard: one entry for each method, and the exam that every seed sits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from teachlib.runs.mermaide import MermaideTraining
from teachlib.runs.scoring import Exam
from teachlib.store.run import Run

EXAM = Exam(n_agents=Exam.FEW)

TRAINED_ON = {
    "MF-RL": "mixture",
    "MF-MAML": "epsilon=0.1",
    "SB-RL": "beta=0.17",
    "SB-MAML": "beta=0.17",
    "WM-RL": "epsilon=0.1",
    "MERMAIDE": "mixture",
}
"""The training that stands for each of the paper's methods: the mixture, if it has trained on that,
and otherwise the setting whose first seed does best on validation agents. A test holds these.
"""


def one_for_each_method(learners: Mapping[str, Run]) -> dict[str, Run]:
    """`training_runs()`, less the trainings that do not stand for their method."""
    return {
        name: run
        for name, run in learners.items()
        if not isinstance(run, MermaideTraining)
        or name == f"{run.method} ({TRAINED_ON[str(run.method)]})"
    }


def can_sit(run: Any, exam: Exam, seeds: Sequence[int]) -> bool:
    """Whether the book ships the seeds' weights, or this is the exam whose scores it ships."""
    is_shipped = exam.shots <= 1 and replace(exam, shots=0) == EXAM.shortened(exam.n_agents)
    return is_shipped or all(replace(run, seed=seed).ships_weights for seed in seeds)
