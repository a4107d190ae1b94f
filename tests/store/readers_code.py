"""What a reader writes and edits: local files, notebook cells, and a copy of teachlib."""

import importlib
import linecache
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from teachlib.agents import UCB
from teachlib.games.incentive import IncentiveGame
from teachlib.paths import PACKAGE
from teachlib.runs.scoring import Exam

EXAM = Exam({"ucb": UCB(0.17)}, IncentiveGame(horizon=40), n_agents=20)

PAYER = """
import numpy as np
from teachlib.principals.rules import Rule

STEPS = 0

class Payer(Rule):
    def act(self, view):
        return np.full(self.n_episodes, float(view.t <= STEPS))
"""


@dataclass
class Project:
    """A folder of modules on the search path."""

    folder: Path

    def write(self, **sources):
        for name, source in sources.items():
            (self.folder / f"{name}.py").write_text(source)
        importlib.invalidate_caches()

    def forget(self):
        for path in self.folder.glob("*.py"):
            sys.modules.pop(path.stem, None)

    def load(self, **sources):
        """Write the files, and import the first afresh."""
        self.write(**sources)
        self.forget()
        return importlib.import_module(next(iter(sources)))


def run_cells(*cells):
    """Run cells as IPython does, which keeps their text in `linecache`."""
    namespace = {"__name__": "__main__"}
    for cell in cells:
        name = f"<cell {hash(cell)}>"
        linecache.cache[name] = len(cell), None, cell.splitlines(True), name
        exec(compile(cell, name, "exec"), namespace)
    return namespace


def copy_of_teachlib(folder):
    """The library with a book of no records. Python uses it when started in the folder."""
    shutil.copytree(PACKAGE, folder / "teachlib", ignore=shutil.ignore_patterns("*.pyc", "_book"))
    (folder / "results").mkdir()
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def python(folder, script):
    """What a script prints, in a new process that starts in the folder."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
