import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from sphinx.errors import ConfigError

from teachlib.paths import BOOK_ROOT
from teachlib.publishing import binder
from teachlib.publishing.build import build
from teachlib.publishing.errors import BookError
from teachlib.publishing.outputs import refresh
from teachlib.publishing.pages import Book

TOC = "format: jb-book\nroot: book/index\nparts: [{caption: P, chapters: [file: notebooks/toy]}]"
INDEX = """# Front

Mean: {{ book.estimate("toy", row="A") }}. {{ book.binder_badge() }}

{{ book.scorecard("P") }}

{{ book.parameters() }}
"""
CODE = """
import matplotlib.pyplot as plt
import pandas as pd
from teachlib.notebook import Chapter
from teachlib.report import Claim, cells, standing

chapter = Chapter("toy", globals(), parameters="seed output_dir")
chapter.record(cells("toy", "A", {"x": [seed, seed + 2]}).assign(verdict="matches"))
chapter.record(cells("toy", "B", {"x": [0, 1], "y": [0, 3]}).assign(verdict="above"))
chapter.claims([Claim("Paying helps", "It did.", "holds")], caption="Claims.", paper=standing())
chapter.figure(plt.figure(), "blank", caption="A *caption*.", alt='Says "<b>".')


@chapter.finding
def hidden_check():
    return "Said " + "once."


chapter.save()
"""
ONLY_A_FINDING = "@chapter.finding\ndef hidden_too():\n    return 'Said ' + 'alone.'"


@pytest.fixture(scope="module")
def built(tmp_path_factory, write_notebook):
    """A small book with the real configuration, built for a repository."""
    book = tmp_path_factory.mktemp("a book")
    shutil.copytree(BOOK_ROOT / "book/_static", book / "book/_static")
    shutil.copy(BOOK_ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text(TOC)
    (book / "book/index.md").write_text(INDEX)
    parameters = "seed = 6  # Either a | b <i>.\noutput_dir = None  # Where."
    write_notebook(book / "notebooks/toy.ipynb", parameters, CODE, ONLY_A_FINDING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEACHLIB_REPOSITORY", "https://github.com/owner/name")
        build(book, n_jobs=1)
    return book


def html(book, page, site="_build/html"):
    return BeautifulSoup((book / site / page).read_text(), "html.parser")


def test_pages_quote_the_notebook_that_was_just_executed(built):
    front = html(built, "book/index.html").article
    assert "Mean: 7.0\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}1.0." in front.text
    card, parameters = ([td.text for td in table("td")] for table in front("table"))
    assert card[:3] == ["The published numbers", "1\xa0of\xa03 match", "A chapter"]
    assert card[3:] == ["Paying helps", "holds", "A chapter"]
    assert parameters[:3] == ["seed", "6", "Either a | b <i>."]
    assert '"execution_count": null' in (built / "notebooks/toy.ipynb").read_text()


def test_a_question_with_no_single_answer_is_an_error(built):
    book = Book(built / "_build/source")
    with pytest.raises(LookupError, match="0 lines"):
        book.estimate("toy", row="C")
    with pytest.raises(LookupError, match="2 lines"):
        book.estimate("toy", row="B")


def test_a_figure_gets_its_caption_and_alt_text(built):
    figure = html(built, "notebooks/toy.html").figure
    assert (figure.img["alt"], figure.figcaption.span.text) == ('Says "<b>".', "A caption.")


def test_the_site_shows_a_findings_sentence_and_not_its_code(built):
    page = html(built, "notebooks/toy.html").article
    assert all(words in page.text for words in ("Said once.", "Said alone.", "chapter.save()"))
    assert "hidden_" not in page.text
    assert len(page.select(".cell_input")) == 2


def test_refreshing_keeps_a_readers_metadata_and_adds_only_ours(tmp_path, write_notebook):
    path = write_notebook(tmp_path / "mine.ipynb", "output_dir = None", "1 + 1")
    mine = nbformat.read(path, 4)
    mine.metadata.update(authors=[{"name": "Ada"}], jupytext={"formats": "ipynb,py"})
    mine.cells[-1].metadata.slideshow = {"slide_type": "slide"}
    nbformat.write(mine, path)
    refresh([path], n_jobs=1)
    fresh = nbformat.read(path, 4)
    assert [(c.id, c.metadata) for c in fresh.cells] == [(c.id, c.metadata) for c in mine.cells]
    assert fresh.metadata.keys() - mine.metadata.keys() == {"language_info", "teachlib"}
    assert all(fresh.metadata[key] == mine.metadata[key] for key in ("authors", "jupytext"))


def test_binder_links_name_the_repository(built):
    launch = "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab/tree/notebooks"
    assert html(built, "book/index.html").select_one(".binder-badge")["href"] == launch
    assert html(built, "notebooks/toy.html").find(href=f"{launch}/toy.ipynb")


def test_a_warning_fails_the_build_and_no_repository_means_no_buttons(built, tmp_path, monkeypatch):
    monkeypatch.delenv("TEACHLIB_REPOSITORY", raising=False)
    book = shutil.copytree(built, tmp_path / "book")
    shutil.copy(book / "_build/source/notebooks/toy.ipynb", book / "notebooks")
    (book / "book/index.md").write_text(INDEX + "\n[Lost](nowhere.md)")
    config = book / "_config.yml"
    config.write_text(re.sub(r"(?m)^  url: .*", '  url: ""', config.read_text()))
    with pytest.raises(BookError, match="Warnings count as errors"):
        build(book, n_jobs=1, execute=False)
    assert "Lost" not in html(book, "book/index.html").text
    for page in ("book/index.html", "notebooks/toy.html"):
        unfinished = html(book, page, site="_build/source/_build/html")
        assert not unfinished.select("a[href*=mybinder], a[href*='github.com']")


def test_a_failing_notebook_is_named_and_left_as_it_was(tmp_path, write_notebook):
    path = write_notebook(tmp_path / "bad.ipynb", "output_dir = None", "1 / 0")
    before = path.read_bytes()
    with pytest.raises(BookError, match=r"bad\.ipynb: ZeroDivisionError"):
        refresh([path], n_jobs=1)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "typed", ["o/n", "github.com/o/n/", "https://github.com/o/n.git", "git@github.com:o/n.git"]
)
def test_a_repository_can_be_written_in_the_usual_ways(typed, monkeypatch):
    monkeypatch.delenv("TEACHLIB_REPOSITORY", raising=False)
    assert binder.repository(typed) == "https://github.com/o/n"


@pytest.mark.parametrize("typed", ["name", "https://github.com/o", "github.com/o", 'o/n"><b>'])
def test_any_other_address_is_refused(typed, monkeypatch):
    monkeypatch.setenv("TEACHLIB_REPOSITORY", typed)
    with pytest.raises(ConfigError, match="OWNER/NAME"):
        binder.repository("")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--help"], 0, "sweep"),
        (["new", "--help"], 0, "Never overwrites"),
        (["build", "--n-jobs", "0"], 2, "takes 1 or more"),
        (["build", "."], 1, "is not a book"),
    ],
)
def test_the_command_explains_itself(tmp_path, arguments, status, words):
    command = [Path(sys.executable).with_name("teachlib"), *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert words in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
