"""`teachlib reproduce`: retrain the chapters from nothing, and compare with the shipped results."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from teachlib.paths import BOOK_ROOT
from teachlib.publishing import notebooks, outputs, verdicts
from teachlib.publishing.errors import BookError
from teachlib.store.runner import Runner

_HIDE_SHIPPED_RUNS = "__import__('teachlib.runs').runs.SHIPPED.files.clear()"


def chosen(names: list[str] | None, book: Path) -> list[Path]:
    """The chapters that these names mean, or all of them if there are no names.

    "papers" means those that are named after a paper's table or figure.
    """
    chapters = notebooks.all_notebooks(book)
    papers = [path for path in chapters if re.search(r"_(table|figures?)_\d", path.stem)]
    paths = []
    for name in names or ():
        paths += papers if name == "papers" else [notebooks.find(name, book)]
    return list(dict.fromkeys(paths or chapters))


def reproduce(only: list[str] | None, book: Path = BOOK_ROOT, **options: Any) -> None:
    """Execute these chapters with `Runner(**options)`, and with the shipped runs hidden.

    A chapter that fails stops no other, and raises only after the report.
    """
    runner = Runner(**options)
    paths = chosen(only, book)
    runner.store.check_writable()
    out = runner.store.folder
    compared = {}
    unsupported = []
    failures = []
    for count, path in enumerate(paths, start=1):
        name = path.stem
        print(f"[{count}/{len(paths)}] {name}", flush=True)
        folder = out / "chapters" / name
        folder.mkdir(parents=True, exist_ok=True)
        offered = asdict(runner) | {"results_dir": str(out), "output_dir": str(folder)}
        values = {n: offered[n] for n in notebooks.parameter_names(path) if n in offered}
        try:
            fresh = notebooks.execute(
                path, values, folder, folder / path.name, first=_HIDE_SHIPPED_RUNS, echo=True
            )
        except BookError as error:
            failures.append(f"{name} failed: {error}")
            continue
        finally:
            print(flush=True)  # A progress bar that was cut short has not ended its line.
        shipped = notebooks.read(path).metadata.get("teachlib", {})
        compared[name] = verdicts.side_by_side(shipped, outputs.written(name, folder))
        unsupported += [f"  {name}, {why}" for why in outputs.unsupported_findings(fresh)]
    if compared:
        lines = pd.concat(compared, names=["chapter"]).reset_index(0)
        table = out / "verdicts.csv"
        lines.to_csv(table, index=False)
        print(verdicts.report(lines))
        print("\nFindings whose checks fail on the fresh runs:")
        print("\n".join(unsupported) or "  None.")
        print(f"\nEvery cell is in {table}, and the executed chapters are in {folder.parent}.")
    if failures:
        raise BookError("\n".join(failures))
