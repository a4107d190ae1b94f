"""The Sphinx extension that `_config.yml` loads: figures, folds, Binder and `{{ book... }}`."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config

from teachlib.publishing import binder
from teachlib.publishing.notebooks import read
from teachlib.publishing.pages import Book


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    app.connect("source-read", _drop_findings)
    app.connect("doctree-read", _dress_cells)
    app.connect("html-page-context", _drop_thebe)
    app.connect("autodoc-process-signature", _hide_factories)


def _configure(app: Sphinx, config: Config) -> None:
    theme = config.html_theme_options
    repository = theme["repository_url"] = binder.repository(theme["repository_url"])
    if repository:
        theme["use_repository_button"] = True
        theme["launch_buttons"] |= {"binderhub_url": binder.HUB, "notebook_interface": "jupyterlab"}
    launch = repository and binder.launch_address(repository, theme["repository_branch"])
    config.myst_substitutions = config.myst_substitutions | {"book": Book(Path(app.srcdir), launch)}


def _hide_factories(*event: Any) -> tuple[str | None, Any]:
    """A dataclass shows a default that it makes as `<factory>`, which tells a reader nothing."""
    *_, signature, returns = event
    return signature and signature.replace("=<factory>", "=..."), returns


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], _: object) -> None:
    """Jupyter Book always adds Thebe's scripts. We do not use them, and they raise an error."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}"]


def is_finding(statement: ast.AST) -> bool:
    return bool(re.match(r"@.*\.finding\n", ast.unparse(statement)))


def _drop_findings(app: Sphinx, page: str, source: list[str]) -> None:
    """The site shows a finding's sentence, and not the code that checks it."""
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = _without_findings(cell.source)
            if cell.outputs and not cell.source:
                cell.source = "pass"  # MyST would skip an empty cell, outputs and all.
                cell.metadata.setdefault("tags", []).append("remove-input")
    source[0] = nbformat.writes(notebook)


def _without_findings(code: str) -> str:
    lines = code.split("\n")
    with suppress(SyntaxError):  # A cell that uses IPython's magics stays as it is.
        for finding in filter(is_finding, reversed(ast.parse(code).body)):
            del lines[finding.decorator_list[0].lineno - 1 : finding.end_lineno]  # type: ignore[attr-defined]
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip()


def _dress_cells(app: Sphinx, doctree: nodes.document) -> None:
    path = Path(app.env.doc2path(app.env.docname))
    if path.suffix != ".ipynb":
        return
    for quote in doctree.findall(nodes.block_quote):
        if quote.astext().startswith("Answer"):  # A Markdown cell's tags do not reach the page.
            quote["classes"].append("answer")
    cells = read(path).cells
    for node in _elements(doctree, "cell_code"):
        cell = cells[node["cell_index"]]
        if "hide-cell" in cell.metadata.get("tags", ()):
            node["prompt_show"] = f"Show the {_contents(cell)}"
            node["prompt_hide"] = f"Hide the {_contents(cell)}"
        displays = [output for output in cell.outputs if "data" in output]
        # Not strict: a cell whose output is removed has displays but no bundles.
        _make_figures(list(zip(_elements(node, "mime_bundle"), displays, strict=False)))


def _contents(cell: NotebookNode) -> str:
    """What a folded cell holds, in a word or two."""
    for tag in ("solution", "parameters"):
        if tag in cell.metadata.tags:
            return tag
    if cell.source.startswith("chapter.source("):
        return "library's code"
    return "details" if cell.outputs else "set-up"


def _make_figures(displays: list[tuple[nodes.Element, NotebookNode]]) -> None:
    """Join each image to its alt text, and to the caption that `Chapter.figure` shows after it."""
    figure = None
    for bundle, output in displays:
        if about := output.metadata.get("image/png"):
            image = next(bundle.findall(nodes.image))
            image["alt"] = about.get("alt", "A figure")
            figure = nodes.figure("", image)
            bundle.document.set_id(figure)
            bundle.replace_self(figure)
        elif figure and output.metadata.get("teachlib") == "caption":
            figure += nodes.caption("", "", *next(bundle.findall(nodes.paragraph)).children)
            bundle.parent.remove(bundle)


def _elements(parent: nodes.Element, kind: str) -> list[nodes.Element]:
    return [node for node in parent.findall(nodes.container) if node.get("nb_element") == kind]
