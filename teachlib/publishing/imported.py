"""Which code a notebook's kernel imported, so that a sweep can tell when its results are old."""

import json
import sys
from functools import cache
from pathlib import Path

import psutil

from teachlib.source import File, imported_by, source_digest, with_imports


def last_cell(path: Path) -> str:
    """A cell that writes the list to `path`."""
    return f"from teachlib.publishing.imported import note\n\nnote({str(path)!r}, In)"


def note(path: str, cells: list[str]) -> None:
    """Write the digest of every local file and of teachlib's that this process has imported."""
    loaded = [file for name in list(sys.modules) if (file := File.loaded(name))]
    named = [file for cell in cells for file in imported_by(cell)]
    # A worker may have imported more of them, inside a function.
    files = with_imports(file for file in loaded + named if file.is_local or file.in_library)
    started = psutil.Process().create_time()
    listed = {
        str(file.path): _digest(file.path) if _is_older(file, started) else "edited as it ran"
        for file in files
    }
    Path(path).write_text(json.dumps(listed, indent=1, sort_keys=True))


def _is_older(file: File, started: float) -> bool:
    # The clock that gives a process its start is good to a second.
    return file.is_as_imported if file.in_library else file.path.stat().st_mtime < started + 1


def _digest(path: Path) -> str:
    return source_digest(path.read_bytes()) if path.is_file() else "gone"


class Changes:
    """Compares such lists with the files as they are now, reading each file once."""

    def __init__(self) -> None:
        self._digest = cache(_digest)

    def since(self, listed: Path) -> list[str]:
        """The files that have changed."""
        files = json.loads(listed.read_bytes() or b'{"code that was not noted": ""}')
        return [name for name, digest in files.items() if self._digest(Path(name)) != digest]
