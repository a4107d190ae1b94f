"""`Chapter`: a notebook's checked parameters, and everything that it shows and writes."""

import base64
import copy
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from traceback import extract_tb
from types import SimpleNamespace
from typing import Any

import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from teachlib.limits import Expected
from teachlib.notebook.declared import Parameter, declared_so_far
from teachlib.notebook.defaults import REFRESHING, recorded_defaults
from teachlib.notebook.parameters import PLUMBING, ParameterError, check_parameters, settings_of
from teachlib.report import COLUMNS, Claim, Standing, claims_table, layout, plots, tables
from teachlib.report.comparison import KEYS
from teachlib.report.latex import to_latex
from teachlib.store.record import Record
from teachlib.store.replay import provenance_and_replay

UNSUPPORTED = "unsupported finding"
"""The key, in an output's metadata, of the reason why a finding's check failed."""

Cells = pd.DataFrame | Iterable[pd.DataFrame]


class NotComputed(Expected, AttributeError):
    """Something was asked for before the cell that computes it had run."""


class Result(SimpleNamespace):
    """A copy of the parameters, and whatever a chapter has computed under them."""

    def __getattr__(self, name: str) -> Any:
        raise NotComputed(f"This result has no {name} yet. Run the cells above this one first.")


class Chapter:
    """Checks a notebook's parameters, converts them in place, and sets the book's plot style.

    Each table and figure is stamped with the parameters' values when it is shown, and `save`
    refuses to mix different ones. Showing a name again replaces what it held.

    Args:
        name: The notebook's name, which is also its CSV's.
        namespace: The notebook's `globals()`.
        parameters: Their names, separated by spaces. By default, those in the cell that sets
            `output_dir`.
    """

    def __init__(self, name: str, namespace: dict[str, Any], parameters: str = "") -> None:
        self.name = name
        self._namespace = namespace
        self._named = parameters.split()
        self._values = namespace
        # These three are keyed by the table or figure, and `of` shares them.
        self._stamps: dict[str, dict[str, str]] = {}
        self._cells: dict[str, pd.DataFrame] = {}
        self._claims: dict[str, pd.DataFrame] = {}
        self._first_left_out: dict[str, str] = {}
        self.experiment()
        plots.use_style()

    def experiment(self) -> Result:
        """Check the parameters again, and return a namespace that holds a copy of each.

        Put on it what you compute, and show that through `of`. Then a number keeps its own
        settings, in whatever order the cells are run.
        """
        history = self._namespace.get("In", ())
        lines = {line.name: line for line in declared_so_far(history)}
        self._declared = [lines.get(name, Parameter(name)) for name in self._named or lines]
        values = check_parameters(self._namespace, self._declared)
        self.require(
            "output_dir" in values, "Run a cell of parameters first, with output_dir = None in it."
        )
        self._namespace.update(values)
        return Result(**copy.deepcopy(values), _parameters=copy.deepcopy(values))

    def of(self, result: Result) -> "Chapter":
        """This chapter, under the parameters with which `result` was computed."""
        chapter = copy.copy(self)
        chapter._values = result._parameters
        return chapter

    @property
    def output_dir(self) -> Path | None:
        """The folder that the parameter of this name gives just now."""
        folder = PLUMBING["output_dir"].read(self._namespace["output_dir"])
        return folder and Path(folder)

    @property
    def cells(self) -> pd.DataFrame:
        """The lines of the chapter's CSV that were recorded under these parameters."""
        settings = self._settings()
        return _latest([c for name, c in self._cells.items() if self._stamps[name] == settings])

    def require(self, condition: object, message: str) -> None:
        """Stop with `message` unless a condition on this chapter's parameters holds."""
        if not condition:
            raise ParameterError(message)

    def say(self, markdown: str) -> None:
        """Show prose that is true at any settings. A conclusion is a `finding`."""
        _show_markdown(inspect.cleandoc(markdown))

    def provenance(self, records: Sequence[Record] | Mapping[Any, Sequence[Record]]) -> None:
        """Note in small type whether these records, or groups of them, were loaded or trained.

        It also tests a loaded record again on a few agents, and warns if the result differs.
        """
        if isinstance(records, Mapping):
            records = [record for group in records.values() for record in group]
        _show_markdown(f'<small class="provenance">{provenance_and_replay(records)}</small>')

    def finding(self, write: Callable[[], str | None]) -> None:
        """Decorates a function that asserts what a sentence says, and then returns the sentence.

        It is called only at the chapter's defaults. If it fails there, a notice takes the
        sentence's place, which lets a reader go on and fails the book's build. One that returns
        nothing checks words written elsewhere, such as the chapter's opening answer.
        """
        name = write.__name__
        if changed := self._departures():
            if self._first_left_out.setdefault(changed, name) == name:
                _show_markdown(
                    "*The findings are left out, and the opening answer may not apply: they were "
                    f"written for the default {changed}.*"
                )
            return
        try:
            sentence = write()
        except NotComputed:
            raise
        except Exception as error:  # A reader's edit may break the sentence in any way.
            what = name.replace("_", " ")
            line = extract_tb(error.__traceback__)[:2][-1].line
            _show_markdown(
                f"**This run does not bear out the book's finding ({what}).** The code or the "
                "training differs from the book's, so go by your own tables and figures.",
                {UNSUPPORTED: f"{what}: {error!r} at `{line}`"},
            )
        else:
            if sentence:
                self.say(sentence)

    def source(self, *definitions: Any) -> None:
        """Show the library's own source of functions, methods or classes."""
        listing = "\n\n".join(
            f"# {item.__module__}.{item.__qualname__}\n{textwrap.dedent(inspect.getsource(item))}"
            for item in definitions
        )
        _show_markdown(f"```python\n{listing}```")

    def figure(
        self, figure: Figure, name: str, *, caption: str, alt: str, drifts: bool = False
    ) -> None:
        """Show and close a figure, and write it to `output_dir` as a PNG and a PDF.

        nbval skips images, so the text beside this one holds a digest of what is plotted, unless
        that `drifts` from one processor to another, as live training does.
        """
        self._stamps[f"figure {name}"] = self._settings()
        png = plots.rendered(figure, "png")
        if self.output_dir:
            self._write(f"_{name}.png", png)
            self._write(f"_{name}.pdf", plots.rendered(figure, "pdf"))
        alt = tables.one_line(alt)
        data = "from live training" if drifts else plots.digest(figure)
        publish_display_data(
            {
                "image/png": base64.b64encode(png).decode(),
                "text/plain": f"<Figure {name}, data {data}: {alt}>",
            },
            {"image/png": {"alt": alt, "width": round(figure.get_figwidth() * plots.SHOWN_DPI)}},
        )
        _show_markdown(tables.one_line(caption), {"teachlib": "caption"})

    def table(
        self, frame: pd.DataFrame, name: str, *, caption: str, digits: int = 1, fold: str = ""
    ) -> None:
        """Show any data frame in full, with links that download it. It may hold estimates.

        With `fold`, any table stays closed behind those words until a reader opens it.
        """
        self._show(tables.of_frame(frame, caption, digits), name, fold)

    def claims(
        self,
        claims: Iterable[Claim],
        name: str = "claims",
        *,
        caption: str,
        paper: Standing | None = None,
        fold: str = "",
    ) -> None:
        """Show claims with their evidence and verdicts.

        They are our own, unless `paper` gives the `standing` on which the paper's are judged.
        """
        if paper is None:
            whose = "ours"
            opening = "Our own questions."
        else:
            whose = "paper"
            opening = str(paper) or "The paper's claims."
            claims = [claim if paper else replace(claim, verdict="not judged") for claim in claims]
        claims = list(claims)
        data = pd.DataFrame(claims, columns=list(Claim.__annotations__))
        data = data.rename(columns={"statement": "claim"}).assign(whose=whose)
        self._claims[name] = data
        frame = claims_table(claims)
        shown = frame.map(escape).assign(Verdict=frame["Verdict"].map(tables.badge))
        table = tables.Table([shown], f"{opening} {caption}", data.drop(columns="evidence"))
        self._show(table, name, fold)

    def comparison(
        self,
        cells: Cells,
        name: str,
        *,
        caption: str,
        digits: int = 1,
        recorded: bool = True,
        fold: str = "",
        title: str = "",
        labels: Mapping[str, Any] = {},
    ) -> None:
        """Show cells from `teachlib.report`, each above its published number, and `record` them.

        A paper's own table takes its `title`, such as "Table 7". Where the paper lays it out
        otherwise than the CSV, `labels` gives each cell another `block`, `row` or `column`.
        """
        cells = self.record(cells, name) if recorded else _joined(cells)
        self._show(layout.of_cells(cells, title, caption, digits, labels), name, fold)

    def record(self, cells: Cells, name: str = "") -> pd.DataFrame:
        """Add cells to the chapter's CSV without showing them.

        They replace those with the same labels, and all that were recorded under this `name`.
        """
        cells = _joined(cells)
        key = f"table {name or cells[KEYS[1:]].to_numpy().tolist()}"
        self._stamps[key] = self._settings()
        self._cells.pop(key, None)  # The latest must come last.
        self._cells[key] = cells.copy()
        return cells

    def save(self) -> None:
        """Write `<chapter>.csv`, and any claims, to `output_dir`. Call it last.

        If the tables and figures were made under different parameters, it refuses. Their own
        files are written when they are shown, so each is as you last saw it.
        """
        self._refuse_a_mixture()
        if not self.output_dir:
            return
        if not self._stamps:
            raise NotComputed("There is nothing to save yet. Run the cells above this one first.")
        (self.output_dir / f"{self.name}_claims.json").unlink(missing_ok=True)
        if self._claims:
            claims = pd.concat(self._claims).to_json(orient="records", double_precision=6)
            self._write("_claims.json", claims.encode())
        self._write(".csv", tables.to_csv(_latest([*self._cells.values()])[COLUMNS]).encode())

    def _refuse_a_mixture(self) -> None:
        for parameter, values in pd.DataFrame(self._stamps).iterrows():
            if values.nunique() > 1:
                made = "\n".join(
                    f"  {parameter} = {value}: {textwrap.shorten(', '.join(names), 300)}"
                    for value, names in values.groupby(values, sort=False).groups.items()
                )
                raise ParameterError(
                    f"The CSV was not saved. These were made under different parameters:\n{made}\n"
                    "Redo those that are out of date, or rerun the set-up cell and all below it."
                )

    def _settings(self) -> dict[str, str]:
        return settings_of(self._declared, self._values)

    def _departures(self) -> str:
        """The names of the parameters that are not at their defaults, as Markdown."""
        if REFRESHING in self._namespace:
            return ""
        written = recorded_defaults(self.name)
        defaults = {
            line.name: Parameter(line.name, written.get(line.name, line.default)).example
            for line in self._declared
            if line.default
        }
        usual = settings_of(self._declared, self._values | defaults)
        return ", ".join(f"`{n}`" for n, value in self._settings().items() if value != usual[n])

    def _show(self, table: tables.Table, name: str, fold: str) -> None:
        self._stamps[f"table {name}"] = self._settings()
        latex = to_latex(table)
        if self.output_dir:
            self._write(f"_{name}.tex", latex.encode())
        html = tables.to_html(table, f"{self.name}_{name}", latex)
        publish_display_data({"text/html": tables.folded(html, fold), "text/plain": str(table)})

    def _write(self, ending: str, content: bytes) -> None:
        safe = re.sub(r"[^\w.=+-]", lambda sign: f"-{ord(sign[0]):x}-", ending)
        path = Path(self.output_dir or "", self.name + safe)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _joined(cells: Cells) -> pd.DataFrame:
    return cells if isinstance(cells, pd.DataFrame) else pd.concat(cells, ignore_index=True)


def _latest(recorded: list[pd.DataFrame]) -> pd.DataFrame:
    """The cells in one frame, with only the last of any that share their labels."""
    cells = pd.concat(recorded or [pd.DataFrame(columns=COLUMNS)])
    return cells.drop_duplicates(KEYS, keep="last", ignore_index=True)


def _show_markdown(text: str, metadata: dict[str, Any] | None = None) -> None:
    publish_display_data({"text/markdown": text, "text/plain": text}, metadata)
