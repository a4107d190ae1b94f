"""`teachlib new`: write a working copy of the book, with its library and its stored runs."""

import os
import shutil
from pathlib import Path

from teachlib.paths import BOOK_ROOT, PACKAGE
from teachlib.publishing.errors import BookError

_PARTS = (
    ".ci",
    ".github",
    ".gitignore",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
    "Makefile",
    "README.md",
    "_config.yml",
    "_toc.yml",
    "benchmarks",
    "binder",
    "book",
    "notebooks",
    "pyproject.toml",
    "requirements.txt",
    "results",
    "tests",
)
_NOT_THE_BOOKS = {"__pycache__", ".ipynb_checkpoints", ".ruff_cache", "my_results", "_book"}


def contents() -> dict[Path, Path]:
    """For each file of a copy, where it comes from."""
    files = {}
    for part in [PACKAGE, *(BOOK_ROOT / name for name in _PARTS)]:
        for path in [part, *part.rglob("*")]:
            name = path.relative_to(part.parent)
            if path.is_file() and _NOT_THE_BOOKS.isdisjoint(name.parts[1:]):
                files[name] = path
    return files


def new(folder: Path) -> None:
    """Write every file or, if anything is in the way, none."""
    files = {folder / name: source for name, source in contents().items()}
    not_folders = {parent for path in files for parent in path.parents if not parent.is_dir()}
    if in_the_way := sorted(filter(os.path.lexists, [*files, *not_folders])):
        raise BookError(
            f"{in_the_way[0]} already exists. Nothing was written: choose another folder."
        )
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    print(f"The book is in {folder}. `teachlib build` there makes its site.")
