"""A reader's class with a `revision`: whether the store can know it, and by what source."""

import inspect
import linecache
import sys
from pathlib import Path
from typing import Any

from teachlib.store import held, source
from teachlib.store.identity import digest, is_readers, is_vouched


def doubt_about(code: Any) -> str:
    """Why no record can be trusted to have come from this code of a reader's, or nothing.

    Their code may read files, globals and packages, so only they can vouch for it.
    """
    name = code.__name__
    if not isinstance(code, type):
        return f"it holds your {name}, which is no class and so can have no revision"
    if not is_vouched(code):
        return (
            f"{name} is your own code. To have its runs reused, set `revision = 1` in that class, "
            "and raise it whenever anything that the class reads has changed"
        )
    for base in filter(is_readers, code.__mro__):
        if path := _file_of(base):
            if not path.is_file() or path.stat().st_mtime > held.import_time(base.__module__):
                return f"{path.name} has changed since it was imported (restart Python)"
        elif not all(_cells_of(base)):
            return (
                f"the source of {base.__name__} cannot be read. Define it in a file, or in a "
                "notebook cell that has no magic such as %%time"
            )
    return ""


def title(kind: Any) -> str:
    return f"{kind.__name__}, revision {kind.revision}"


def definition(kind: type) -> str:
    """The digest of the files and notebook cells that define a class and its bases."""
    texts: list[bytes | str] = []
    for base in filter(is_readers, kind.__mro__):
        path = _file_of(base)
        texts += [path.read_bytes()] if path else _cells_of(base)
    return digest(sorted(set(map(source.source_digest, texts))))


def _file_of(kind: type) -> Path | None:
    file = str(getattr(sys.modules.get(kind.__module__), "__file__", ""))
    return Path(file) if file.endswith(".py") else None


def _cells_of(kind: type) -> list[str]:
    """The text of the cell behind each of a class's methods. One that is not known is empty."""
    members = [member for member in vars(kind).values() if _is_written_method(member)]
    functions = [inspect.unwrap(getattr(member, "fget", member)) for member in members]
    codes = [function.__code__ for function in functions if inspect.isfunction(function)]
    is_found = any(code.co_qualname.startswith(f"{kind.__qualname__}.") for code in codes)
    if members and not is_found:  # Decorators hide every method, and with them the class's cell.
        return [""]
    return ["".join(linecache.getlines(code.co_filename)) for code in codes]


def _is_written_method(member: Any) -> bool:
    """Whether it is a method or a property, and was not added by Python or by `dataclass`."""
    if not hasattr(member, "__get__") or inspect.isgetsetdescriptor(member):
        return False
    code = getattr(inspect.unwrap(member), "__code__", None)
    return not (code and code.co_qualname.startswith("__create_fn__"))
