"""`teachlib reproduce`: retrain the chapters from nothing, and compare with the shipped results."""

import re
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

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


def reproduce(paths: list[Path], runner: Runner) -> None:
    """A chapter that fails stops no other, and raises only after the report."""
    runner.store.check_writable()
    compared, unsupported, failures = {}, [], []
    for count, path in enumerate(paths, start=1):
        print(f"[{count}/{len(paths)}] {path.stem}", flush=True)
        folder = runner.store.folder / "chapters" / path.stem
        try:
            fresh = _execute_afresh(path, folder, runner)
        except BookError as error:
            failures.append(f"{path.stem} failed: {error}")
            continue
        shipped = notebooks.read(path).metadata.get("teachlib", {})
        compared[path.stem] = verdicts.side_by_side(shipped, outputs.written(path.stem, folder))
        unsupported += [f"  {path.stem}, {why}" for why in outputs.unsupported_findings(fresh)]
    if compared:
        lines = pd.concat(compared, names=["chapter"]).reset_index(0).reset_index(drop=True)
        table = runner.store.folder / "verdicts.csv"
        lines.to_csv(table, index=False)
        print(verdicts.report(lines))
        print("\nFindings whose checks fail on the fresh runs:")
        print("\n".join(unsupported) or "  None.")
        print(f"\nEvery cell is in {table}, and the executed chapters are in {folder.parent}.")
    if failures:
        raise BookError("\n".join(failures))


def _execute_afresh(path: Path, folder: Path, runner: Runner) -> NotebookNode:
    """The chapter asks for its own runs, and finds only those in the runner's store."""
    known = {parameter.name for parameter in notebooks.parameters(notebooks.read(path))}
    values = asdict(runner) | {"results_dir": str(runner.store.folder), "output_dir": str(folder)}
    values = {name: value for name, value in values.items() if name in known}
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return notebooks.execute(
            path, values, folder, folder / path.name, first=_HIDE_SHIPPED_RUNS, echo=True
        )
    finally:
        print(flush=True)  # A progress bar that was cut short has not ended its line.
