"""Finds a book's notebooks, reads their parameters, and executes them through papermill."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import joblib
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from traitlets.config import Config

from teachlib.notebook.declared import Parameter, declared_in, nearest
from teachlib.publishing.errors import BookError


def all_notebooks(book: Path) -> list[Path]:
    return sorted((book / "notebooks").glob("*.ipynb"))


def find(name: str, book: Path = Path()) -> Path:
    """The notebook that a reader means: a path, or the name of one in the book."""
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name).resolve()
    known = {path.stem: path for path in all_notebooks(book)}
    stem = name.removeprefix("notebooks/").removesuffix(".ipynb")
    if stem not in known:
        folder = (book / "notebooks").resolve()
        raise BookError(f"There is no notebook {name!r} in {folder}.{nearest(stem, known)}")
    return known[stem].resolve()


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise BookError(f"{path} is not a notebook: {error}") from error


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def parameters(notebook: NotebookNode) -> list[Parameter]:
    """The assignments in the `parameters` cell, each with the comments on its lines."""
    return declared_in("\n".join(cell.source for cell in tagged(notebook, "parameters")))


def parameter_names(path: Path) -> list[str]:
    return [parameter.name for parameter in parameters(read(path))]


def execute(
    path: Path,
    values: dict[str, Any],
    cwd: Path,
    save_as: Path | None = None,
    first: str = "",
    echo: bool = False,
) -> NotebookNode:
    """Run the notebook in a fresh kernel. `save_as` gets the result, even when a cell fails.

    Wherever it runs, it can import the modules beside it. `first` is code to run before it.
    `echo` passes on what it prints, such as the progress of its training.
    """
    notebook = v4.upgrade(read(path))
    beside = f"__import__('sys').path.insert(0, {str(path.resolve().parent)!r})"
    try:
        return papermill.execute_notebook(
            notebook,
            # papermill treats a path as a format string.
            save_as and str(save_as).replace("{", "{{").replace("}", "}}"),
            values,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            stdout_file=sys.stdout if echo else None,
            stderr_file=sys.stderr if echo else None,
            request_save_on_cell_execute=False,
            config=Config({"KernelManager": {"transport_encryption": "auto"}}),
            extra_arguments=[
                "--log-level=CRITICAL",  # Or a kernel reports its own shutdown.
                f"--IPKernelApp.exec_lines={beside}; {first}",
            ],
            # papermill's own `cwd` moves the whole process, which other threads share.
            resources={"metadata": {"path": str(cwd)}},
        )
    except papermill.PapermillExecutionError as error:
        raise BookError(f"{error.ename}: {error.evalue} (in cell [{error.exec_count}])") from error
    except DeadKernelError as error:
        raise BookError("The kernel died. It may have run out of memory.") from error


def in_parallel(
    work: Callable[[Any], None], jobs: Iterable[Any], n_jobs: int
) -> Iterator[tuple[Any, str]]:
    """Yield each job as it ends, with the reason if it failed. One that fails stops no other."""

    def attempt(job: Any) -> tuple[Any, str]:
        try:
            work(job)
        except BookError as error:
            return job, str(error)
        except Exception as error:  # Such as a kernel that never starts.
            return job, f"{type(error).__name__}: {error}"
        return job, ""

    # Threads are enough, since each kernel is its own process.
    parallel = joblib.Parallel(n_jobs, "threading", return_as="generator_unordered")
    return parallel(map(joblib.delayed(attempt), jobs))
