import nbformat
import pandas as pd
import pytest
from nbformat import v4

from teachlib.paths import BOOK_ROOT
from teachlib.publishing.notebooks import execute
from teachlib.report import read_cells


@pytest.fixture(scope="session")
def write_notebook():
    """Writes a notebook, never executed, from a title, a parameters cell and more code cells."""

    def write(path, parameters, *cells, title="# A chapter"):
        first = v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
        notebook = v4.new_notebook(cells=[v4.new_markdown_cell(title), first])
        notebook.cells += [v4.new_code_cell(source) for source in cells]
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
        return path

    return write


@pytest.fixture(scope="session")
def run_chapter():
    """Executes one of the book's notebooks, and gives its cells, its claims and all its text."""

    def run(name, folder, **parameters):
        values = parameters | {"output_dir": str(folder)}
        notebook = execute(BOOK_ROOT / "notebooks" / f"{name}.ipynb", values, folder)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        shown = [
            data for o in outputs for kind, data in o.get("data", {}).items() if "text" in kind
        ]
        claims = [pd.read_json(path) for path in folder.glob("*_claims.json")]
        return read_cells(folder / f"{name}.csv"), claims and claims[0], " ".join(shown)

    return run
