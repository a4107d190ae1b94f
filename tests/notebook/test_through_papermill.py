"""Parameters as they really arrive: from papermill's command line, in another folder."""

import subprocess
import sys

import pandas as pd

from teachlib.paths import BOOK_ROOT


def papermill(folder, notebook, **parameters):
    options = [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    path = BOOK_ROOT / "notebooks" / f"{notebook}.ipynb"
    command = [sys.executable, "-m", "papermill", path, "out.ipynb", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_misspelt_name_and_a_bad_value_stop_the_notebook_before_any_work(tmp_path):
    done = papermill(tmp_path, "mermaide_table_5", horizn=50, epsilons=1.5, output_dir="out")
    assert done.returncode == 1
    assert "horizn is not a parameter. Did you mean horizon?" in done.stderr
    assert "epsilons must be a list" in done.stderr
    assert not (tmp_path / "out").exists()


def test_table_7_really_trains_from_parameters_typed_as_text(tmp_path):
    small = {"updates": 3, "n_agents": 4, "horizon": 20, "n_jobs": 1}
    typed = {"retrain": "true", "seeds": "[5]", "noise": "1e-3", "results_dir": "my runs"}
    done = papermill(tmp_path, "mermaide_table_7", output_dir="out", **small, **typed)
    assert done.returncode == 0, done.stderr
    assert "3 runs trained just now" in (tmp_path / "out.ipynb").read_text()
    assert len(list(tmp_path.glob("my runs/mermaide_training/*.weights.npz"))) == 3
    cells = pd.read_csv(tmp_path / "out/mermaide_table_7.csv")
    assert cells["value"].notna().all()
    assert cells[["published", "verdict"]].isna().all(axis=None)


def test_limits_that_the_run_has_are_met_before_any_work(tmp_path):
    done = papermill(tmp_path, "mermaide_table_7", horizon=6666, n_agents=200000, updates="3.5")
    for name in ("horizon", "n_agents", "updates"):
        assert f"{name} must be a whole number" in done.stderr
