"""What a reader takes away for their own paper."""

import re
import shutil
import subprocess

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from teachlib.notebook import Chapter
from teachlib.report import Claim, bars, cells, compare, latex_table, legend, read_cells

AWKWARD = [
    "None",
    "NA",
    "001",
    "$x_$",
    r"\input{x} 100% & #1 ~^<|>",
    "[a]",
    "*",
    "β ± ε é",
]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    chapter, scores = Chapter("demo", {"output_dir": folder}, "output_dir"), [1.0, -3.0]
    rows = [cells("demo", label, {label: scores}, block=label) for label in AWKWARD]
    chapter.comparison(rows, "labels", caption="Two\nlines, 5%.")
    row = compare("mermaide_table_5", "UCB", {"beta=0.17": [50, 52], "beta=0.27": [40, 52]})
    chapter.comparison(row, "judged", caption="β ± ε.")
    chapter.claims([Claim.greater(label * 3, scores) for label in AWKWARD], caption="")
    figure, axes = plt.subplots()
    bars(axes, dict.fromkeys(AWKWARD, scores))
    axes.plot([0], label="$x_$")
    axes.set_title("$x_$")
    legend(figure)
    chapter.figure(figure, "a/b", caption="", alt="Bars.")
    chapter.save()
    return folder


def test_labels_survive_the_csv(written):
    saved = read_cells(written / "demo.csv")
    assert saved.row.tolist()[: len(AWKWARD)] == AWKWARD
    assert list(saved)[-4:] == ["joint_p", "published_stderr", "seed_stderr", "by_seed"]


def test_claims_are_numbers(written):
    claim = pd.read_json(written / "demo_claims.json").iloc[0]
    assert claim.low < claim.value == -1 < claim.high


def test_a_pdf_has_no_type_3_font(written):
    pdf = (written / "demo_a-2f-b.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_a_readers_text_is_no_latex_command():
    typed = "[\\def_5% -3\n<b>β"
    spelt = r"{[}\textbackslash def\_5\% $-$3 $<$b$>$$\beta$"
    frame = pd.DataFrame({typed: [typed]}, [typed])
    comment, *lines = latex_table(frame, "Two\nlines").splitlines()
    assert comment == "% Two lines (This table needs booktabs.)"
    assert lines[2:5] == [rf" & {spelt} \\", r"\midrule", rf"{spelt} & {spelt} \\"]


def test_no_number_is_rounded_to_nothing():
    frame = pd.DataFrame({"rate": [0.0003, 0.001, 0.01, 0.05, 0.1, 0.0, 1234.56]})
    printed = re.findall(r"& ([\d.,]+) ", latex_table(frame))
    assert printed == ["0.0003", "0.001", "0.01", "0.05", "0.1", "0.0", "1,234.6"]


def has_booktabs():
    search = ["kpsewhich", "booktabs.sty"]
    return shutil.which("pdflatex") and subprocess.run(search, capture_output=True).stdout


@pytest.mark.skipif(not has_booktabs(), reason="needs LaTeX with booktabs")
def test_the_tables_compile(written):
    tables = [rf"\input{{{path.name}}}\par" for path in written.glob("demo_*.tex")]
    assert len(tables) == 3
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (written / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=written, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-800:]
