"""Imports run one way, however they are spelt."""

import ast
from importlib.util import resolve_name

import pytest

from teachlib import HOMES
from teachlib.paths import PACKAGE

LAYERS = ["agents", "games", "kernels", "principals", "training", "store", "runs"]
ALLOWED = {name: set(LAYERS[: index + 1]) for index, name in enumerate(LAYERS)}
ALLOWED |= {name: {name} for name in ("kernels", "store", "report")}


def imported_modules(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def imported_packages(source, package):
    parts = (name.split(".") for name in imported_modules(source, package))
    names = (HOMES.get(rest[0], rest[0]) for top, *rest in parts if top == "teachlib" and rest)
    return {name.split(".")[0] for name in names if (PACKAGE / name.split(".")[0]).is_dir()}


def sources(package):
    for path in (PACKAGE / package).rglob("*.py"):
        yield path, ".".join(path.parent.relative_to(PACKAGE.parent).parts)


@pytest.mark.parametrize(
    "line",
    [
        "from teachlib import Runner as R, leaderboard",
        "from teachlib import runs",
        "from ..runs import mermaide",
        "from .. import runs",
        "def late():\n    import teachlib.runs.scoring",
    ],
)
def test_an_import_is_found_in_any_spelling(line):
    assert "runs" in imported_packages(line, "teachlib.games")


@pytest.mark.parametrize(("package", "allowed"), ALLOWED.items())
def test_imports_run_one_way(package, allowed):
    for path, home in sources(package):
        assert imported_packages(path.read_text(), home) <= allowed, path


@pytest.mark.parametrize("package", ["agents", "games", "principals", "training"])
def test_what_a_student_reads_has_no_numba(package):
    compilers = ("numba.", "llvmlite.", "teachlib.kernels.compiling.")
    for path, home in sources(package):
        if home != "teachlib.principals.tracker":
            modules = imported_modules(path.read_text(), home)
            assert not [name for name in modules if f"{name}.".startswith(compilers)], path
