"""teachlib's source: which files a module imports, and digests of what they say.

A digest ignores comments, docstrings, layout and the wording of errors.
"""

import ast
from collections.abc import Iterable
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from teachlib import HOMES
from teachlib.paths import PACKAGE
from teachlib.store import held
from teachlib.store.identity import digest

_COMPUTING = ("agents", "games", "kernels", "principals", "training", "runs")
_ALWAYS = {f"teachlib/{name}.py" for name in ("dice", "generators", "progress", "store/isolation")}
"""Outside those packages, only these can change a number. The rest checks, stores or shows it."""


def computing_files() -> set[str]:
    """All the files that any run may compute with, by names such as `teachlib/dice.py`."""
    paths = (path for package in _COMPUTING for path in (PACKAGE / package).rglob("*.py"))
    return _ALWAYS | {path.relative_to(PACKAGE.parent).as_posix() for path in paths}


def computed_with(modules: Iterable[str]) -> set[str]:
    """Of those files, the ones that hold these modules and all that they import in turn."""
    files = {module_of(file): file for file in computing_files()}
    waiting = files.keys() & set(modules)
    found = set(_ALWAYS)
    while waiting:
        file = files.pop(waiting.pop())
        found.add(file)
        package = file.rpartition("/")[0].replace("/", ".")
        waiting |= files.keys() & imported_by(_path(file).read_bytes(), package)
    return found


def module_of(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _path(file: str) -> Path:
    return PACKAGE.parent / file


@lru_cache(1_024)
def imported_by(source: bytes | str, package: str) -> frozenset[str]:
    """teachlib's names that the source imports, inside functions too. Not all are modules."""
    names = []
    for node in ast.walk(_parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    ours = (name.removeprefix("teachlib.") for name in names if name.startswith("teachlib."))
    return frozenset(f"teachlib.{HOMES.get(name, name)}" for name in ours)


def digests(files: Iterable[str]) -> dict[str, str]:
    """Each file's digest, as the file is now."""
    return {file: source_digest(_path(file).read_bytes()) for file in sorted(files)}


def not_held(library: dict[str, str]) -> list[str]:
    """The one check: where this process holds other code than the files with these digests say."""
    differing = []
    for file, expected in library.items():
        if imported := held.imported.get(module_of(file)):
            is_same = source_digest(imported.source) == expected
            differing += imported.altered() if is_same else [file]
    return differing


@lru_cache(1_024)
def source_digest(source: bytes | str) -> str:
    """The digest of what the source says, the same on every Python."""
    return digest(_plain(_parse(source)))


def _parse(source: bytes | str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:  # A file in mid-edit is other code. Whoever runs it gets Python's error.
        return ast.parse(f"unreadable = {source!r}")


def _plain(node: Any) -> Any:
    """A syntax tree as JSON data. Empty fields go, since each Python adds some."""
    match node:
        case list():
            return [_plain(item) for item in node if not _says_nothing(item)]
        case ast.Constant(value):
            return ascii(value)
        case ast.Raise(ast.Call(error)):  # The wording of an error changes no result.
            return ["Raise", _plain(error)]
        case ast.JoinedStr(values):
            return ["f", *(part for part in _plain(values) if part != "''")]
        case ast.AST():
            parts = [(name, _plain(value)) for name, value in ast.iter_fields(node)]
            return [type(node).__name__, *(part for part in parts if part[1] not in (None, []))]
    return node


def _says_nothing(node: Any) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant(str())):
            return True
    return False
