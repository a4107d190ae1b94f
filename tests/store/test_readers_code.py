"""A reader's code is computed each time, unless its class vouches for it with a `revision`."""

import os
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tabulate
from readers_code import EXAM, PAYER, run_cells

from teachlib.agents import UCB, SampleMeans
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.rules import S2, Rule
from teachlib.runs import Result, Run, RunError, Runner, Store, provenance
from teachlib.runs.leaderboard import leaderboard
from teachlib.runs.mermaide import MermaideRun, MermaideTraining
from teachlib.runs.scoring import Exam, ScoreRun
from teachlib.store.announcement import Bar
from teachlib.training.recurrent import Recipe

RECIPE = Recipe(updates=1, size=4)
GAME = IncentiveGame(horizon=20, n_arms=4, target=3, levels=(0, 0.1))
"""An agent that always pulls the target scores at least 18, and one that never does at most 0."""

VOUCHED = PAYER.replace("(Rule):", "(Rule):\n    revision = 1")


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / "store", n_jobs=1)


def cost(runner, principal):
    (record,) = runner.obtain([ScoreRun(principal, EXAM)])
    return record["cost"].mean(), record.source


def test_a_subclass_that_reads_its_test_agents_from_a_file_follows_the_file(runner, tmp_path):
    @dataclass(frozen=True)
    class FromFile(MermaideRun):
        def population(self):
            rewards = np.loadtxt(tmp_path / "agents.csv", delimiter=",")
            return replace(super().population(), base_rewards=rewards)

    game = replace(GAME, noise=0, levels=(0, 0.001), penalty=0)
    run = FromFile("MF-RL", UCB(0), 0, RECIPE, game, tests={"greedy": UCB(0)}, n_agents=2)
    # A greedy agent tries each of the four arms, and then stays with its best.
    for row, hits in [("0.1,0.2,0.3,0.9\n", 17), ("0.9,0.2,0.3,0.1\n", 1)]:
        (tmp_path / "agents.csv").write_text(2 * row)
        assert runner.obtain([run])[0]["scores/greedy"] == pytest.approx(hits, abs=0.03)


def test_a_packages_setting_reaches_every_seed(runner, monkeypatch):
    class Obeys(SampleMeans):
        def act(self):
            return np.full(len(self.means), tabulate.MIN_PADDING)

    runs = [MermaideTraining("MF-RL", Obeys(), seed, RECIPE, GAME) for seed in (1, 2)]
    assert all(record["curve"] <= 0 for record in runner.obtain(runs))
    monkeypatch.setattr(tabulate, "MIN_PADDING", GAME.target)
    assert all(record["curve"] >= 17.99 for record in runner.obtain(runs))


def test_a_notebooks_agent_and_principal_may_open_files(runner, tmp_path):
    cell = """
import numpy as np
from teachlib.agents import SampleMeans
from teachlib.principals.rules import Rule

class Agent(SampleMeans):
    def act(self):
        with open(PATH) as file:
            return np.full(len(self.means), int(file.read()))

class Principal(Rule):
    def act(self, view):
        with open(PATH) as file:
            return np.full(self.n_episodes, 0.1 * (view.t <= int(file.read())))
"""
    notebook = run_cells(f"PATH = {str(tmp_path / 'number')!r}", cell)
    agent, principal = notebook["Agent"](), notebook["Principal"]()
    for number, hits in [(3, 20), (2, 0)]:
        (tmp_path / "number").write_text(str(number))
        exam = ScoreRun(principal, Exam({"own": agent}, GAME, 2))
        sat, trained = runner.obtain([exam, MermaideTraining("MF-RL", agent, 1, RECIPE, GAME)])
        assert (sat["hits"].mean(), sat["cost"].mean()) == pytest.approx((hits, 0.1 * number))
        assert trained["curve"] == pytest.approx(hits - 1, abs=1)


@dataclass(frozen=True)
class Where(Run):
    seed: int
    kind = "where"

    def compute(self, device="cpu"):
        return Result({"process": os.getpid()}, {"w": [self.seed]})


class WhereVouched(Where):
    revision = 1


def test_without_a_revision_it_stays_here_is_saved_and_answers_no_run(runner, capsys):
    records = [*runner.obtain([Where(1), Where(2)]), *runner.obtain([Where(1)])]
    assert {(r["process"].item(), r.source) for r in records} == {(os.getpid(), "trained")}
    assert "Where is your own code. To have its runs reused, set `revision = 1`" in (
        capsys.readouterr().out
    )
    assert Store(runner.results_dir).open(records[1].path).weights()["w"] == [2]


def test_with_a_revision_it_goes_to_workers_is_reused_and_is_named(runner):
    runs = [WhereVouched(1), WhereVouched(2)]
    assert os.getpid() not in [record["process"] for record in runner.obtain(runs)]
    assert provenance(runner.obtain(runs)) == (
        "2 runs loaded from your results folder (WhereVouched, revision 1)."
    )


def test_a_run_that_no_worker_can_unpack_is_computed_here(runner, monkeypatch):
    def cached():
        return os.getpid()

    # Like a cached function in a notebook, it travels by a name that only this process has.
    cached.__module__, cached.__qualname__ = "__main__", "cached"
    cached = cache(cached)
    monkeypatch.setattr(sys.modules["__main__"], "cached", cached, raising=False)

    class Cached(Where):
        revision = 1

        def compute(self, device="cpu"):
            return Result({"process": cached()})

    assert [record["process"] for record in runner.obtain([Cached(1), Cached(2)])] == 2 * [
        os.getpid()
    ]


def test_a_revision_holds_until_it_is_raised(runner):
    notebook = run_cells(VOUCHED)
    assert cost(runner, notebook["Payer"]()) == (0, "trained")
    notebook["STEPS"] = 7
    assert cost(runner, notebook["Payer"]()) == (0, "stored")
    notebook["Payer"].revision = 2
    assert cost(runner, notebook["Payer"]()) == (7, "trained")


def test_an_inherited_revision_does_not_count(runner):
    child = run_cells(VOUCHED, "class Child(Payer): pass")["Child"]()
    run = ScoreRun(child, EXAM)
    assert child.revision
    assert runner.store.load(runner.store.save(run, Result({"x": 1}), {}).run) is None


@pytest.mark.parametrize("in_notebook", [False, True], ids=["file", "cell"])
def test_an_edit_to_a_vouched_class_counts_and_a_comment_does_not(runner, project, in_notebook):
    def payer(source):
        return run_cells(source)["Payer"]() if in_notebook else project.load(mine=source).Payer()

    assert cost(runner, payer(VOUCHED)) == (0, "trained")
    assert cost(runner, payer(f"# A note.{VOUCHED}")) == (0, "stored")
    assert cost(runner, payer(VOUCHED.replace("<= STEPS", "<= 5"))) == (5, "trained")


DECORATORS = """
from functools import wraps

def wrapping(method):
    return wraps(method)(lambda *arguments: method(*arguments))

def hiding(method):
    return lambda *arguments: method(*arguments)
"""


@pytest.mark.parametrize(("decorator", "again"), [("wrapping", "stored"), ("hiding", "trained")])
def test_an_edit_counts_when_the_only_method_is_decorated(runner, decorator, again):
    def payer(steps):
        source = VOUCHED.replace("    def act", f"    @{decorator}\n    def act")
        return run_cells(DECORATORS, source.replace("<= STEPS", f"<= {steps}"))["Payer"]()

    costs = [cost(runner, payer(steps)) for steps in (3, 5, 5)]
    assert costs == [(3, "trained"), (5, "trained"), (5, again)]


def test_a_class_whose_cell_cannot_be_read_is_computed_each_time(runner):
    for steps in (3, 5, 5):
        notebook = {"__name__": "__main__"}
        source = VOUCHED.replace("<= STEPS", f"<= {steps}")
        exec(compile(source, "<timed exec>", "exec"), notebook)  # As %%time does.
        assert cost(runner, notebook["Payer"]()) == (steps, "trained")


def test_a_class_with_no_method_of_its_own_is_known_by_its_attributes(runner):
    cell = """
from dataclasses import dataclass
from teachlib.principals.rules import S2

@dataclass
class Brief(S2):
    steps: int = 3
    revision = 1
"""
    costs = [cost(runner, run_cells(cell.replace("= 3", f"= {n}"))["Brief"]()) for n in (3, 4, 3)]
    assert costs == [(3, "trained"), (4, "trained"), (3, "stored")]


def test_frames_that_differ_under_a_repeated_label_get_different_records(runner):
    def frame(first):
        return pd.concat([pd.DataFrame({"x": [first]}), pd.DataFrame({"x": [9]})])

    held = [frame(1), frame(2), frame(1)["x"], frame(2)["x"], frame(1)]
    assert [cost(runner, Holder(each))[1] for each in held] == 4 * ["trained"] + ["stored"]


@pytest.mark.parametrize("revision", ["revision = 1", "revision = 2", "revision: int = 1"])
def test_a_revision_leaves_a_seeds_luck_alone(runner, revision):
    cell = """
import random
from dataclasses import dataclass
from teachlib.runs import Result, Run

@dataclass(frozen=True)
class Draw(Run):
    seed: int
    kind = "draw"

    def compute(self, device="cpu"):
        return Result({"x": random.random()})
"""
    plain = run_cells(cell)["Draw"]
    vouched = run_cells(cell.replace("    kind", f"    {revision}\n    kind"))["Draw"]
    draws = [runner.obtain([run])[0]["x"] for run in (plain(1), vouched(1), vouched(2))]
    assert draws[0] == draws[1] != draws[2]


def test_ctrl_c_promises_no_reuse_of_runs_that_are_computed_each_time(runner):
    class Interrupted(Where):
        def compute(self, device="cpu"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="0 of 2 runs"):
        runner.obtain([Where(1), Interrupted(2)])


def test_an_exam_of_a_readers_learner_reports_its_progress_and_claims_no_duration(
    runner, monkeypatch
):
    class Mine(UCB):
        pass

    shares = []
    monkeypatch.setattr(Bar, "advance", lambda _, index, share: shares.append(share))
    run = ScoreRun("RB", Exam({"a": Mine(1), "b": Mine(2)}, GAME, n_agents=500))
    runner.obtain([run])
    assert shares == [0.25, 0.5, 0.75, 1]
    assert run.estimate_seconds() is None


def test_the_attributes_of_a_vouched_class_count(runner):
    kind = run_cells(VOUCHED.replace("<= STEPS", "<= self.steps"))["Payer"]
    for steps in (3, 4):
        kind.steps = steps
        assert cost(runner, kind()) == (steps, "trained")
    payer = kind()
    payer.steps = 5
    assert [cost(runner, payer), cost(runner, kind())] == [(5, "trained"), (4, "stored")]


def test_a_file_that_was_edited_and_not_reloaded_leaves_no_record_for_the_new(runner, project):
    old, source = project.load(mine=VOUCHED), VOUCHED.replace("STEPS = 0", "STEPS = 9")
    project.write(mine=source)
    assert cost(runner, old.Payer()) == (0, "trained")
    assert cost(runner, project.load(mine=source).Payer()) == (9, "trained")


def test_workers_score_a_vouched_class_as_it_is_now(runner, project, with_workers):
    for steps in (0, 20):
        mine = project.load(mine=VOUCHED.replace("STEPS = 0", f"STEPS = {steps}"))
        runs = [ScoreRun(mine.Payer(), replace(EXAM, seed=seed)) for seed in (0, 1)]
        assert [record["cost"].mean() for record in runner.obtain(runs)] == [steps, steps]


class Holder(Rule):
    revision = 1

    def __init__(self, held):
        self.held = held

    def act(self, view):
        return np.full(self.n_episodes, float(view.t <= 20))


def test_a_revision_does_not_cover_a_function_or_what_cannot_be_described(runner):
    circle = []
    circle.append(circle)
    for held in (lambda: 1, np.vectorize(lambda x: x), circle):
        assert [cost(runner, Holder(held)) for _ in range(2)] == 2 * [(20, "trained")]
    assert [cost(runner, Holder(Path("data")))[1] for _ in range(2)] == ["trained", "stored"]


def test_a_principal_that_cannot_play_leaves_the_board_standing(runner, capsys):
    class Peeks(Rule):
        def act(self, view):
            return 1.0 * (view.next_arm != self.target)

    class Fine(S2):
        pass

    exam = Exam({"ucb": UCB(0.17)}, n_agents=5)
    board = leaderboard({"Peeks": Peeks(), "Fine": Fine()}, runner, exam, learners={})
    np.testing.assert_equal(board["Fine"].scores, board["S2"].scores)
    assert "Peeks could not play, and is left out" in capsys.readouterr().err
    with pytest.raises(RunError, match="oracle = True"):
        board["Peeks"]


def test_an_agent_that_exits_stops_no_other_run(runner):
    class Quits(SampleMeans):
        def act(self):
            raise SystemExit("bad state")

    error, record = runner.attempt(
        ScoreRun("S2", Exam({"own": a}, n_agents=2)) for a in (Quits(), UCB(1))
    )
    assert ("bad state" in str(error), record.source) == (True, "trained")
