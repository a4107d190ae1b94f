"""The manual's small chapter, made into a notebook and executed."""

import re

import pytest

from teachlib.paths import BOOK_ROOT
from teachlib.publishing.errors import BookError
from teachlib.publishing.outputs import with_fresh_outputs

PAGE = (BOOK_ROOT / "book/manual/getting-started.md").read_text(encoding="utf-8")
PARAMETERS, *CELLS = re.findall("```python\n(.*?)```", PAGE.split("## Add a chapter")[1], re.DOTALL)


def test_it_states_its_finding_and_saves_its_cell(tmp_path, write_notebook):
    notebook = with_fresh_outputs(write_notebook(tmp_path / "mine.ipynb", PARAMETERS, *CELLS))
    assert "payments come to" in notebook.cells[-1].outputs[-1].data["text/markdown"]
    assert notebook.metadata.teachlib.results[1].startswith("mine,,S2,score,")


def test_its_finding_can_fail(tmp_path, write_notebook):
    cells = [cell.replace("IncentiveGame()", "IncentiveGame(cost=50)") for cell in CELLS]
    with pytest.raises(BookError, match="the opening answer: AssertionError"):
        with_fresh_outputs(write_notebook(tmp_path / "mine.ipynb", PARAMETERS, *cells))


def test_it_also_works_with_loose_parameters(tmp_path, write_notebook):
    loose = [re.sub(r"result = .*|\.of\(result\)|result\.", "", cell) for cell in CELLS]
    notebook = with_fresh_outputs(write_notebook(tmp_path / "mine.ipynb", PARAMETERS, *loose))
    assert "payments come to" in notebook.cells[-1].outputs[-1].data["text/markdown"]
    assert notebook.metadata.teachlib.results[1].startswith("mine,,S2,score,")
