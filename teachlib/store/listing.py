"""`teachlib records`: what a store holds, whether or not it still answers any run."""

from pathlib import Path
from typing import Any

from teachlib.store.folder import Store
from teachlib.store.run import RunError


def records(folder: Path) -> None:
    """Print a line for each record: its file, and its settings or what is wrong with it."""
    store = Store(folder)
    if not store.paths():
        raise RunError(f"There are no records in {store.folder}.")
    for path in store.paths():
        try:
            settings = store.open(path).about["settings"]
            print(path.relative_to(store.folder), _as_call(settings))
        except RunError as error:
            print(error)


def _as_call(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    if "class" not in value:
        return f"{{{', '.join(value)}}}"
    arguments = (f"{name}={_as_call(item)}" for name, item in value.items() if name != "class")
    return f"{value['class']}({', '.join(arguments)})"
