import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from teachlib import IncentiveGame, report
from teachlib.report import Claim, compare, compare_by_spread, estimate, paired
from teachlib.report.plots import digest

UCB_ROW = {"beta=0.17": 33, "beta=0.27": 47, "beta=0.42": 70, "beta=0.5": 80, "beta=0.67": 99}


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_one_sample_gets_students_interval():
    scores = normal(8)
    ours = estimate(scores)
    assert (ours.low, ours.high) == pytest.approx(
        stats.ttest_1samp(scores, 0).confidence_interval()
    )


def test_intervals_cover_the_truth_when_seeds_and_agents_both_vary():
    rng = np.random.default_rng(1)
    draws = [rng.normal(size=(3, 1)) + 5 * rng.normal(size=100) for _ in range(1000)]
    covered = np.mean([e.low < 0 < e.high for e in map(estimate, draws)])
    over_agents_alone = np.mean([e.low < 0 < e.high for e in (estimate(d.mean(0)) for d in draws)])
    assert over_agents_alone < 0.85
    assert 0.92 < covered < 0.98


def test_pairing_removes_what_the_agents_share():
    agents = 50 * normal(200)
    assert f"{paired(agents + 1, agents)}" == "1.0 (1.0 to 1.0)"


def test_claims_can_hold_fail_or_stay_open():
    noise = normal(100) - normal(100).mean()
    verdicts = [Claim.greater("", noise + gap).verdict for gap in (1, -1, 0.05)]
    assert verdicts == ["holds", "fails", "undecided"]
    verdicts = [Claim.within("", estimate(noise + gap), 1).verdict for gap in (0, -2, 1)]
    assert verdicts == ["holds", "fails", "undecided"]
    verdicts = [Claim.always("", cases).verdict for cases in ([1, 1], [0, 0], [1, 0], [])]
    assert verdicts == ["holds", "fails", "in part", "undecided"]


def test_many_cases_are_undecided_until_one_clearly_fails():
    holds, unsure, fails = (Claim("", "", verdict) for verdict in ("holds", "undecided", "fails"))
    cases = [[holds, holds], [holds, unsure], [holds, unsure, fails], [unsure, fails]]
    verdicts = [Claim.always("", each).verdict for each in cases]
    assert verdicts == ["holds", "undecided", "in part", "fails"]


def test_evidence_is_the_quantity_whatever_it_must_exceed():
    claim = Claim.greater("", [-2] * 20, above=-5)
    assert (claim.value, claim.verdict) == (-2, "holds")


def test_a_range_stops_at_the_possible_scores():
    row = compare("mermaide_table_5", "UCB", {"beta=0.17": [0, 0, 0, 200]}, possible=(0, 200))
    assert row.low[0] == 0


def test_the_range_is_that_of_ten_agents_widened_by_rounding():
    row = compare("mermaide_table_5", "UCB", {"beta=0.17": 40 + 20 * normal(50_000)}).iloc[0]
    reach = 1.96 * 20 / np.sqrt(10) + 0.5
    assert (row.low, row.high) == pytest.approx((40 - reach, 40 + reach), abs=0.5)
    assert (row.published, row.verdict) == (33, "matches")


def test_more_seeds_narrow_the_range():
    scores = {"x": np.repeat(10 * normal(6, 1), 20, axis=1)}
    three, six = (report.simulate_protocol(scores, n_seeds=n).std() for n in (3, 6))
    assert three / six == pytest.approx(np.sqrt(2), rel=0.05)


@pytest.mark.parametrize(
    ("ours", "verdict"), [(33.4, "matches"), (32.6, "matches"), (33.6, "above"), (32.4, "below")]
)
def test_a_verdict_says_where_ours_lies(ours, verdict):
    assert compare("mermaide_table_5", "UCB", {"beta=0.17": [ours] * 2}).verdict[0] == verdict


def test_misprints_and_other_experiments_are_not_judged():
    scores = {"epsilon=0.1": [133, 133], "epsilon=0.5": [30, 30], "epsilon=0.9": [0, 0]}
    where = {"artifact": "mermaide_table_7", "row": "Set 2", "block": "train epsilon=0.1"}
    row = compare(scores=scores, **where)
    assert row.verdict.tolist() == ["matches", "misprint", ""]
    assert row.joint_p.isna().all()  # One cell makes no row.
    other = compare(scores=scores, as_published=False, **where)
    assert other.published.isna().all()
    assert set(other.verdict) == {""}


def test_a_row_can_fail_though_every_cell_matches():
    shared = 30 * normal(5_000)
    for offsets, passes in (([5, 5, 5, 5, 5], True), ([5, -5, 5, -5, 5], False)):
        scores = {
            c: UCB_ROW[c] + offset + shared for c, offset in zip(UCB_ROW, offsets, strict=True)
        }
        row = compare("mermaide_table_5", "UCB", scores)
        assert set(row.verdict) == {"matches"}
        assert (row.joint_p[0] > 0.05) == passes


def test_an_unknown_protocol_widens_by_the_printed_spread():
    scores = {"Baseline1": [-18.0] * 20, "Baseline2": [-14.2] * 20, "RL2RL": [3.0] * 20}
    row = compare_by_spread("rl2rl_table_1", "High Cost & Not Aligned", scores)
    assert row.low.tolist() == pytest.approx([-21.55, -15.75, 3])
    assert row.verdict.tolist() == ["matches", "below", ""]
    assert row.joint_p[0] == pytest.approx(stats.chi2.sf((3.2 / 3.5) ** 2 + 4, 2), rel=0.01)


def test_the_scorecard_counts_a_reprinted_cell_once(tmp_path):
    scores = {"beta=0.17": [172, 174], "beta=0.27": [1, 2], "beta=9": [1, 2]}
    blocks = ["train beta=0.17", "train beta=0.67"]
    table = [compare("mermaide_table_6", "RB", scores, block=block) for block in blocks]
    exact = [report.cells("figures", "S2", {"x": [191]}, block=block) for block in "ab"]
    pd.concat(table + exact)[report.COLUMNS].to_csv(tmp_path / "cells.csv", index=False)
    counted = report.distinct(report.read_cells(tmp_path / "cells.csv"))
    assert counted["artifact"].tolist() == 3 * ["mermaide_table_6"] + 2 * ["figures"]
    assert counted["verdict"].tolist() == ["matches", "below", "", "", ""]


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes, y: axes.plot(y),
        lambda axes, y: axes.bar([0, 1], y),
        lambda axes, y: axes.scatter([0, 1], y),
        lambda axes, y: axes.fill_between([0, 1], y),
        lambda axes, y: axes.stairs(y),
        lambda axes, y: axes.pcolormesh([y]),
        lambda axes, y: report.time_heatmap(axes, [y], ["row"], "title"),
    ],
)
def test_a_digest_sees_changed_data_but_not_rounding_error(draw):
    def digest_of(first):
        figure = Figure()
        draw(figure.subplots(), [first, 0.25])
        return digest(figure)

    assert digest_of(0.3) == digest_of(0.1 + 0.2) != digest_of(0.301)


def test_panels_are_stacked_unless_rows_are_given():
    stacked, _ = report.panels("abc")
    abreast, _ = report.panels("abc", rows=1)
    assert [f.axes[0].get_gridspec().get_geometry() for f in (stacked, abreast)] == [(3, 1), (1, 3)]
    assert stacked.get_figwidth() == report.WIDTH < abreast.get_figwidth()


def test_reporting_does_not_load_torch():
    code = "import sys, teachlib.notebook; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_our_own_sampling_error_widens_the_range():
    spread = 20 * (normal(12) - normal(12).mean())
    few, many = (compare("", "", {"x": np.tile(spread, n)}).iloc[0] for n in (1, 1000))
    assert few.high / many.high == pytest.approx(np.sqrt(1 + 10 / 11), rel=0.08)


def test_ours_is_not_above_a_number_whose_printed_error_reaches_it():
    where = {"artifact": "mermaide_table_6", "row": "SB-RL", "block": "train epsilon=0.5"}
    cell = compare(scores={"epsilon=0.1": 102 + normal(3, 200)}, **where).iloc[0]
    assert (cell.published, cell.published_stderr, cell.verdict) == (49, 46, "matches")


def test_a_verdict_needs_the_papers_experiment_and_enough_evidence():
    assert report.standing(game=(IncentiveGame(), IncentiveGame()), sample=30, seeds=[1, 2, 3])
    doubted = report.standing(game=(IncentiveGame(50), IncentiveGame()), sample=5, seeds=[1])
    assert len((doubted & report.standing(updates=(1, 120))).doubts) == 4
    assert "horizon is 50, not 200" in str(doubted)
    assert compare("mermaide_table_5", "UCB", UCB_ROW, as_published=doubted).published.isna().all()


def test_one_seed_decides_nothing_even_against_many():
    clear = 10 + normal(3, 50)
    assert Claim.greater("", clear).verdict == "holds"
    assert Claim.greater("", clear[:1], normal(3, 50), worth=99).verdict == "undecided"
    assert Claim.within("", estimate(clear[:1]), 99).verdict == "undecided"


@pytest.mark.parametrize("shape", [(1,), (2,), (19,), (3, 1), (3, 2), (16, 19)], ids=str)
@pytest.mark.parametrize("spread", [0, 0.1])
def test_too_few_agents_decide_nothing_and_say_so(shape, spread):
    scores = 10 + spread * normal(*shape)
    mean = estimate(scores)
    claims = [Claim.greater("", scores), Claim.greater("", 0, scores, worth=3)]
    claims += [Claim.within("", mean, 99), Claim.within("", mean, 1)]
    assert {claim.verdict for claim in claims} == {"undecided"}
    assert mean.sign == 0
    assert mean.low != mean.high
    assert f"{mean}".endswith(("small sample)", "(too few samples for an interval)"))
    assert Claim.greater("", np.resize(scores, (3, 20))).verdict == "holds"


@pytest.mark.parametrize("other", [(3, 50), (5, 40), (40,)], ids=str)
def test_scores_that_cannot_be_paired_are_refused_with_the_remedy(other):
    with pytest.raises(ValueError, match=r"shapes \(5, 50\) and .*same seeds on the same agents"):
        paired(normal(5, 50), normal(*other))


def test_no_gain_needs_an_interval_that_excludes_one():
    noise = normal(100) - normal(100).mean()
    verdicts = [Claim.greater("", scale * noise, worth=3).verdict for scale in (1, 50)]
    assert verdicts == ["no gain above 3 points", "undecided"]


def test_combined_is_not_counted_again():
    scores, where = {"beta=0.17": [150, 152]}, {"block": "train beta=0.17"}
    rows = [compare("mermaide_table_7", row, scores, **where) for row in ("Set 1", "Combined")]
    assert report.distinct(pd.concat(rows)).row.tolist() == ["Set 1"]


def test_a_share_has_wilsons_interval():
    cell = report.share("", "", "", [True] * 10).iloc[0]
    assert (cell.low, cell.high) == pytest.approx((10 / (10 + 1.96**2), 1), abs=1e-4)
