import io
import re
from urllib.parse import unquote

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from teachlib.notebook import Chapter, ParameterError
from teachlib.report import COLUMNS, Claim, cells, compare, estimate


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(
        "teachlib.notebook.chapter.publish_display_data",
        lambda data, metadata=None: outputs.append(data | {"metadata": metadata}),
    )
    return outputs


def chapter_in(folder):
    return Chapter("demo", {"output_dir": folder}, "output_dir")


def download(output):
    return pd.read_csv(io.StringIO(unquote(re.search('utf-8,(.*?)"', output["text/html"])[1])))


def test_parameters_are_converted_in_place():
    namespace = {"betas": "[0.1,0.2]", "output_dir": None}
    Chapter("demo", namespace, "betas output_dir")
    assert namespace["betas"] == [0.1, 0.2]


def test_an_impossible_output_dir_stops_the_chapter_at_once():
    with pytest.raises(ParameterError, match="output_dir must be a folder"):
        chapter_in(f"{__file__}/inside")


@pytest.mark.parametrize("folder", [None, "new/out"])
def test_files_are_written_only_when_asked_for(folder, tmp_path, monkeypatch, shown):
    monkeypatch.chdir(tmp_path)
    chapter = chapter_in(folder)
    chapter.figure(plt.figure(figsize=(1, 1)), "blank", caption="Nothing.", alt="A blank.")
    chapter.save()
    written = sorted(path.name for path in tmp_path.rglob("*.*"))
    assert written == (["demo.csv", "demo_blank.pdf", "demo_blank.png"] if folder else [])
    assert shown[0]["metadata"]["image/png"]["alt"] == "A blank."
    assert shown[1]["text/plain"] == "Nothing."


def test_a_rerun_cell_replaces_its_results(tmp_path):
    chapter = chapter_in(tmp_path)
    for scores in ([1, 3], [5, 7]):
        chapter.record(cells("demo", "rule", {"score": scores}))
    chapter.save()
    saved = pd.read_csv(tmp_path / "demo.csv")
    assert list(saved) == COLUMNS
    assert saved[["value", "stderr"]].to_numpy().tolist() == [[6, 1]]


def test_a_papers_table_has_its_layout_and_each_seeds_score(shown, tmp_path):
    by_seed = np.array([[10.0], [12.0], [17.0]]) + np.tile([-1, 1], 20)
    rows = [
        compare("mermaide_table_7", row, {test: by_seed}, block=f"train {test}")
        for test in ("beta=0.17", "epsilon=0.1")
        for row in ("Set 1", "Set 2")
    ]
    chapter_in(tmp_path).comparison(rows, "table_7", title="Table 7", caption="Scores.")
    assert shown[0]["text/plain"].splitlines()[:4] == [
        "train β = 0.17 | β = 0.17",
        "Set 1 | ↓13.0 ± 2.1 154 ± 2",  # 10, 12 and 17 have a standard error of 2.08.
        "Set 2 | ↓13.0 ± 2.1 144 ± 3",
        "train ε = 0.1 | ε = 0.1",
    ]
    table, fold = shown[0]["text/html"].split("<details")
    assert "<b>Table 7.</b>" in table
    assert " to " in fold
    line = download(shown[0]).iloc[0]
    assert list(line.index[:4]) == ["block", "row", "beta=0.17 value", "epsilon=0.1 value"]
    assert line["beta=0.17 by_seed"] == "[10.0, 12.0, 17.0]"
    assert line["beta=0.17 seed_stderr"] == pytest.approx(2.08, abs=0.01)
    assert (line["beta=0.17 published"], line["beta=0.17 verdict"]) == (154, "below")
    assert len(download(shown[0])) == 4
    tex = (tmp_path / "demo_table_7.tex").read_text().splitlines()
    assert unquote(re.search('x-tex;charset=utf-8,(.*?)"', table)[1]).splitlines() == tex
    assert sum(line.endswith(r"\\") for line in tex) == 6
    assert sum(line.startswith(r"\midrule") for line in tex) == 2


def test_other_labels_change_the_layout_and_not_the_csv(shown):
    chapter = chapter_in(None)
    row = cells("demo", "UCB", {"a": [1, 3], "b": [5, 7]})
    chapter.comparison(row, "t", caption="", labels={"row": row.column, "column": row.row})
    assert shown[0]["text/plain"].splitlines() == ["| UCB", "a | 2.0 ± 1.0", "b | 6.0 ± 1.0"]
    assert chapter.cells.column.tolist() == ["a", "b"]


def test_two_rows_of_one_name_each_show_their_own_row_test(shown):
    luck = np.random.default_rng(0).normal(size=(2, 200))
    fits = {"beta=0.17": 33 + luck[0], "beta=0.27": 47 + luck[1]}
    misses = {"epsilon=0.1": 90 + luck[0], "epsilon=0.2": 90 + luck[1]}
    rows = [
        compare("mermaide_table_5", family, scores).assign(row="Ours")
        for family, scores in [("UCB", fits), ("epsilon-greedy", misses)]
    ]
    chapter_in(None).comparison(rows, "table", caption="")
    assert re.findall(r"(\w+) the row test", shown[0]["text/plain"]) == ["passes", "fails"]


@pytest.mark.parametrize("side", ["row", "column"])
@pytest.mark.parametrize("name", ["UCB", "Mine"])
def test_a_row_that_fails_is_marked_in_the_open_though_each_cell_matches(shown, side, name):
    # The paper prints 33 and 47 for both kinds of agent. Luck that is shared cannot cross them.
    luck = 30 * np.random.default_rng(0).normal(size=200)
    luck -= luck.mean()
    fits = {"epsilon=0.1": 33 + luck, "epsilon=0.2": 47 + luck}
    crossed = {"beta=0.17": 43 + luck, "beta=0.27": 37 + luck}
    rows = pd.concat(
        compare("mermaide_table_5", family, scores)
        for family, scores in [("UCB", crossed), ("epsilon-greedy", fits)]
    )
    assert set(rows.verdict) == {"matches"}
    rows = pd.concat([rows, cells("mermaide_table_5", "UCB", {"not in the paper": luck})])
    labels = {"row": rows.column, side: rows.row.replace("UCB", name)}
    chapter = chapter_in(None)
    chapter.comparison(rows, "table", caption="", labels=labels)
    in_the_open = shown[0]["text/html"].partition("<details")[0]
    assert re.findall("<th>([^<]*)‡</th>", in_the_open) == [name]
    assert f"<th>{name}</th>" not in in_the_open  # The untested cell stays with its row.
    assert "Fails the row test" in in_the_open
    assert rf"{name}$\ddagger$" in unquote(in_the_open)
    assert "‡" not in download(shown[0]).to_csv() + chapter.cells.to_csv()


def test_a_table_shown_again_leaves_none_of_its_old_rows(shown):
    chapter = chapter_in(None)
    for row in ("old", "new"):
        chapter.comparison(cells("demo", row, {"score": [1, 2]}), "table", caption="")
    assert chapter.cells.row.tolist() == ["new"]


def test_a_wide_table_goes_on_below(shown):
    names = ["mean", *(f"{name}={value}" for name in ("beta", "epsilon") for value in range(5))]
    chapter_in(None).table(pd.DataFrame([range(11)], columns=names), "wide", caption="")
    first, second = shown[0]["text/html"].split("heading")[1:]
    assert (first.count("<th>β"), second.count("<th>ε")) == (5, 5)


def test_outer_labels_head_the_blocks(shown):
    frame = pd.DataFrame({"n": {("b", "x"): 1, ("b", "y"): 2, ("a", "x"): 3}})
    chapter_in(None).table(frame, "blocks", caption="")
    assert shown[0]["text/plain"].splitlines() == ["b | n", "x | 1", "y | 2", "a | n", "x | 3"]


def test_long_tables_are_shown_whole(shown):
    chapter_in(None).table(pd.DataFrame({"n": range(1000, 1200)}), "long", caption="Many.")
    assert "<td>1100</td>" in shown[0]["text/html"]
    assert "1100" in shown[0]["text/plain"]
    assert download(shown[0])["n"].tolist() == list(range(1000, 1200))


def test_a_readers_text_stays_text(shown):
    name, chapter = "=1+1<b>mine", chapter_in(None)
    frame = pd.DataFrame({name: [name]}, pd.Index([name], name="who")).rename_axis(columns=name)
    chapter.table(frame, "one", caption=name)
    chapter.comparison(cells("demo", name, {name: [1, 2]}), "two", caption=name)
    chapter.claims([Claim(name, name, name)], caption=name)
    for output in shown:
        assert "<b>mine" not in output["text/html"]
        entries = download(output).to_numpy().ravel().tolist()
        assert f"'{name}" in entries
        assert name not in entries


def test_a_folded_table_of_estimates_downloads_as_numbers(shown):
    frame = pd.DataFrame({"gain": {"A": estimate([1, 3] * 50)}})
    chapter_in(None).table(frame, "gains", caption="", fold="All gains")
    assert re.match("<details.*All gains.*2.0 \\(1.8 to 2.2\\)", shown[0]["text/html"])
    numbers = download(shown[0]).loc[0, ["gain", "gain low", "gain high"]]
    assert numbers.tolist() == pytest.approx([2, 1.8, 2.2], abs=0.01)


def test_a_misprint_is_marked_and_a_blank_has_only_ours(shown):
    scores = {"epsilon=0.9": [0] * 20, "epsilon=0.5": [30] * 20}
    row = compare("mermaide_table_7", "Set 2", scores, block="train epsilon=0.1")
    chapter_in(None).comparison(row, "table", caption="")
    assert "Set 2 | 0.0 ± 0.0 | 30.0 ± 0.0 †133 ± 4" in shown[0]["text/plain"]


def test_source_is_the_librarys_own(shown):
    chapter_in(None).source(estimate)
    assert "def estimate(scores" in shown[0]["text/markdown"]
