"""The tutorial's run. Its agent exists only in the notebook, as a reader's would."""

import json
import linecache
from typing import Any

from teachlib.paths import BOOK_ROOT
from teachlib.runs.mermaide import SEEDS, MermaideRun
from teachlib.runs.run import Run


def tutorial_runs() -> list[Run]:
    notebook = json.loads((BOOK_ROOT / "notebooks/your_own_agent.ipynb").read_bytes())
    defined: dict[str, Any] = {"__name__": "__main__"}
    for cell in notebook["cells"]:
        if "definition" in cell["metadata"].get("tags", ()):
            name = f"<tutorial {cell['id']}>"
            linecache.cache[name] = 0, None, cell["source"], name  # As IPython keeps a cell.
            exec(compile("".join(cell["source"]), name, "exec"), defined)
    agent = defined["Forgetful"]()
    return [MermaideRun("MERMAIDE", agent, SEEDS[0], tests={"mine": agent})]
