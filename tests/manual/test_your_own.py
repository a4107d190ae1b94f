"""The page on your own method and data, executed as one script with less training."""

import re

import numpy as np
import pytest

from teachlib import paired
from teachlib.paths import BOOK_ROOT
from teachlib.report import Claim

PAGE = (BOOK_ROOT / "book/manual/your-own.md").read_text(encoding="utf-8")
CHEAPER = {
    "updates: int = 60": "updates: int = 2",
    "batch: int = 256": "batch: int = 16",
    "leaderboard(learners=learners)": "leaderboard(learners=learners, exam=Exam(n_agents=5))",
}


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """The script's names after each of its blocks."""
    folder, page = tmp_path_factory.mktemp("script"), PAGE
    for usual, cheaper in CHEAPER.items():
        assert page.count(usual) == 1
        page = page.replace(usual, cheaper)
    (folder / "rewards.csv").write_text(re.search("```text\n(.*?)```", page, re.DOTALL)[1])
    names, stages = {"__name__": "__main__", "folder": folder}, []
    exec("from teachlib import Exam", names)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for block in re.findall("```python\n(.*?)```", page, re.DOTALL):
            exec(block, names)
            stages.append(dict(names))
    return dict(zip(["payer", "run", "rivals", "csv", "one target", "few"], stages, strict=True))


def test_it_ends_in_a_paired_interval_against_the_shipped_mermaide(after):
    board, means, folder = (after["rivals"][name] for name in ("board", "means", "folder"))
    assert board["MERMAIDE"].trained.source == "shipped"
    assert not list(folder.glob("my_results/mermaide*"))
    assert means["Payer"].shape == means["MERMAIDE"].shape == (3, 5)
    gap = f"{paired(means['Payer'], means['MERMAIDE']):.1f}".replace("-", "$-$")
    assert "Payer beats MERMAIDE & " + gap.replace("%", r"\%") in (folder / "payer.tex").read_text()


def test_it_ranks_a_method_against_a_river_learner_on_a_csv_at_a_cost_of_2(after):
    board, means = after["csv"]["board"], after["csv"]["means"]
    assert not board.failures
    assert (board.exam.game.n_arms, board.table()["Cost"]["S2"]) == (3, 2 * 20)
    assert means["Payer"].shape == (3, 1)
    assert len(np.unique(means["Payer"])) > 1


def test_the_five_rows_decide_nothing(after):
    means = after["csv"]["means"]
    verdicts = {Claim.greater("", means["S1"], other).verdict for other in means.values()}
    assert verdicts == {"undecided"}


FILE = re.search("```text\n(.*?)```", PAGE, re.DOTALL)[1]
HEADER, ROWS = FILE.split("\n", 1)
SAVED_AS = {
    "semicolons": FILE.replace(",", ";"),
    "tabs": FILE.replace(",", "\t"),
    "Excel's UTF-8": "\ufeff" + FILE.replace("\n", "\r\n"),
    "trailing separators and empty rows": FILE.replace("\n", ",,\n") + ",,,,,,\n\n,,,,,,\n",
    "separators after the rows alone": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "capitals in the header": HEADER.upper() + "\n" + ROWS,
    "capitals in the rows": HEADER + "\n" + ROWS.upper(),
    "spaces": FILE.replace(",", ", "),
    "no customers": re.sub("(?m)^.*?,", "", FILE),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_recipe_reads_the_file_as_people_save_it(after, form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rewards.csv").write_bytes(SAVED_AS[form].encode())
    names = dict(after["csv"])
    exec(re.search(r"table = pd.*?cost=2\)", PAGE, re.DOTALL)[0], names)
    assert names["game"] == after["csv"]["game"]


def test_the_chosen_rivals_would_train_in_the_readers_game(after):
    game, ours = after["few"]["game"], after["few"]["ours"]
    assert f"All {len(ours)}" in PAGE
    assert ours.pop("Tracker").exam.game == ours.pop("Generalist").game == game
    assert all(run.prerequisite.game == game for run in ours.values())
