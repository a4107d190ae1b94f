"""Every principal for MERMAIDE's game on the same agents and noise, a reader's own included."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from teachlib.arrays import Floats
from teachlib.games.incentive import IncentiveGame, Principal
from teachlib.principals.recurrent import METHODS
from teachlib.principals.rules import RB, RULES, WalkAway
from teachlib.runs.entrants import Board, check_entrants, check_names, report_failures
from teachlib.runs.generalist import GeneralistRun
from teachlib.runs.mermaide import STATED, MermaideTraining
from teachlib.runs.paper import SEEDS, TRAINING_AGENTS
from teachlib.runs.scorer import Entrant, Entry, score
from teachlib.runs.scoring import Exam
from teachlib.runs.study import MIXTURE_UPDATES, method_run, mixture_run, tuned
from teachlib.runs.suite import suite_scores
from teachlib.runs.tracker import TrackerRun
from teachlib.store.run import Run
from teachlib.store.runner import Runner, require_run
from teachlib.training.recurrent import Recipe

PLAIN_RB = "RB (level 1)"

TRAINED_ON = {
    "MF-RL": "mixture",
    "MF-MAML": "epsilon=0.1",
    "SB-RL": "beta=0.17",
    "SB-MAML": "beta=0.17",
    "WM-RL": "epsilon=0.1",
    "MERMAIDE": "mixture",
}
"""The training that stands for each of the paper's methods: the mixture, if it has trained on that,
and otherwise the setting whose first seed does best on validation agents. A test checks these.
"""


def rules() -> dict[str, Principal | str]:
    """The board's rules by name."""
    return {**{rule: rule for rule in RULES}, PLAIN_RB: RB(1.0), "Walk-away": WalkAway()}


class Leaderboard(Board[Entry]):
    """Entries by name, best first. `failures` says why any is missing."""

    exam: Exam
    runner: Runner
    own: list[str]
    """The names of your own entries."""
    entrants: dict[str, Entrant]
    """What each entry came in as, ready for `suite_scores` to give it more seeds or exams."""

    def table(self) -> pd.DataFrame:
        """Each principal's mean over the test settings, what it may see, and its training."""
        rows = {}
        for name, entry in self.items():
            by_agent = pd.Series(entry.scores.mean(axis=0))
            episodes, minutes = entry.training_cost
            rows[name] = {
                "Score": by_agent.mean(),
                "Standard error": by_agent.sem(),
                "Hits": entry.scored["hits"].mean(dtype=float),
                "Cost": entry.scored["cost"].mean(dtype=float),
                "Sees": entry.sees,
                "Trained in": entry.trained_in,
                "Episodes": episodes,
                "Minutes": minutes,
            }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Principal")
        return table.assign(Episodes=table["Episodes"].astype(float).round().astype("Int64"))


def training_runs(
    recipe: Recipe | None = None,
    tracker: TrackerRun | None = None,
    updates: int = STATED.updates,
    game: IncentiveGame | None = None,
    generalist: GeneralistRun | None = None,
    mixture_updates: int = MIXTURE_UPDATES,
) -> dict[str, Run]:
    """Our two principals, and the first seed of the paper's methods in each of their settings.

    MF-RL and MERMAIDE also enter as trained on a mixture of the settings, for `mixture_updates`.
    Without a `recipe` for all, each method takes the book's, for so many `updates`. All train in
    `game`, by default the `tracker`'s. The book stores only those of the paper's game.
    """
    tracker = tracker or TrackerRun()
    game = game or tracker.game
    tracker = replace(tracker, exam=replace(tracker.exam, game=game))
    runs: dict[str, Run] = {"Tracker": tracker}
    runs["Generalist"] = replace(generalist or GeneralistRun(), game=game)
    for method in METHODS:
        for setting in TRAINING_AGENTS:
            own = recipe or tuned(method, updates=updates)
            runs[f"{method} ({setting})"] = method_run(method, setting, SEEDS[0], own, game=game)
    for method in ("MF-RL", "MERMAIDE"):
        runs[f"{method} (mixture)"] = mixture_run(method, SEEDS[0], mixture_updates, game=game)
    return runs


def one_for_each_method(learners: Mapping[str, Run]) -> dict[str, Run]:
    """Of `training_runs()`, our two principals and one training for each of the paper's methods."""
    others = {
        f"{method} ({setting})"
        for method, chosen in TRAINED_ON.items()
        for setting in TRAINING_AGENTS
        if setting != chosen
    }
    return {name: run for name, run in learners.items() if name not in others}


def leaderboard(
    own: Mapping[str, Principal] | None = None,
    runner: Runner | None = None,
    exam: Exam | None = None,
    learners: Mapping[str, Run] | None = None,
) -> Leaderboard:
    """Score your `own` principals, by name, beside the book's rules. Stored scores are loaded.

    `learners` are the runs that train an entry, yours or those of `training_runs()`. In the paper's
    game, the default is all of `training_runs()`. With shots on more than 200 agents, it leaves
    out the runs that trained on one setting, which together would take over an hour. In any other
    game there are none by default. An entry that cannot play is reported, and listed in the board's
    `failures`.
    """
    own = own or {}
    exam = exam or Exam()
    runner = runner or Runner()
    if learners is None:
        learners = _default_learners(exam)
    _check_learners(learners)
    check_entrants(own, [*rules(), *learners])

    entrants: dict[str, Entrant] = {**rules(), **learners, **own}
    pairs = [(entrant, exam) for entrant in entrants.values()]
    entries = {}
    failures = {}
    for name, entry in zip(entrants, score(pairs, runner, in_detail=True), strict=True):
        if isinstance(entry, Entry):
            entries[name] = entry
        else:
            failures[name] = str(entry)
    report_failures(failures)
    board = Leaderboard(sorted(entries.items(), key=lambda e: -e[1].scores.mean()), failures)
    board.exam = exam
    board.runner = runner
    board.own = [name for name in board if name in own]
    board.entrants = {name: entrants[name] for name in board}
    return board


def _check_learners(learners: Mapping[str, Run]) -> None:
    check_names("learners", learners, rules())
    for run in learners.values():
        require_run(run)
        if not callable(getattr(run, "principal", None)):
            raise TypeError(f"{type(run).__name__} needs a method principal(record) to enter.")


def _default_learners(exam: Exam) -> dict[str, Run]:
    """The book's, if they trained in this game.

    A gradient shot is slow, since each agent then has its own weights. So on many agents, only the
    methods that trained on the mixture take one.
    """
    if exam.game != IncentiveGame():
        return {}
    is_slow = exam.shots and exam.n_agents > Exam.FEW
    return {
        name: run
        for name, run in training_runs().items()
        if not (is_slow and isinstance(run, MermaideTraining) and not run.fresh_agents)
    }


def over_seeds(
    board: Leaderboard,
    runner: Runner | None = None,
    seeds: Sequence[int] = SEEDS,
    shots: int | None = None,
    n_agents: int = Exam.FEW,
) -> dict[str, Floats]:
    """Each entry's mean over the test settings, best first, ready for `paired` and `Claim`.

    Each of the board's learners trains with every seed, and each seed sits the board's exam on its
    first `n_agents`, after `shots` if those are given. That gives the shape `(seeds, agents)`. A
    rule has `(agents,)`. Any other principal counts as one seed, `(1, agents)`, which decides no
    claim. The book stores its seeds' scores on 200 agents; on more, they train again. The
    `runner` is by default the board's.
    """
    exam = board.exam.shortened(n_agents)
    if shots is not None:
        exam = replace(exam, shots=shots)
    means = suite_scores(board.entrants, [exam], runner or board.runner, seeds).overall()
    return dict(sorted(means.items(), key=lambda pair: -pair[1].mean()))
