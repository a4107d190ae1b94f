"""The book's own records in `results/`, and the one list that says which source they stand for."""

import json
from dataclasses import replace
from pathlib import Path

from teachlib.paths import RESULTS
from teachlib.store.folder import Store, differing
from teachlib.store.identity import agree
from teachlib.store.origin import Origin, Origins
from teachlib.store.record import Record
from teachlib.store.run import Run


class Shipped(Store):
    """A store whose records answer the source in its list, which `teachlib keep` writes."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "shipped")
        self.list_file = self.folder / "shipped.json"
        listed = json.loads(self.list_file.read_bytes()) if self.list_file.exists() else {}
        self.library: dict[str, str] = listed.get("source", {})
        """The digest of each of teachlib's files, as the authors vouch for it."""
        self.files: dict[str, str] = listed.get("records", {})
        """The file of each record, by its run's key."""

    def load(self, run: Run, origin: Origin | None = None) -> Record | None:
        origin = origin or Origins().of(run)
        if origin.doubt or origin.own or differing(origin.library, self.library):
            return None
        # A test stands only with its training, so to delete a training retrains both.
        training = run.prerequisite
        if not self._holds(origin.key) or (training and not self._holds(training.key)):
            return None
        record = self.open(self.files[origin.key])
        # A key leaves out the defaults, and one of those may have changed.
        is_same = agree(origin.settings, record.about["settings"])
        return replace(record, run=run) if is_same else None

    def _holds(self, key: str) -> bool:
        return key in self.files and (self.folder / self.files[key]).exists()

    def changes(self, origins: list[Origin]) -> set[str]:
        listed = [origin for origin in origins if origin.key in self.files]
        return {name for origin in listed for name in differing(origin.library, self.library)}

    def write_list(self) -> None:
        listed = {"source": self.library, "records": self.files}
        self.list_file.write_text(json.dumps(listed, indent=1, sort_keys=True) + "\n")


SHIPPED = Shipped(RESULTS)
