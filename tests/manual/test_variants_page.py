"""The page on variants, executed as one script with less training."""

import re
from dataclasses import replace

import numpy as np
import pytest

from teachlib import UCB, IncentiveGame, MermaideRun, Recipe, Variant, paired
from teachlib.paths import BOOK_ROOT
from teachlib.runs import SHIPPED
from teachlib.runs.mermaide import scores

PAGE = (BOOK_ROOT / "book/manual/variants.md").read_text(encoding="utf-8")
RUNS = "    records = Runner().obtain(runs)\n"
CHEAPER = """
    if method != "MERMAIDE":
        recipe = replace(stock.recipe, updates=1, size=4, layers=1)
        runs = [replace(run, recipe=recipe, shots=0) for run in runs]
    records = Runner(n_jobs=1).obtain(runs)
    sources[str(method)] = {record.source for record in records}
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    assert PAGE.count(RUNS) == 1
    names = {"__name__": "__main__", "sources": {}}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("script"))
        for block in re.findall("```python\n(.*?)```", PAGE.replace(RUNS, CHEAPER), re.DOTALL):
            exec(block, names)
    return names


def test_it_ends_in_a_paired_interval_against_the_shipped_mermaide(script):
    stock, gain = script["stock"], script["gain"]
    assert script["sources"].pop("MERMAIDE") == {"shipped"}
    assert list(script["sources"].values()) == [{"trained"}]
    records = [SHIPPED.load(replace(stock, seed=seed)) for seed in (11, 26, 90)]
    shipped = np.mean([scores(records, test) for test in stock.tests], axis=0)
    assert type(gain) is type(paired(shipped, shipped))
    assert gain.low < gain.value < gain.high < 0  # One update is no match for 240.


@pytest.mark.parametrize("name", ["Chances", "WithLSTM", "ShortSighted"])
def test_each_variant_trains_and_is_tested_as_another_method_than_mermaide(script, name):
    recipe = Recipe(3, size=8, inner_rate=0.1)
    run = MermaideRun("MERMAIDE", UCB(0.17), 1, recipe, IncentiveGame(horizon=20), 3, n_agents=8)
    run = replace(run, tests={"own": run.agent})
    stock, own = (replace(run, method=m).compute().arrays for m in ("MERMAIDE", script[name]()))
    assert own.keys() == stock.keys()
    assert (own["scores/own"] != stock["scores/own"]).any()
    assert (own["scores/own"][0] != own["scores/own"][1]).any()


def test_its_last_table_lists_all_that_a_variant_has():
    table = PAGE.split("## All that you can change")[1].split("##")[0]
    derived = {"oracle", "has_world_model"}
    public = {name for name in vars(Variant) if not name.startswith("_")} - derived
    assert set(re.findall(r"^\| `(\w+)", table, re.MULTILINE)) == public
