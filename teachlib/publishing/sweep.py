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

from teachlib.publishing import notebooks
from teachlib.publishing.errors import BookError
from teachlib.report.comparison import KEYS
from teachlib.report.tables import to_csv

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Point:
    """One run of the notebook: its parameters, and the folder for all that it writes."""

    values: dict[str, Any]
    folder: Path

    @property
    def finished(self) -> Path:
        """Written last, so that a killed run has none."""
        return self.folder / "finished"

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
            hint = notebooks.nearest(name, known)
            raise BookError(f"There is no parameter {name!r}.{hint} There are: {', '.join(known)}.")
        if not typed:
            raise BookError(f"-p {name} needs at least one value.")
        options.setdefault(name, {}).update((json.dumps(v), v) for v in map(_value, typed))
    if (size := math.prod(map(len, options.values()))) > MAX_POINTS:
        raise BookError(f"The grid has {size:,} points, and a sweep takes at most {MAX_POINTS:,}.")
    combinations = itertools.product(*(values.values() for values in options.values()))
    return [dict(zip(options, values, strict=True)) for values in combinations]


def sweep(
    path: Path, axes: Sequence[Sequence[str]], out: Path, n_jobs: int, resume: bool = False
) -> None:
    """Run every point, or to `resume` those not finished. Raises, after the rest, if any failed."""
    notebook = notebooks.read(path)
    known = [parameter.name for parameter in notebooks.parameters(notebook)]
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    points = [
        Point(values, out.resolve() / joblib.hash(json.dumps([code, values], sort_keys=True))[:12])
        for values in grid(axes, known)
    ]
    out.mkdir(parents=True, exist_ok=True)
    earlier = set() if resume else set(out.resolve().glob("*/finished"))
    # All at once, or resuming this sweep would take up what an earlier one left.
    for mark in earlier.intersection(point.finished for point in points):
        mark.unlink()
        earlier.remove(mark)
    to_do = [point for point in points if not point.finished.exists()]
    if resume:
        print(f"{len(points) - len(to_do)} of {len(points)} runs are already in {out}.", flush=True)
    # Share out the cores, or each notebook would start a worker on every one of them.
    at_once = max(1, min(len(to_do), joblib.effective_n_jobs(n_jobs)))
    cores = {"n_jobs": max(1, joblib.cpu_count() // at_once)} if "n_jobs" in known else {}

    def attempt(point: Point) -> tuple[Point, str | None]:
        try:
            _run(path, point, cores)
        except BookError as error:
            return point, str(error)
        except Exception as error:  # Such as a kernel that never starts. The other points go on.
            return point, f"{type(error).__name__}: {error}"
        return point, None

    errors = {}
    for count, (point, error) in enumerate(notebooks.in_parallel(attempt, to_do, at_once), 1):
        print(f"[{count}/{len(to_do)}] {'FAILED' if error else 'done'}: {point}", flush=True)
        if error:
            errors[point.folder] = error
        while earlier and not error:  # Only a sweep that works replaces the last one.
            earlier.pop().unlink()

    finished = [point for point in points if point.folder not in errors]
    if finished:
        tables = [_read_table(point.folder / f"{path.stem}.csv") for point in finished]
        _write_table(out / "results.csv", finished, tables)
        print(f"The results of {len(finished)} of {len(points)} runs are in {out / 'results.csv'}.")
    else:
        print("No run finished, so any results.csv is still the last sweep's.")
    (out / "failures.csv").unlink(missing_ok=True)
    if failed := [point for point in points if point.folder in errors]:
        reasons = [pd.DataFrame({"error": [errors[point.folder]]}) for point in failed]
        _write_table(out / "failures.csv", failed, reasons)
        lines = [f"{point}\n  {errors[point.folder]}\n  See {point.folder}" for point in failed]
        raise BookError("\n".join([f"{len(failed)} of {len(points)} runs failed.", *lines]))


def _run(path: Path, point: Point, defaults: dict[str, Any]) -> None:
    point.folder.mkdir(exist_ok=True)
    (point.folder / "parameters.json").write_text(json.dumps(point.values))
    values = defaults | point.values | {"output_dir": str(point.folder)}
    table = point.folder / f"{path.stem}.csv"
    table.unlink(missing_ok=True)
    notebooks.execute(path, values, Path.cwd(), point.folder / path.name)
    if not table.exists():
        raise BookError(f"The notebook ran, but wrote no {path.stem}.csv in its output_dir.")
    _read_table(table)
    point.finished.touch()


def _write_table(path: Path, points: Sequence[Point], tables: Sequence[pd.DataFrame]) -> None:
    """Stack the tables, each with its run's parameters in front."""
    labelled = []
    for point, table in zip(points, tables, strict=True):
        labels = {n: v if isinstance(v, int | float) else _text(v) for n, v in point.values.items()}
        front = pd.DataFrame(labels | {"run": point.folder.name}, index=table.index)
        labelled.append(
            front.merge(table, left_index=True, right_index=True, suffixes=("_parameter", ""))
        )
    draft = path.with_suffix(".partial")
    draft.write_text(to_csv(pd.concat(labelled), digits=17), encoding="utf-8")
    draft.replace(path)


def _read_table(path: Path) -> pd.DataFrame:
    try:
        labels = dict.fromkeys(KEYS, str)
        return pd.read_csv(path, dtype=labels, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise BookError(f"Cannot read {path}. Delete its folder to run it again.") from error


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
