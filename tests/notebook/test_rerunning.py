"""A reader's own notebook, in a real IPython shell, with cells run in any order."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from teachlib.notebook.declared import declared_in
from teachlib.notebook.parameters import ParameterError, check_parameters

CELL = """budget = {}  # payments (0 to 100)
share = 0.5  # of the agents
sizes = [1, 2]  # to try
mode = "add"  # how ("add" or "set")
verbose = False  # whether to talk
output_dir = "out"  # where to write"""
SET_UP = """from teachlib import Chapter
from teachlib.report import cells
chapter = Chapter("mine", globals())"""
RECORD = "chapter.record(cells('mine', f'budget={budget}', {'score': [1, 3]}))\nchapter.save()"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr("linecache.cache", {})
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    yield InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    InteractiveShell.clear_instance()


def errors(shell, *cells):
    results = [shell.run_cell(code, store_history=True) for code in cells]
    return [str(r.error_before_exec or r.error_in_exec or "") for r in results]


def saved_rows():
    return pd.read_csv("out/mine.csv").row.tolist()


def test_new_parameters_are_read_by_their_defaults(shell):
    typed = (
        "# Parameters\nbudget = '1e1'\nshare = '1e-3'\nsizes = '3 4'\nmode = 'SET'\nverbose = 'no'"
    )
    assert not any(errors(shell, CELL.format(5), typed, SET_UP))
    values = [shell.user_ns[name] for name in ("budget", "share", "sizes", "mode", "verbose")]
    assert repr(values) == "[10, 0.001, [3, 4], 'set', False]"


EXPERIMENT = "result = chapter.experiment()\nresult.scores = [budget, budget + 2]"
SHOW = """row = cells('mine', f'budget={{result.budget}}', {{'{0}': result.scores}})
chapter.of(result).comparison(row, '{0}', caption='')"""


def files():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_a_result_keeps_its_settings_whatever_happens_to_the_names(shell):
    meddling = ["sizes.append(9)", "for budget in (50, 100): pass", "share = [1.5] * 5"]
    steps = [CELL.format(5), SET_UP, EXPERIMENT, SHOW.format("a"), *meddling, SHOW.format("b")]
    assert not any(errors(shell, *steps, "chapter.save()"))
    assert saved_rows() == ["budget=5"] * 2
    assert shell.user_ns["result"].sizes == [1, 2]


def test_an_experiment_checks_and_converts_the_parameters_again(shell):
    assert not any(errors(shell, CELL.format(5), SET_UP, "budget = '7'", EXPERIMENT))
    assert shell.user_ns["result"].scores == [7, 9]
    refused = errors(shell, "budget = 500", EXPERIMENT, "print(1 + 1)", SHOW.format("a"))
    assert refused[1].startswith("budget must be a whole number from 0 to 100, not 500")
    assert not any(refused[2:])


def test_what_a_result_lacks_is_no_failed_finding(shell):
    finding = "@chapter.of(result).finding\ndef it_is():\n    assert result.scores"
    steps = [CELL.format(5), SET_UP, "result = chapter.experiment()", finding]
    assert "has no scores yet. Run the cells above" in errors(shell, *steps)[-1]


def test_old_and_new_stand_side_by_side_each_with_its_own_cells_and_findings(shell, capsys):
    old = [CELL.format(5), SET_UP, EXPERIMENT, SHOW.format("a"), "old = result"]
    assert not any(errors(shell, *old, "budget = 6", EXPERIMENT, SHOW.format("b")))
    for name, row, said in [("old", "budget=5", "Yes"), ("result", "budget=6", "left out")]:
        assert shell.ev(f"chapter.of({name}).cells.row.tolist()") == [row]
        errors(shell, f"@chapter.of({name}).finding\ndef it_is():\n    return 'Yes'")
        assert said in capsys.readouterr().out


@pytest.mark.parametrize("set_up_again", [[], [SET_UP]])
def test_a_mixture_is_not_saved_until_the_old_table_is_redone(shell, set_up_again):
    below = [EXPERIMENT, SHOW.format("a"), SHOW.format("b"), "chapter.save()"]
    assert not any(errors(shell, CELL.format(5), SET_UP, *below))
    assert not any(errors(shell, CELL.format(6), EXPERIMENT, SHOW.format("a")))
    before = files()
    assert "budget = 6: table a\n  budget = 5: table b" in errors(shell, "chapter.save()")[0]
    assert files() == before
    assert not any(errors(shell, *set_up_again, *below))
    assert saved_rows() == ["budget=6"] * 2


def test_loose_parameters_stamp_what_is_shown_under_them(shell):
    assert not any(errors(shell, CELL.format(5), SET_UP, RECORD))
    assert "budget = 5" in errors(shell, CELL.format(7), RECORD)[-1]
    assert not any(errors(shell, SET_UP, RECORD))
    assert saved_rows() == ["budget=7"]


def test_plumbing_and_another_spelling_make_no_mixture(shell):
    again = [CELL.format("'5'"), "output_dir = 'new'", RECORD.replace("score", "cost")]
    assert not any(errors(shell, CELL.format(5), SET_UP, RECORD, *again))
    assert pd.read_csv("new/mine.csv").column.tolist() == ["score", "cost"]


def test_an_expected_error_is_a_message(shell, capsys):
    errors(shell, "from teachlib import UCB", "UCB(-1)")
    assert capsys.readouterr().out.strip() == (
        "SettingError: beta must be a number of at least 0, not -1"
    )


def test_the_latest_cell_of_parameters_is_in_charge_and_a_scratch_cell_is_not(shell):
    shorter = "budget = 300  # payments (0 to 5e2)\noutput_dir = 'out'"
    scratch = "output_dir = 'out'\nx = 1\ny = 2"
    assert not any(errors(shell, CELL.format(5), SET_UP, shorter, scratch, EXPERIMENT))
    assert "from 0 to 500" in errors(shell, "budget = 900", EXPERIMENT)[1]


def test_a_new_chapter_with_no_results_leaves_the_files(shell):
    errors(shell, CELL.format(5), SET_UP, RECORD)
    assert "nothing to save" in errors(shell, CELL.format(6), SET_UP, "chapter.save()")[-1]
    assert saved_rows() == ["budget=5"]


FINDING = """@chapter.finding
def it_is_small():
    assert score < 6
    return f"It is {1 / score}.\""""


@pytest.mark.parametrize(
    ("budget", "score", "said"),
    [
        (5, "budget", "It is 0.2."),
        (5, "budget + 1", "does not bear out"),
        (5, "0", "does not bear out"),
        (0, "budget", "written for the default `budget`"),
    ],
)
def test_a_finding_needs_the_defaults_and_its_check(shell, capsys, budget, score, said):
    committed = {"metadata": {"teachlib": {"defaults": {"budget": "5"}}}}
    Path("mine.ipynb").write_text(json.dumps(committed))
    assert not any(errors(shell, CELL.format(budget), SET_UP, f"score = {score}", FINDING))
    (line,) = capsys.readouterr().out.splitlines()
    assert said in line


@pytest.mark.parametrize(
    ("line", "typed", "meant"),
    [
        ("x = None", "1e-3", 0.001),
        ("x = None", "none", None),
        ("x = None", "adam", "adam"),
        ("x = 1 / 3", "0,5", "refused"),
        ("x = [32, 32]", "[1,000]", "refused"),
        ("x = 0.01  # (1e-5 to 1e-1)", 5, "refused"),
        ("x = 'early'  # ('early' or 'late')", "lat", "refused"),
        ("x = ['a']  # ('a' or 'b')", "b, a", ["b", "a"]),
    ],
)
def test_a_line_says_what_it_accepts(line, typed, meant):
    try:
        value = check_parameters({"x": typed}, declared_in(line))["x"]
    except ParameterError:
        value = "refused"
    assert value == meant
