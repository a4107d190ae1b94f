"""The settings for which a chapter's findings were written.

A reader may edit the parameters' cell, so `teachlib refresh` keeps the defaults in the metadata.
"""

import json
from contextlib import suppress
from pathlib import Path

from teachlib.paths import BOOK_ROOT

REFRESHING = "_teachlib_refreshing"
"""True in the kernel of `teachlib refresh`, whose run makes the cell's values the defaults."""


def recorded_defaults(chapter: str) -> dict[str, str]:
    """Each default as source code. A notebook that was never refreshed has none."""
    for folder in (Path(), BOOK_ROOT / "notebooks"):
        with suppress(OSError, ValueError, KeyError):
            notebook = json.loads((folder / f"{chapter}.ipynb").read_bytes())
            return notebook["metadata"]["teachlib"]["defaults"]
    return {}
