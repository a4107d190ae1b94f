"""`teachlib sweep`: run a notebook at every point of a grid, and gather the results."""

import itertools
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from teachlib.notebook.declared import nearest
from teachlib.publishing import notebooks
from teachlib.publishing.errors import BookError
from teachlib.report.scorecard import read_cells
from teachlib.report.tables import to_csv

MAX_POINTS = 10_000


@dataclass(eq=False)
class Point:
    """One run of the notebook: its parameters, and the folder for all that it writes."""

    values: dict[str, Any]
    folder: Path

    @property
    def finished(self) -> Path:
        """Written last, so that a killed run has none."""
        return self.folder / "finished"

    def results(self, notebook: Path) -> pd.DataFrame:
        """The CSV that the notebook wrote here."""
        path = self.folder / f"{notebook.stem}.csv"
        try:
            return read_cells(path)
        except (OSError, ValueError) as error:
            raise BookError(
                f"Cannot read {path}, which the notebook must write in its output_dir: {error}. "
                "Delete its folder to run it again."
            ) from error

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with this run's parameters and its folder's name in front."""
        labels = {n: v if isinstance(v, int | float) else _text(v) for n, v in self.values.items()}
        front = pd.DataFrame(labels | {"run": self.folder.name}, index=table.index)
        return front.merge(table, left_index=True, right_index=True, suffixes=("_parameter", ""))

    def __str__(self) -> str:
        return (
            " ".join(f"{name}={_text(value)}" for name, value in self.values.items()) or "defaults"
        )


def grid(axes: Sequence[Sequence[str]], known: Sequence[str]) -> list[dict[str, Any]]:
    """Every combination of the axes, each of which is a name and then its values as typed."""
    options: dict[str, dict[str, Any]] = {}
    for name, *typed in axes:
        if name == "output_dir":
            raise BookError("A sweep gives each run its own output_dir. Use --out to say where.")
        if not known:
            raise BookError("The notebook has no cell with the tag `parameters`. Add that tag.")
        if name not in known:
            hint = nearest(name, known)
            raise BookError(f"There is no parameter {name!r}.{hint} There are: {', '.join(known)}.")
        if not typed:
            raise BookError(f"-p {name} needs at least one value.")
        options.setdefault(name, {}).update((json.dumps(v), v) for v in map(_value, typed))
    if (size := math.prod(map(len, options.values()))) > MAX_POINTS:
        raise BookError(f"The grid has {size:,} points, and a sweep takes at most {MAX_POINTS:,}.")
    combinations = itertools.product(*(values.values() for values in options.values()))
    return [dict(zip(options, values, strict=True)) for values in combinations]


def sweep(
    notebook: str | Path,
    axes: Sequence[Sequence[str]],
    out: Path | None,
    n_jobs: int,
    resume: bool = False,
) -> None:
    """Run every point, or to `resume` those not finished. Raises, after the rest, if any failed."""
    path = notebooks.find(str(notebook))
    known = notebooks.parameter_names(path)
    code = [cell.source for cell in notebooks.read(path).cells if cell.cell_type == "code"]
    out = (out or Path("sweeps", path.stem)).resolve()
    points = [
        Point(values, out / joblib.hash(json.dumps([code, values], sort_keys=True))[:12])
        for values in grid(axes, known)
    ]
    out.mkdir(parents=True, exist_ok=True)
    if resume:
        to_do = [point for point in points if not point.finished.exists()]
        outdated = []
        print(f"{len(points) - len(to_do)} of {len(points)} runs are already in {out}.", flush=True)
    else:
        to_do = points
        for point in points:  # All at once, or to resume this sweep would take up an earlier one.
            point.finished.unlink(missing_ok=True)
        outdated = list(out.glob("*/finished"))
    # Share out the cores, or each notebook would start a worker on every one of them.
    at_once = max(1, min(len(to_do), joblib.effective_n_jobs(n_jobs)))
    cores = {"n_jobs": max(1, joblib.cpu_count() // at_once)} if "n_jobs" in known else {}

    def run(point: Point) -> None:
        point.folder.mkdir(exist_ok=True)
        (point.folder / "parameters.json").write_text(json.dumps(point.values))
        (point.folder / f"{path.stem}.csv").unlink(missing_ok=True)
        values = cores | point.values | {"output_dir": str(point.folder)}
        notebooks.execute(path, values, Path.cwd(), point.folder / path.name)
        point.results(path)
        point.finished.touch()

    errors = {}
    for count, (point, error) in enumerate(notebooks.in_parallel(run, to_do, at_once), 1):
        print(f"[{count}/{len(to_do)}] {'FAILED' if error else 'done'}: {point}", flush=True)
        if error:
            errors[point] = error
        while outdated and not error:  # Only a sweep that works replaces the last one.
            outdated.pop().unlink()

    if results := [point.labelled(point.results(path)) for point in points if point not in errors]:
        _write_table(out / "results.csv", results)
        print(f"The results of {len(results)} of {len(points)} runs are in {out / 'results.csv'}.")
    else:
        print("No run finished, so any results.csv is still the last sweep's.")
    (out / "failures.csv").unlink(missing_ok=True)
    if failed := [point for point in points if point in errors]:
        reasons = [point.labelled(pd.DataFrame({"error": [errors[point]]})) for point in failed]
        _write_table(out / "failures.csv", reasons)
        lines = [f"{point}\n  {errors[point]}\n  See {point.folder}" for point in failed]
        raise BookError("\n".join([f"{len(failed)} of {len(points)} runs failed.", *lines]))


def _write_table(path: Path, tables: list[pd.DataFrame]) -> None:
    draft = path.with_suffix(".partial")
    draft.write_text(to_csv(pd.concat(tables), digits=17), encoding="utf-8")
    draft.replace(path)


def _value(typed: str) -> Any:
    """A number, list, truth value or None if it reads as one; otherwise the text itself."""
    if re.fullmatch(r"[1-9]\d{0,2}\.000", typed):
        return typed  # It may mean thousands, which the notebook's check must get to see.
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(typed, typed))
    except ValueError:
        return typed


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
