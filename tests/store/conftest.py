import sys

import pytest
from readers_code import Project

from teachlib.store import workers


@pytest.fixture
def with_workers(monkeypatch):
    """Even runs that take a moment go to worker processes."""
    monkeypatch.setattr(workers, "_WORTH_A_WORKER", 0)


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    project.folder.mkdir()
    monkeypatch.syspath_prepend(project.folder)
    # Python would take a file for unchanged after an edit of equal length in the same second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield project
    project.forget()
