"""`teachlib new`: write a working copy of the book, with its library and its stored runs."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from teachlib.paths import BOOK_ROOT, PACKAGE
from teachlib.publishing.errors import BookError

FOLDERS = (".ci", ".github", "benchmarks", "binder", "book", "notebooks", "results", "tests")
FILES = (
    ".gitignore",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
    "Makefile",
    "README.md",
    "_config.yml",
    "_toc.yml",
    "pyproject.toml",
    "requirements.txt",
)
_NOT_THE_BOOKS = {"__pycache__", ".ipynb_checkpoints", "my_results", "_book"}


def contents() -> dict[Path, Path]:
    """For each file of a copy, where it comes from."""
    files = {Path(name): BOOK_ROOT / name for name in FILES}
    for folder in [PACKAGE, *(BOOK_ROOT / name for name in FOLDERS)]:
        files |= {path.relative_to(folder.parent): path for path in _files_in(folder)}
    return files


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and _NOT_THE_BOOKS.isdisjoint(path.relative_to(folder).parts):
            yield path


def new(folder: Path) -> None:
    """Write every file or, if anything is in the way, none."""
    files = {folder / name: source for name, source in contents().items()}
    folders = {parent for path in files for parent in path.parents}
    in_the_way = sorted(
        path
        for path in [*files, *folders]
        if (path.exists() or path.is_symlink()) and (path in files or not path.is_dir())
    )
    if in_the_way:
        others = f", and {len(in_the_way) - 1} more of the book's files" * (len(in_the_way) > 1)
        raise BookError(
            f"{in_the_way[0]} already exists{others}. Nothing was written: choose another folder."
        )
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
