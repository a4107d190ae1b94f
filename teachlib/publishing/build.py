"""`teachlib build`: execute a book's notebooks, and make its site from the results."""

import shutil
import subprocess
import sys
from pathlib import Path

from teachlib.publishing.errors import BookError
from teachlib.publishing.notebooks import all_notebooks
from teachlib.publishing.outputs import refresh

_SOURCES = ("_config.yml", "_toc.yml", "book", "notebooks")


def build(book: Path, n_jobs: int, execute: bool = True) -> None:
    """Build from a copy in `_build/source`, so nothing else changes."""
    book = book.resolve()
    if missing := [name for name in _SOURCES if not (book / name).exists()]:
        raise BookError(
            f"{book} is not a book: it has no {missing[0]}. `teachlib new DIR` writes one."
        )
    source = book / "_build/source"
    site = book / "_build/html"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir(parents=True)
    for name in _SOURCES:
        copy = shutil.copytree if (book / name).is_dir() else shutil.copy
        copy(book / name, source / name)
    if execute:
        refresh(all_notebooks(book), n_jobs, into=source / "notebooks")

    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    strictly = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    finished = subprocess.run(
        [*jupyter_book, "build", ".", *strictly], cwd=source, stdout=subprocess.DEVNULL
    )
    if finished.returncode:
        raise BookError("The pages did not build, for the reasons above. Warnings count as errors.")
    # Only now, so that a failed build leaves the last good site.
    shutil.rmtree(site, ignore_errors=True)
    (source / "_build/html").rename(site)
    print(f"Open {site / 'index.html'}")
