"""`teachlib reproduce`, on a toy chapter that asks for one of the book's runs."""

import sys

import nbformat
import pandas as pd
import pytest

from teachlib import __version__, cli
from teachlib.paths import BOOK_ROOT
from teachlib.publishing import reproduce, verdicts
from teachlib.publishing.errors import BookError
from teachlib.runs import SHIPPED
from teachlib.runs.stackelberg import StackelbergRun

HEADER = "artifact,block,row,column,value,published,verdict\n"
PARAMETERS = "results_dir = 'my_results'\nn_jobs = -1\noutput_dir = None"
CHAPTER = """
from teachlib.notebook import Chapter
from teachlib.report import Claim, cells
from teachlib.runs import Runner
from teachlib.runs.stackelberg import StackelbergRun

chapter = Chapter("toy", globals())
(record,) = Runner(results_dir, n_jobs=n_jobs).obtain([StackelbergRun("From scratch")])
chapter.record(cells("toy", "A", {"x": [1, 3], "y": [5, 5]}).assign(verdict="matches"))
chapter.claims([Claim("Its source", "", record.source)], caption="")

@chapter.finding
def it_was_shipped():
    assert record.source == "shipped"

chapter.save()
"""


def command(book, *names):
    reproduce.reproduce(names, book, results_dir=book / "fresh", n_jobs=1)


def test_a_chapter_takes_no_shipped_run_resumes_and_reports(tmp_path, write_notebook, capsys):
    assert SHIPPED.load(StackelbergRun("From scratch"))
    path = write_notebook(tmp_path / "notebooks/toy.ipynb", PARAMETERS, CHAPTER)
    notebook = nbformat.read(path, 4)
    notebook.metadata.teachlib = {
        "results": [HEADER, "toy,,A,x,6.5,7,above\n", "toy,,A,y,5,5,matches\n"],
        "claims": [{"claim": "Its source", "value": None, "verdict": "shipped"}],
    }
    nbformat.write(notebook, path)
    write_notebook(tmp_path / "notebooks/broken.ipynb", PARAMETERS, "1 / 0")

    command(tmp_path, "toy")
    assert pd.read_csv(tmp_path / "fresh/verdicts.csv")["fresh_verdict"].iloc[-1] == "trained"
    moved, changed = capsys.readouterr().out.split("2 of 3 verdicts changed.")
    assert "cells moved largest_move table toy 2 1 4.5" in " ".join(moved.split())
    assert "toy A, x 7.0 6.5 2.0 above matches" in " ".join(changed.split())
    assert "A, y" not in changed
    assert "toy, it was shipped: AssertionError" in changed

    with pytest.raises(BookError, match="broken failed: ZeroDivisionError"):
        command(tmp_path, "broken", "toy")
    assert "Its source shipped stored" in " ".join(capsys.readouterr().out.split())


def test_what_only_one_side_has_counts_as_changed():
    def written(*claims):
        return {"claims": [{"claim": c, "value": 1, "verdict": "holds"} for c in claims]}

    lines = verdicts.side_by_side(written("Twice", "Twice"), written("Twice", "New"))
    assert lines[["what", "shipped_verdict", "fresh_verdict"]].to_numpy().tolist() == [
        ["Twice", "holds", "holds"],
        ["Twice", "holds", "absent"],
        ["New", "absent", "holds"],
    ]
    assert "2 of 3 verdicts changed" in verdicts.report(lines.assign(chapter="toy"))


def test_papers_means_the_chapters_of_their_tables_and_figures():
    chapters = reproduce.chosen(["papers", "mermaide_table_7"], BOOK_ROOT)
    assert [path.stem for path in chapters] == [
        *("mermaide_figures_4_6", "mermaide_table_5", "mermaide_table_6", "mermaide_table_7"),
        *("rl2rl_figure_2", "rl2rl_figure_3", "rl2rl_table_1"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "mermaide_table7"], "Did you mean mermaide_table_7"),
        (["--only", "papers", "--results-dir", str(SHIPPED.folder)], "never overwritten"),
        (["--only", "papers", "--device", "gpu"], "device must be"),
    ],
)
def test_a_bad_request_is_refused(monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(sys, "argv", ["teachlib", "reproduce", *arguments])
    assert cli.main() == 1
    assert message in capsys.readouterr().err


def test_the_command_the_citation_and_the_changelog_give_one_version(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["teachlib", "--version"])
    with pytest.raises(SystemExit):
        cli.main()
    assert capsys.readouterr().out == f"teachlib {__version__}\n"
    assert f"\nversion: {__version__}\n" in (BOOK_ROOT / "CITATION.cff").read_text()
    assert f"# Changelog\n\n## {__version__}\n" in (BOOK_ROOT / "CHANGELOG.md").read_text()
