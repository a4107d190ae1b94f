"""`Chapter`: a notebook's checked parameters, and everything that it shows and writes."""

import base64
import inspect
import io
import os
import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from teachlib.notebook.declared import declared_so_far
from teachlib.notebook.guard import Guard
from teachlib.notebook.parameters import PLUMBING, ParameterError, check_parameters
from teachlib.report import COLUMNS, Claim, Standing, claims_table, glossary, plots, tables
from teachlib.report.latex import to_latex

_DOTS_PER_INCH = 144  # Shown at 100 to the inch, which keeps type sharp on dense screens.

Cells = pd.DataFrame | Iterable[pd.DataFrame]


class Chapter:
    """Checks a notebook's parameters, converts them in place, and sets the book's plot style.

    Whenever a later cell changes a parameter, they are checked again, and the results so far are
    dropped.

    Args:
        name: The notebook's name, which is also its CSV's.
        namespace: The notebook's `globals()`.
        parameters: Their names, separated by spaces. By default, those in the cell that sets
            `output_dir`.
    """

    def __init__(self, name: str, namespace: dict[str, Any], parameters: str = "") -> None:
        self.name, self._namespace, self._named = name, namespace, parameters.split()
        self._settings = ""
        self._files: dict[Path, str] = {}
        """The settings under which each was written."""
        self._guard = Guard(self._named, self._check)
        self._guard.due = True
        self._check()
        self._guard.due = False
        plots.use_style()

    def _check(self) -> None:
        declared = declared_so_far(self._namespace.get("In", ()))
        names = self._named or [parameter.name for parameter in declared]
        self._guard.names = set(names)
        if "output_dir" not in names:
            raise ParameterError("Run a cell of parameters first, with output_dir = None in it.")
        values = check_parameters(self._namespace, names, declared)
        if folder := values["output_dir"] and Path(values["output_dir"]):
            nearest = next(p for p in (folder / "_").absolute().parents if p.exists())
            if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                raise ParameterError(f"output_dir must be a folder to write in; {nearest} is not.")
            folder.mkdir(parents=True, exist_ok=True)
        self._namespace.update(values)
        # If making this chapter failed, the notebook still goes on with the one before it.
        for chapter in {self, *(c for c in self._namespace.values() if isinstance(c, Chapter))}:
            own = chapter._named or [parameter.name for parameter in declared]
            self._guard.names.update(own)
            settings = {name: self._namespace.get(name) for name in own if name not in PLUMBING}
            chapter._adopt(repr(settings), folder, self._guard)

    def _adopt(self, settings: str, folder: Path | None, guard: Guard) -> None:
        if settings != self._settings:
            self.cells = pd.DataFrame(columns=COLUMNS)
            self._claims: dict[str, pd.DataFrame] = {}
        self._settings, self.output_dir, self._guard = settings, folder, guard

    def require(self, condition: object, message: str) -> None:
        """Stop with `message` unless a condition on this chapter's parameters holds."""
        if not condition:
            self._guard.refusal = message
            raise ParameterError(message)

    def say(self, markdown: str) -> None:
        """Show prose that holds computed numbers."""
        _show_markdown(inspect.cleandoc(markdown))

    def source(self, *definitions: Any) -> None:
        """Show the library's own source of functions, methods or classes."""
        listings = []
        for item in definitions:
            place = f"# {item.__module__}.{item.__qualname__}"
            listings.append(f"{place}\n{textwrap.dedent(inspect.getsource(item))}")
        _show_markdown("```python\n" + "\n\n".join(listings) + "```")

    def figure(
        self, figure: Figure, name: str, *, caption: str, alt: str, drifts: bool = False
    ) -> None:
        """Show and close a figure, and write it to `output_dir` as a PNG and a PDF.

        nbval skips images, so the text beside this one holds a digest of what is plotted, unless
        that `drifts` from one processor to another, as live training does.
        """
        png, key = io.BytesIO(), glossary.key(plots.words(figure))
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
        if self.output_dir:
            self._file(name, "png").write_bytes(png.getvalue())
            figure.set_layout_engine("none")  # It is laid out already.
            with plt.rc_context({"pdf.fonttype": 42}):  # Journals refuse Type 3.
                figure.savefig(self._file(name, "pdf"), metadata={"CreationDate": None})
        plt.close(figure)
        image = base64.b64encode(png.getvalue()).decode()
        about = {"alt": _one_line(alt), "width": round(figure.get_figwidth() * 100)}
        data = "from live training" if drifts else plots.digest(figure)
        plain = f"<Figure {name}, data {data}: {about['alt']}>"
        _show({"image/png": image, "text/plain": plain}, {"image/png": about})
        _show_markdown(_one_line(f"{caption} {key}"), {"teachlib": "caption"})

    def table(self, frame: pd.DataFrame, name: str, *, caption: str, digits: int = 1) -> None:
        """Show any data frame in full, with a link that downloads it."""
        shown = tables.formatted(frame, digits)
        self._table(shown.map(escape), shown.to_string(), tables.flat(frame), name, caption)

    def claims(
        self,
        claims: Iterable[Claim],
        name: str = "claims",
        *,
        caption: str,
        paper: Standing | None = None,
    ) -> None:
        """Show claims with their evidence and verdicts.

        They are our own, unless `paper` gives the `standing` on which the paper's are judged.
        """
        judged, whose = paper is None or bool(paper), "ours" if paper is None else "paper"
        claims = [claim if judged else replace(claim, verdict="not judged") for claim in claims]
        frame = claims_table(claims)
        data = pd.DataFrame(map(vars, claims), columns=list(Claim.__annotations__))
        self._claims[name] = data = data.rename(columns={"statement": "claim"}).assign(whose=whose)
        shown = frame.map(escape).assign(Verdict=frame["Verdict"].map(tables.badge))
        opening = "Our own questions." if paper is None else str(paper) or "The paper's claims."
        data = data.drop(columns="evidence")
        self._table(shown, frame.to_string(), data, name, f"{opening} {caption}")

    def comparison(
        self, cells: Cells, name: str, *, caption: str, digits: int = 1, recorded: bool = True
    ) -> None:
        """Show cells from `teachlib.report` beside the published ones, and `record` them."""
        cells = self.record(cells, name) if recorded else _joined(cells)
        shown, data = tables.side_by_side(cells, digits), cells[COLUMNS]
        plain = data.drop(columns="artifact").round(digits + 1).to_string(index=False, na_rep="")
        self._table(shown, plain, data, name, caption, tables.comparison_key(cells))

    def record(self, cells: Cells, name: str = "") -> pd.DataFrame:
        """Add cells to the chapter's CSV without showing them.

        They replace those with the same labels, and all that were recorded under this `name`.
        """
        cells, known = _joined(cells), self.cells
        if name and len(known):
            known = known[known["table"] != name]
        known = pd.concat([known, cells.assign(table=name)][not len(known) :])
        self.cells = known.drop_duplicates(COLUMNS[:4], keep="last").reset_index(drop=True)
        return cells

    def save(self) -> None:
        """Write `<chapter>.csv`, and any claims, to `output_dir`. Call it last."""
        if self.output_dir:
            for path, settings in self._files.items():
                if settings != self._settings and path.parent == self.output_dir:
                    path.unlink(missing_ok=True)  # The new CSV would pass it off as its own.
            self._file("claims", "json").unlink(missing_ok=True)
            if self._claims:
                claims = pd.concat(self._claims.values())
                claims.to_json(self._file("claims", "json"), orient="records", double_precision=6)
            csv = tables.to_csv(self.cells[COLUMNS])
            (self.output_dir / f"{self.name}.csv").write_text(csv, encoding="utf-8")

    def _table(
        self,
        shown: pd.DataFrame,
        plain: str,
        data: pd.DataFrame,
        name: str,
        caption: str,
        key: str = "",
    ) -> None:
        labels = map(tables.pretty, [*shown.index, *shown.columns])
        caption, key = _one_line(caption), f"{key} {glossary.key(labels)}".strip()
        if self.output_dir:
            self._file(name, "tex").write_text(to_latex(shown, f"{caption} {key}"), "utf-8")
        html = tables.to_html(shown, caption, data, f"{self.name}_{name}.csv", key)
        _show({"text/html": html, "text/plain": plain})

    def _file(self, name: str, suffix: str) -> Path:
        safe = re.sub(r"[^\w.=+-]", lambda sign: f"-{ord(sign[0]):x}-", name)
        path = Path(self.output_dir or "", f"{self.name}_{safe}.{suffix}")
        self._files[path] = self._settings
        return path


def _joined(cells: Cells) -> pd.DataFrame:
    return cells if isinstance(cells, pd.DataFrame) else pd.concat(cells, ignore_index=True)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _show_markdown(text: str, metadata: dict[str, Any] | None = None) -> None:
    _show({"text/markdown": text, "text/plain": text}, metadata)


def _show(data: dict[str, str], metadata: dict[str, Any] | None = None) -> None:
    publish_display_data(data, metadata)
