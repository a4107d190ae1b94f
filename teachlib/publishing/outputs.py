"""Gives notebooks fresh outputs, in the form in which they are committed and published.

Each carries its CSV, claims and defaults in its metadata, so the site needs the notebooks alone.
"""

import io
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from nbformat import NotebookNode

from teachlib.notebook.chapter import UNSUPPORTED
from teachlib.notebook.defaults import REFRESHING
from teachlib.publishing.errors import BookError
from teachlib.publishing.notebooks import execute, find, in_parallel, parameters, tagged
from teachlib.report import COLUMNS, read_cells

_WIDGET = "application/vnd.jupyter.widget-view+json"
_FROM_EXECUTION = ("papermill", "execution", "widgets")
_KERNEL = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def written(chapter: str, folder: Path) -> dict[str, Any]:
    """The lines of the CSV, and the claims, that a chapter saved in its `output_dir`."""
    csv = folder / f"{chapter}.csv"
    claims = folder / f"{chapter}_claims.json"
    return {
        "results": csv.read_bytes().decode().splitlines(True) if csv.exists() else [],
        "claims": json.loads(claims.read_bytes()) if claims.exists() else [],
    }


def cells_in(written: Mapping[str, Any]) -> pd.DataFrame:
    """The cells of a chapter's CSV, from what `written` gave or from its notebook's metadata."""
    csv = "".join(written.get("results", ())) or ",".join(COLUMNS)
    return read_cells(io.StringIO(csv))


def unsupported_findings(notebook: NotebookNode) -> list[str]:
    """For each finding whose check failed, its name and the reason."""
    about = [out.get("metadata", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    return [each[UNSUPPORTED] for each in about if UNSUPPORTED in each]


def with_fresh_outputs(path: Path) -> NotebookNode:
    """Execute at the defaults, and drop paths and times, so that equal results give equal files."""
    with tempfile.TemporaryDirectory() as folder:
        notebook = execute(path, {"output_dir": folder}, path.parent, first=f"{REFRESHING} = True")
        results = written(path.stem, Path(folder))
    defaults = {each.name: each.default for each in parameters(notebook)}
    if reasons := unsupported_findings(notebook):
        raise BookError(f"A finding does not hold. {'; '.join(reasons)}")
    notebook.metadata.update(_KERNEL, teachlib=results | {"defaults": defaults})
    notebook.cells.remove(*tagged(notebook, "injected-parameters"))
    for part in [notebook, *notebook.cells]:
        for key in _FROM_EXECUTION:
            part.metadata.pop(key, None)
        if not part.metadata.get("tags"):
            part.metadata.pop("tags", None)  # papermill gives every cell a list.
    executed = [cell for cell in notebook.cells if cell.get("execution_count")]
    for count, cell in enumerate(executed, start=1):
        for part in [cell, *cell.outputs]:
            part.get("data", {}).pop(_WIDGET, None)  # It died with its kernel.
            if "execution_count" in part:
                part.execution_count = count
    return notebook


def refresh(notebooks: Sequence[str | Path], n_jobs: int, into: Path | None = None) -> None:
    """Execute the notebooks, in place or `into` a folder. One that fails stops no other."""

    def rewrite(path: Path) -> None:
        target = into / path.name if into else path
        draft = target.with_suffix(".partial")
        nbformat.write(with_fresh_outputs(path), draft)
        draft.replace(target)
        print(f"Executed {path.name}", flush=True)

    paths = sorted({find(str(name)) for name in notebooks})
    ended = in_parallel(rewrite, paths, n_jobs)
    if failures := sorted(f"{path.name}: {error}" for path, error in ended if error):
        summary = f"{len(failures)} of {len(paths)} notebooks failed."
        raise BookError("\n".join([summary, *failures]))
