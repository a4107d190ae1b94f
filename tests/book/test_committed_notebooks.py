"""What nbval does not check, and proof that between them the two catch what they should."""

import ast
import json
import re
import subprocess
import sys
from urllib.parse import unquote

import nbformat
import pytest
import yaml

from teachlib.notebook.parameters import PARAMETERS
from teachlib.paths import BOOK_ROOT
from teachlib.publishing.errors import BookError
from teachlib.publishing.extension import is_finding
from teachlib.publishing.notebooks import all_notebooks, parameters, read, tagged
from teachlib.publishing.outputs import refresh
from teachlib.report import COLUMNS
from tests.book.scopes import loose_reads

NOTEBOOKS = all_notebooks(BOOK_ROOT)
LOCAL_PATH = r"(?<![\w.:/])/(home|Users|root|tmp|work|var|private|opt|usr)/|\b[A-Z]:\\\\\w+\\\\"
TIME_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\b\d\d:\d\d:\d\d\b"


def faults(notebook):
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    figures = [output for output in outputs if "image/png" in output.get("data", ())]
    captions = [output for output in outputs if output.get("metadata") == {"teachlib": "caption"}]
    text = re.sub(r'"image/png": "[^"]*"|\\n', " ", json.dumps(notebook))
    found = parameters(notebook)
    names = {parameter.name for parameter in found}
    header = notebook.metadata.get("teachlib", {}).get("results", [])[:1]
    checks = {
        "never executed": [c.execution_count for c in code] != list(range(1, len(code) + 1)),
        "error or warning": any("ename" in o or o.get("name") == "stderr" for o in outputs),
        "local path": re.search(LOCAL_PATH, text),
        "time stamp": re.search(TIME_STAMP, text),
        "hidden from nbval": re.search("nbval[-_](ignore|skip)", text.lower()),
        "kernel": notebook.metadata.kernelspec.name != "python3",
        "not one parameters cell": len(tagged(notebook, "parameters")) != 1,
        "parameter with no comment": not all(parameter.comment for parameter in found),
        "parameter with no limits": any(not p.limited and p.name not in PARAMETERS for p in found),
        "no seed": names.isdisjoint({"seed", "seeds"}),
        "writes by default": ("output_dir", "None") not in [(p.name, p.default) for p in found],
        "training parameters": "retrain" in names
        and not names >= {"results_dir", "updates", "n_jobs", "scheduler"},
        "no CSV": header != [",".join(COLUMNS) + "\n"],
        "figure with no digest": any(", data " not in f.data["text/plain"] for f in figures),
        "figure with no alt": any(not f.metadata.get("image/png", {}).get("alt") for f in figures),
        "figure with no caption": len(captions) != len(figures),
    }
    return [name for name, failed in checks.items() if failed]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_keeps_the_contract(path):
    assert faults(read(path)) == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_chapter_has_an_exercise_with_a_folded_solution(path):
    solutions = tagged(read(path), "solution")
    assert solutions
    assert all("hide-cell" in cell.metadata.tags for cell in solutions)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_chapter_opens_with_an_answer_that_is_checked(path):
    notebook = read(path)
    question, answer = notebook.cells[:2]
    assert tagged(notebook, "answer") == [answer]
    assert answer.source.startswith("> **Answer, at the default settings.**")
    assert len(f"{question.source} {answer.source}".split()) <= 150  # A first screen.
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    findings = list(filter(is_finding, ast.walk(ast.parse(code))))
    assert "the_opening_answer" in [finding.name for finding in findings]
    for finding in findings:
        kinds = set(map(type, ast.walk(finding)))
        assert ast.Assert in kinds, finding.name
        assert kinds.isdisjoint({ast.If, ast.IfExp}), finding.name


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_chapter_links_the_notation_and_offers_numbers(path):
    notebook = read(path)
    assert any("book/notation.md" in cell.source for cell in notebook.cells)
    downloads = unquote(" ".join(re.findall(r"data:text/csv[^ ]*", json.dumps(notebook))))
    assert not re.search(r"\d \(-?[\d.]+ to |\d ± \d", downloads)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_latex_downloads_have_no_sign_that_pdflatex_refuses(path):
    downloads = unquote("\n".join(re.findall(r"data:text/x-tex[^,]*,([^\\]*)", path.read_text())))
    lines = [line for line in downloads.splitlines() if not line.startswith("%")]
    assert {sign for sign in "".join(lines) if not sign.isascii()} <= set("“”’–²")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_number_travels_with_its_settings(path):
    notebook = read(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells = [cell.source for cell in code if cell not in tagged(notebook, "parameters")]
    assert loose_reads(cells, {each.name for each in parameters(notebook)}) == []


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        (["print(horizon)"], "reads horizon"),
        (["x = 1", "print(x)"], "reads x"),
        (["x = 1", "x = x + 1"], "reads x"),
        (["x = 1", "x += 1"], "reads x"),
        (["x = 1", "y = [x for _ in range(2)]"], "reads x"),
        (["x = 1\ndef f():\n    return x", "f()"], "reads f"),
        (["LAST = result.horizon", "print(LAST)"], "reads LAST"),
        (["for horizon in (1, 2):\n    pass"], "rebinds horizon"),
        (["other = chapter.experiment()\nother.x = result.x"], "mixes other and result"),
        (["chapter.table(result.x, 'x', caption='')"], "calls chapter.table without `of`"),
        (["N = 3\ndef f(horizon):\n    return N * horizon", "x = f(result.horizon)\nx"], None),
    ],
)
def test_a_loose_number_is_caught(cells, fault):
    start = ["chapter = object()", "result = chapter.experiment()\nresult.x = horizon"]
    found = [line.partition(": ")[0] for line in loose_reads(start + cells, {"horizon"})]
    assert found == ([fault] if fault else [])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_code_fits_80_columns(path):
    code = [cell.source for cell in read(path).cells if cell.cell_type == "code"]
    assert [line for line in "\n".join(code).splitlines() if len(line) > 80] == []


def test_a_false_finding_fails_the_build(tmp_path, write_notebook):
    path = write_notebook(
        tmp_path / "false.ipynb",
        "seed = 1  # Which numbers.\noutput_dir = None  # Where to write.",
        "from teachlib.notebook import Chapter\nchapter = Chapter('false', globals())",
        "@chapter.finding\ndef it_is_large():\n    assert seed > 1",
    )
    with pytest.raises(BookError, match=r"it is large.*assert seed > 1"):
        refresh([path], n_jobs=1)


def test_every_notebook_and_page_is_in_the_contents():
    toc = yaml.safe_load((BOOK_ROOT / "_toc.yml").read_text())
    listed = {toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])}
    pages = [*NOTEBOOKS, *BOOK_ROOT.glob("book/*.md"), *BOOK_ROOT.glob("book/manual/*.md")]
    assert {page.relative_to(BOOK_ROOT).with_suffix("").as_posix() for page in pages} == listed


@pytest.fixture(scope="module")
def sound(tmp_path_factory, write_notebook):
    """A small notebook with fresh outputs, and a copy that was never executed."""
    path = write_notebook(
        tmp_path_factory.mktemp("book") / "sound.ipynb",
        "seed = 1  # Which numbers.\noutput_dir = None  # Where to write.",
        "import matplotlib.pyplot as plt\nfrom teachlib.notebook import Chapter\n"
        "chapter = Chapter('sound', globals(), parameters='seed output_dir')",
        "chapter.say(f'The score is {41 + seed}.')",
        "figure, axes = plt.subplots()\naxes.plot([1, 2, 3])\n"
        "chapter.figure(figure, 'line', caption='A line.', alt='It rises.')",
        "chapter.save()",
    )
    path.with_stem("unexecuted").write_bytes(path.read_bytes())
    refresh([path], n_jobs=1)
    return path


def test_nbval_catches_a_changed_number_and_changed_data_behind_a_figure(sound):
    changed = sound.read_text().replace("score is 42", "score is 43")
    sound.with_stem("changed").write_text(changed.replace("[1, 2, 3]", "[1, 2.1, 3]"))
    nbval = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-q", "-rf"]
    report = subprocess.run(
        [*nbval, "sound.ipynb", "changed.ipynb"], cwd=sound.parent, capture_output=True, text=True
    ).stdout
    assert re.findall(r"FAILED (\w+).ipynb::Cell (\d)", report) == [
        ("changed", "2"),
        ("changed", "3"),
    ]
    assert "2 failed, 8 passed" in report


def test_a_notebook_that_was_never_executed_is_caught(sound):
    assert faults(read(sound)) == []
    assert "never executed" in faults(read(sound.with_stem("unexecuted")))


@pytest.mark.parametrize(
    ("stream", "text", "fault"),
    [
        ("stdout", "Saved in\n/home/ada/out", "local path"),
        ("stdout", r"Saved in C:\Users\ada", "local path"),
        ("stdout", "Done at 2026-01-02 03:04", "time stamp"),
        ("stderr", "UserWarning", "error or warning"),
    ],
)
def test_an_unfit_output_is_caught(sound, stream, text, fault):
    notebook = read(sound)
    notebook.cells[-1].outputs.append(nbformat.v4.new_output("stream", name=stream, text=text))
    assert faults(notebook) == [fault]
