import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from teachlib.publishing.errors import BookError
from teachlib.publishing.sweep import grid, sweep

TEACHLIB = Path(sys.executable).with_name("teachlib")
CODE = """
import pathlib, time
with open("started", "a") as log:
    print(x, file=log)
while pathlib.Path(f"hold {x}").exists():
    time.sleep(0.05)
pathlib.Path(output_dir, "toy.csv").write_text(f"row,value\\nNA,{-12 / x}\\n")
"""


@pytest.fixture
def toy(tmp_path, write_notebook, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parameters = "x = 1\nlabel = ''\noutput_dir = None"
    return write_notebook(tmp_path / "notebooks" / "toy.ipynb", parameters, CODE)


def started():
    return Path("started").read_text().split() if Path("started").exists() else []


def test_values_are_read_as_typed_and_repeats_are_dropped():
    axes = [["a", "1e-3", "[1,2]", "1e-3"], ["b", "False"], ["a", "no", "None"]]
    assert grid(axes, ["a", "b"]) == [{"a": a, "b": False} for a in (0.001, [1, 2], "no", None)]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([["horizn", "1"]], "Did you mean horizon"),
        ([["horizon"]], "at least one value"),
        ([["output_dir", "x"]], "Use --out"),
        ([[name, *map(str, range(101))] for name in ("horizon", "seed")], "10,201 points"),
    ],
)
def test_a_bad_grid_is_refused(axes, message):
    with pytest.raises(BookError, match=message):
        grid(axes, ["horizon", "seed", "output_dir"])


def test_a_failure_is_reported_and_the_rest_are_gathered(toy):
    command = [TEACHLIB, "sweep", "toy", "-p", "x", "2", "0", "3", "-p", "label", "=1+1"]
    done = subprocess.run([*command, "--out", "my {runs}"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "1 of 3 runs failed.\nx=0 label==1+1\n  ZeroDivisionError" in done.stderr
    results = pd.read_csv("my {runs}/results.csv", keep_default_na=False)
    assert results.drop(columns="run").to_numpy().tolist() == [
        [2, "'=1+1", "NA", -6],
        [3, "'=1+1", "NA", -4],
    ]
    failure = pd.read_csv("my {runs}/failures.csv", dtype=str).iloc[0]
    assert failure["x"] == "0"
    assert "ZeroDivisionError" in Path("my {runs}", failure["run"], "toy.ipynb").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_a_stopped_sweep_leaves_no_kernel_and_resumes(toy, stop):
    Path("hold 3").touch()
    process = subprocess.Popen(
        [TEACHLIB, "sweep", "toy", "-p", "x", "2", "3", "--n-jobs", "1"],
        stderr=subprocess.PIPE,
        text=True,
        # A background job's children would otherwise inherit its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while "3" not in started():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(stop)
    _, message = process.communicate(timeout=60)  # A live kernel would hold the pipe open.
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "teachlib: Stopped." in message  # An old ipykernel has its say too.
        assert "Traceback (most recent call last):" not in message

    Path("hold 3").unlink()
    sweep(toy, [["x", "2", "3"]], Path("sweeps/toy"), n_jobs=1, resume=True)
    assert started() == ["2", "3", "3"]
    assert pd.read_csv("sweeps/toy/results.csv")["value"].tolist() == [-6, -4]


def test_a_sweep_follows_a_file_that_the_notebook_reads_and_only_resume_skips(toy, capsys):
    toy.write_text(toy.read_text().replace("-12 / x", "open('data.csv').read()"))
    for data, resume, value in [("2", False, 2), ("191", False, 191), ("7", True, 191)]:
        Path("data.csv").write_text(data)
        sweep(toy, [], Path("out"), n_jobs=1, resume=resume)
        assert pd.read_csv("out/results.csv")["value"].item() == value
        assert ("1 of 1 runs are already in" in capsys.readouterr().out) == resume


def test_a_point_that_kills_its_kernel_or_spoils_its_table_fails_alone(toy):
    spoil = "import os\\nif x == 2: os._exit(1)\\n"
    notebook = toy.read_text().replace("import pathlib, time\\n", f"import pathlib, time\\n{spoil}")
    toy.write_text(notebook.replace("write_text(f", "write_text('' if x == 3 else f"))
    with pytest.raises(BookError, match=r"(?s)2 of 3 runs failed.*x=2.*died.*x=3.*Cannot read"):
        sweep(toy, [["x", "2", "3", "4"]], Path("out"), n_jobs=1)
    assert pd.read_csv("out/results.csv")["value"].tolist() == [-3]


def test_a_sweep_in_which_every_point_fails_leaves_the_last_one_alone(toy):
    sweep(toy, [["x", "2"]], Path("out"), n_jobs=1)
    results = Path("out/results.csv").read_bytes()
    for typo in (["xx", "2"], ["x", "2O"]):
        with pytest.raises(BookError):
            sweep(toy, [typo], Path("out"), n_jobs=1)
        assert Path("out/results.csv").read_bytes() == results
    sweep(toy, [["x", "2"]], Path("out"), n_jobs=1, resume=True)
    assert started() == ["2", "2O"]
    sweep(toy, [["x", "3"]], Path("out"), n_jobs=1)
    assert len(list(Path("out").glob("*/finished"))) == 1


def test_an_edited_notebook_does_not_resume_from_the_old_result(toy):
    sweep(toy, [], Path("out"), n_jobs=1)
    toy.write_text(toy.read_text().replace("-12 / x", "5 / x"))
    sweep(toy, [], Path("out"), n_jobs=1, resume=True)
    assert pd.read_csv("out/results.csv")["value"].tolist() == [5]
