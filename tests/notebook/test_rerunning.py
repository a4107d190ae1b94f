"""A reader's own notebook, in a real IPython shell, with cells run in any order."""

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
    results = [shell.run_cell(cell, store_history=True) for cell in cells]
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


def test_old_rows_go_when_the_parameters_change_though_the_set_up_is_skipped(shell):
    assert not any(errors(shell, CELL.format(5), SET_UP, RECORD, CELL.format("'7'"), RECORD))
    assert saved_rows() == ["budget=7"]


def test_a_second_chapter_with_other_parameters_leaves_the_first_its_own(shell):
    second = "other = Chapter('other', globals(), parameters='share output_dir')"
    assert not any(errors(shell, CELL.format(5), SET_UP, RECORD, second, "chapter.save()"))
    assert saved_rows() == ["budget=5"]
    assert not any(errors(shell, "budget = 7", RECORD))
    assert saved_rows() == ["budget=7"]


def test_a_readers_loop_or_a_new_folder_loses_no_rows(shell):
    loop = "for budget in (1, 2):\n    " + RECORD.replace("\n", "\n    ")
    assert not any(errors(shell, CELL.format(2), SET_UP, loop, "output_dir = './out'", RECORD))
    assert saved_rows() == ["budget=1", "budget=2"]


@pytest.mark.parametrize("set_up_again", [[], [SET_UP]])
def test_no_cell_runs_on_refused_values_until_they_are_mended(shell, set_up_again):
    errors(shell, CELL.format(5), SET_UP, RECORD, CELL.format(500), *set_up_again)
    for error in errors(shell, "used = budget", RECORD):
        assert error.startswith("budget must be a whole number from 0 to 100, not 500")
    assert "used" not in shell.user_ns
    assert not any(errors(shell, "1 + 1", "budget = 9", RECORD))
    assert saved_rows() == ["budget=9"]


def test_a_failed_requirement_stops_later_cells_too(shell):
    require = "chapter.require(budget < 5, 'Too much.')"
    assert "Too much." in errors(shell, CELL.format(5), SET_UP, require, RECORD)[-1]
    assert not any(errors(shell, CELL.format(4), require, RECORD))


def test_an_expected_error_is_a_message(shell, capsys):
    errors(shell, "from teachlib import UCB", "UCB(-1)")
    assert capsys.readouterr().out.strip() == (
        "SettingError: beta must be a number of at least 0, not -1"
    )


def test_the_latest_cell_of_parameters_is_in_charge_and_a_scratch_cell_is_not(shell):
    shorter = "budget = 300  # payments (0 to 5e2)\noutput_dir = 'out'"
    scratch = "output_dir = 'out'\nx = 1\ny = 2"
    assert not any(errors(shell, CELL.format(5), SET_UP, shorter, scratch, RECORD))
    errors(shell, "def run():\n    return budget", "budget = 900")
    assert "from 0 to 500" in errors(shell, "run()")[0]


def test_a_table_from_other_parameters_is_not_left_beside_the_new_csv(shell):
    table = "chapter.comparison(cells('mine', 'a', {'b': [1, 2]}), 'old', caption='')"
    assert not any(errors(shell, CELL.format(5), SET_UP, table, RECORD))
    assert Path("out/mine_old.tex").exists()
    assert not any(errors(shell, CELL.format(6), RECORD))
    assert not Path("out/mine_old.tex").exists()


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
        value = check_parameters({"x": typed}, ["x"], declared_in(line))["x"]
    except ParameterError:
        value = "refused"
    assert value == meant
