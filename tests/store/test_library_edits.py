"""Edits to teachlib itself, in a copy: what trains anew, and what `teachlib keep` keeps."""

import shutil

import pytest
from readers_code import copy_of_teachlib, edit, python

RUNS = """
from teachlib import *
from teachlib.agents import EXP3
from teachlib.runs import SHIPPED
from teachlib.runs.scoring import ScoreRun

game = IncentiveGame(horizon=40)
tests = {"a": UCB(0.2), "b": UCB(0.5), "EXP3": EXP3(1e-1), "c": UCB(1)}
recipe = Recipe(4, rate=0.05, size=6)
runs = [MermaideRun("MF-RL", UCB(0.2), s, recipe, game, 4, tests, 10) for s in (11, 26)]
runs += [ScoreRun("S2", Exam({"a": UCB(0.2)}, game, 8))]
"""
SOURCES = 'print(*("shipped" if SHIPPED.load(run) else "missing" for run in runs))\n'
KEEP = """
from pathlib import Path
from teachlib.publishing.keep import BookError, keep
try:
    keep(Path("fresh"), 1)
except BookError as error:
    print(error)
"""
FIELD = "    cost: NonNegative = 1.0\n"
PARAMETERS = "results_dir = 'mine'\nn_jobs = 1"


def sources(book):
    return python(book, RUNS + SOURCES).strip()


def keep(book):
    return python(book, f"import os; os.environ['PYTHONPATH'] = {str(book)!r}{KEEP}")


def shipped_files(book):
    return {path: path.read_bytes() for path in (book / "results").rglob("*.*")}


@pytest.fixture(scope="module")
def original(tmp_path_factory, write_notebook):
    """A book whose one chapter asks for two seeds of a MERMAIDE run, and for an exam."""
    book = copy_of_teachlib(tmp_path_factory.mktemp("book"))
    ask = "Runner(results_dir, n_jobs=1).obtain(runs)"
    write_notebook(book / "notebooks/toy.ipynb", PARAMETERS, RUNS, ask)
    assert "The book ships 5 records, 5 new." in keep(book)
    shutil.rmtree(book / "fresh")
    return book


@pytest.fixture
def book(original, tmp_path):
    return shutil.copytree(original, tmp_path / "book")


def test_only_the_first_seed_ships_weights_and_its_test_shares_them(book):
    said = python(book, RUNS + "print(*(SHIPPED.load(run).has_weights for run in runs))")
    assert said == "True False False\n"
    assert len(list(book.glob("results/*/*.weights.npz"))) == 1


def test_comments_layout_messages_and_code_that_is_not_computed_with_retrain_nothing(book):
    library = book / "teachlib"
    edit(library / "agents/bandits.py", '"""Bandit algorithms,', '# A note.\n\n"""Learners,')
    edit(library / "agents/bandits.py", "bounds.argmax(axis=1)", "(bounds.argmax(\naxis = 1,))")
    edit(library / "games/incentive.py", "levels must include 0", "levels need a 0")
    edit(library / "limits.py", "a whole number", "an integer")
    edit(library / "store/runner.py", "def obtain(", "def obtain( ")
    edit(library / "report/estimates.py", "0.975", "0.95")
    assert sources(book) == "shipped shipped shipped"


def test_a_refactoring_and_a_new_field_are_kept_for_the_book_but_not_for_a_reader(book):
    mine = "print(Runner('mine').obtain([ScoreRun('S1', runs[2].exam)])[0].source)"
    python(book, RUNS + mine)
    edit(book / "teachlib/games/incentive.py", FIELD, f"{FIELD}    tax: float = 0.0\n")
    edit(book / "teachlib/games/incentive.py", "-game.penalty)", "-game.penalty - game.tax)")
    assert sources(book) == "missing missing missing"
    assert "The book ships 5 records, 0 new." in keep(book)
    assert sources(book) == "shipped shipped shipped"
    *_, why, source = python(book, RUNS + mine).splitlines()
    assert why.endswith("this code has changed: teachlib/games/incentive.py.")
    assert source == "trained"


@pytest.mark.parametrize(
    ("file", "old", "new", "refusal"),
    [
        ("agents/bandits.py", "[pulled] += rewards /", "[pulled] -= rewards /", "mermaide: only"),
        (
            "training/reinforce.py",
            "advantages * chosen",
            "-advantages * chosen",
            "_training: train",
        ),
    ],
    ids=["one test's agent", "the training"],
)
def test_keep_refuses_a_change_in_behaviour_and_touches_nothing(book, file, old, new, refusal):
    before = shipped_files(book)
    edit(book / "teachlib" / file, old, new)
    assert refusal in keep(book).partition("now behave differently")[2]
    assert shipped_files(book) == before
    assert sources(book).startswith("missing missing")


def test_keep_removes_what_no_chapter_asks_for_and_trains_a_kind_that_was_deleted(book):
    edit(book / "notebooks/toy.ipynb", "obtain(runs)", "obtain(runs[1:])")
    shutil.rmtree(book / "results/score")
    assert "The book ships 3 records, 1 new. Removed 3 files." in keep(book)
    assert sources(book) == "missing shipped shipped"


def test_no_test_outlives_its_training(book):
    shutil.rmtree(book / "results/mermaide_training")
    assert sources(book) == "missing missing shipped"
    assert "The book ships 5 records, 4 new." in keep(book)


def test_keep_removes_no_record_that_is_asked_for_and_has_lost_its_weights(book):
    next(book.glob("results/*/*.weights.npz")).unlink()
    assert "The book ships 5 records, 0 new. Removed 0 files." in keep(book)


def test_a_changed_default_gets_no_record_of_the_old_one_even_on_trust(book):
    edit(book / "teachlib/games/incentive.py", '"coin"] = 0.01', '"coin"] = 0.5')
    trust = "from teachlib.publishing.keep import note_runs_in; note_runs_in('.')\n"
    assert python(book, RUNS + trust + SOURCES) == "missing missing missing\n"


def test_an_edit_counts_after_a_restart_and_the_old_process_leaves_no_record_for_it(book):
    cost = 'print(Runner("mine").obtain(runs[2:])[0]["cost"].mean())\n'
    change = """
from pathlib import Path
rules = Path("teachlib/principals/rules.py")
rules.write_text(rules.read_text().replace("steps: int = 20", "steps: int = 7"))
"""
    *_, warning, old = python(book, RUNS + cost + change + cost).splitlines()
    assert "rules.py has changed since it was imported (restart Python)" in warning
    _, changed, new = python(book, RUNS + cost).splitlines()
    assert changed.endswith("this code has changed: teachlib/principals/rules.py.")
    assert (old, new) == ("20.0", "7.0")
