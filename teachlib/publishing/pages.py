"""What a Markdown page can ask of the notebooks, as `{{ book.scorecard() }}` and so on.

A question with no answer raises an error, and that fails the build.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from importlib import import_module
from pathlib import Path

import pandas as pd
import yaml
from nbformat import NotebookNode

from teachlib.notebook.parameters import PARAMETERS, SIZE_LIMITS
from teachlib.publishing import notebooks
from teachlib.publishing.outputs import cells_in
from teachlib.report import distinct, tables

_MEMBERS = """
   :members:
   :inherited-members: Run, dict, Protocol
   :exclude-members: compute_from, rescore, retrain, prerequisite"""

_LEADS = (-20, 45)

_KINDS = {
    "mermaide_training": "MERMAIDE and its baselines: training",
    "mermaide": "MERMAIDE and its baselines: tests",
    "mermaide_shots": "MERMAIDE and its baselines: tests",
    "stackelberg": "The Stackelberg game",
    "rl2rl": "RL2RL in bandits",
    "rl2rl_regret": "RL2RL in bandits",
    "rl2rl_ucbvi": "RL2RL in bandits",
    "rl2rl_grid": "RL2RL in other worlds",
    "rl2rl_tabular": "RL2RL in other worlds",
    "tracker": "Training the Tracker",
    "generalist": "Training the Generalist",
    "score": "Scoring the leaderboards",
    "brief_score": "Scoring the leaderboards",
}
"""What the runs in each folder of `results/` are for."""


@dataclass(frozen=True)
class Book:
    """The book whose sources are in `root`. `binder` is its launch address, or empty."""

    root: Path
    binder: str = ""

    def cells(self, chapter: str, **labels: str) -> pd.DataFrame:
        """The lines of a chapter's CSV that have these labels, such as `row="RB"`."""
        cells = cells_in(self._written(chapter))
        for name, label in labels.items():
            cells = cells[cells[name] == label]
        return cells

    def estimate(self, chapter: str, digits: int = 1, **labels: str) -> str:
        """One cell's value and standard error."""
        cell = self._cell(chapter, labels)
        return f"{cell.value:z.{digits}f}&nbsp;±&nbsp;{cell.stderr:.{digits}f}"

    def lead(self, rival: str, chapter: str, **labels: str) -> str:
        """One cell as a labelled bar from 0, with its interval. All such bars share one scale."""
        cell = self._cell(chapter, labels)
        least, most = _LEADS
        if not least <= cell.low <= cell.high <= most:
            raise ValueError(f"The lead over {rival} is off the scale, {least} to {most}.")
        zero, value, low, high = (
            f"{(x - least) / (most - least):.1%}" for x in (0, *cell[["value", "low", "high"]])
        )
        interval = f"{cell.value:z.1f} ({cell.low:z.1f}&nbsp;to&nbsp;{cell.high:z.1f})"
        return (
            f'<div class="teachlib-lead"><span>{escape(rival)}</span><b>{cell.value:+z.1f}</b>'
            f'<svg role="img" aria-label="{interval}">'
            f'<line class="bar" x1="{zero}" x2="{value}" y1="50%" y2="50%"/>'
            f'<line x1="{low}" x2="{high}" y1="50%" y2="50%"/>'
            f'<line class="zero" x1="{zero}" x2="{zero}" y2="100%"/></svg></div>'
        )

    def scorecard(self, *parts: str) -> str:
        """The papers' claims in these parts of the contents, each with its verdict and a link."""
        rows = []
        for chapter in self._chapters(*parts):
            link = f"[{self._title(chapter).partition(':')[0]}](/notebooks/{chapter}.ipynb)"
            judged = distinct(self.cells(chapter)).query("verdict not in ['', 'misprint']")
            row_tests = judged.groupby(["block", "row"])["joint_p"].first().dropna()
            for what, passed, verb in [
                ("The published numbers", judged["verdict"] == "matches", "match"),
                ("The published rows, each taken whole", row_tests >= 0.05, "pass"),
            ]:
                if len(passed):
                    rows.append((what, f"{passed.sum()}&nbsp;of&nbsp;{len(passed)} {verb}", link))
            rows += [
                (tables.literal(claim["claim"]), tables.badge(claim["verdict"]), link)
                for claim in self._written(chapter).claims
                if claim["whose"] == "paper"
            ]
        return _markdown_table(rows, "What the paper says", "Our verdict", "Where")

    def parameters(self) -> str:
        """A section for each notebook, with its parameters as its own cell gives them."""
        sections = []
        for chapter in self._chapters():
            found = notebooks.parameters(self._read(chapter))
            rows = [(f"`{p.name}`", f"`{p.default}`", escape(p.comment)) for p in found]
            sections += [
                f"## `{chapter}`",
                f"[{self._title(chapter)}](/notebooks/{chapter}.ipynb)",
                _markdown_table(rows, "Parameter", "Default", "Meaning"),
            ]
        return "\n\n".join(sections)

    def accepted_values(self) -> str:
        rows = [(f"`{name}`", kind.accepts) for name, kind in sorted(PARAMETERS.items())]
        return _markdown_table(rows, "Parameter", "Accepts")

    def size_limits(self) -> str:
        rows = [
            (" × ".join(f"`{n}`" for n in names), f"{most:,}")
            for names, most in SIZE_LIMITS.items()
        ]
        return _markdown_table(rows, "Product", "At most")

    def training_times(self) -> str:
        """The shipped runs and their processor time, by kind."""
        from teachlib.runs import SHIPPED

        minutes = pd.Series({p: SHIPPED.open(p).about["cpu_seconds"] / 60 for p in SHIPPED.paths()})
        kinds = [
            *minutes.groupby(lambda path: _KINDS.get(path.parent.name, path.parent.name)),
            ("Total", minutes),
        ]
        rows = [(kind, len(each), f"{each.sum():.1f}") for kind, each in kinds]
        return _markdown_table(rows, "Kind of run", "Runs", "Minutes on one core")

    def api(self, module: str, names: str = "") -> str:
        """These names of a module, or all that it exports, from their docstrings."""
        loaded = import_module(module)
        entries = []
        for name in names.split() or loaded.__all__:
            is_class = isinstance(getattr(loaded, name), type)
            kind, members = ("class", _MEMBERS) if is_class else ("function", "")
            entries.append(f".. auto{kind}:: {module}.{name}{members}")
        return "```{eval-rst}\n" + "\n\n".join(entries) + "\n```"

    def binder_badge(self) -> str:
        """Drawn by the stylesheet, since Binder's own image would be a request to another site."""
        link = f'<a class="binder-badge" href="{escape(self.binder)}">launch <b>binder</b></a>'
        return link if self.binder else ""

    def _chapters(self, *captions: str) -> list[str]:
        parts = yaml.safe_load((self.root / "_toc.yml").read_text(encoding="utf-8"))["parts"]
        parts = [part for part in parts if not captions or part["caption"] in captions]
        files = [Path(chapter["file"]) for part in parts for chapter in part["chapters"]]
        return [file.stem for file in files if file.parent.name == "notebooks"]

    def _read(self, chapter: str) -> NotebookNode:
        return notebooks.read(self.root / "notebooks" / f"{chapter}.ipynb")

    def _written(self, chapter: str) -> NotebookNode:
        return self._read(chapter).metadata.teachlib

    def _title(self, chapter: str) -> str:
        return str(self._read(chapter).cells[0].source.splitlines()[0].removeprefix("# "))

    def _cell(self, chapter: str, labels: dict[str, str]) -> pd.Series:
        cells = self.cells(chapter, **labels)
        if len(cells) != 1:
            raise LookupError(f"{chapter}.csv has {len(cells)} lines with {labels}, not one.")
        return cells.iloc[0]


def _markdown_table(rows: Iterable[Iterable[object]], *header: str) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", r"\|") for c in line) + " |" for line in lines
    )
