"""Away from the paper's experiment, or on too little evidence, no chapter judges the paper."""

import pytest

from teachlib.runs import SHIPPED
from teachlib.runs.mermaide import scores
from teachlib.runs.paper import TEST_AGENTS
from teachlib.runs.study import method_run, tuned


def papers_verdicts(claims):
    return set(claims.query("whose == 'paper'").verdict)


def test_another_target_tests_no_statement_of_the_paper(run_chapter, tmp_path):
    _, claims, text = run_chapter("mermaide_figures_4_6", tmp_path, target=0)
    assert papers_verdicts(claims) == {"not judged"}
    assert "target is 0, not 6" in text
    # This target's gaps fall from one figure to the next, where the paper's rise.
    easier = claims[claims.claim.str.startswith("The better the target")]
    assert list(easier.value) == [1]


def test_own_rewards_are_described_as_they_are(run_chapter, tmp_path):
    own = {"base_rewards": [0.1, 0.9, 0.5, 0.3], "target": 2, "betas": [0.3], "horizon": 30}
    _, claims, text = run_chapter("mermaide_figures_4_6", tmp_path, **own)
    assert set(claims.whose) == {"ours"}
    assert "among 4 arms, when the target's mean reward is 0.40 below" in text


@pytest.mark.parametrize(
    "settings",
    [{"n_agents": 5}, {"n_agents": 50, "betas": [0.1, 0.2], "epsilons": [0.1500001, 0.15]}],
)
def test_table_5_judges_nothing(settings, run_chapter, tmp_path):
    cells, claims, text = run_chapter("mermaide_table_5", tmp_path, **settings)
    assert set(cells.verdict) == {""}
    assert cells.column.is_unique
    assert papers_verdicts(claims) == {"not judged"}
    assert "Range" not in text
    assert text.count("findings are left out") == 2  # Once, as Markdown and as plain text.


def test_an_untrained_rl2rl_matches_nothing(run_chapter, tmp_path):
    small = {"updates": 1, "n_environments": 2, "n_agents": 2, "n_jobs": 1}
    cells, claims, _ = run_chapter("rl2rl_table_1", tmp_path, opening="unscored", **small)
    assert cells.published.isna().all()
    assert papers_verdicts(claims) == {"not judged"}
    # Each lead's average is the mean of the nine scenarios above it.
    leads = cells[cells.block == "RL2RL's lead"].pivot(index="row", columns="column").value
    assert list(leads.loc["Average"]) == pytest.approx(list(leads.drop("Average").mean()), abs=1e-5)


def test_rl2rl_figure_2_runs_with_no_noise_to_try(run_chapter, tmp_path):
    small = {"updates": 1, "n_environments": 2, "n_agents": 2, "horizon": 10, "n_jobs": 1}
    cells, claims, _ = run_chapter("rl2rl_figure_2", tmp_path, system_noises=[0], **small)
    assert set(cells[cells.block == "noise"].row) == {"noise=0"}
    assert papers_verdicts(claims) == {"not judged"}


def test_rl2rl_figure_3_keeps_a_wide_share_possible(run_chapter, tmp_path):
    cells, _, text = run_chapter("rl2rl_figure_3", tmp_path, seeds=[11, 26])
    assert cells[cells.column == "share at system goal"].high.max() == 1
    assert "findings are left out" in text


def test_rl2rl_worlds_decides_nothing_from_one_brief_training(run_chapter, tmp_path):
    small = {"updates": 1, "n_agents": 2, "horizon": 5, "cliff_horizon": 5, "n_jobs": 1}
    cells, claims, text = run_chapter("rl2rl_worlds", tmp_path, seeds=[11], **small)
    assert set(cells.row) == {"Cliff", "Lake", "Slippery lake", "Radio"}
    assert set(claims.verdict) == {"undecided"}
    assert "findings are left out" in text


@pytest.mark.parametrize("name", ["mermaide_baselines", "mermaide_stackelberg"])
def test_one_seed_decides_nothing(name, run_chapter, tmp_path):
    _, claims, text = run_chapter(name, tmp_path, seeds=[11])
    assert set(claims.verdict) <= {"undecided", "not judged"}
    assert "nan to nan" not in text


def test_the_leaderboard_lists_who_cannot_play_another_game(run_chapter, tmp_path):
    game = {"n_arms": 4, "noise": "Coin", "budget": "10", "horizon": 30}
    cells, _, text = run_chapter("leaderboard", tmp_path, n_agents=5, n_jobs=1, seeds=11, **game)
    assert "trained with n_arms=10, and this one has n_arms=4" in text
    assert text.count("bound for this game") == 2  # Once, as Markdown and as plain text.
    assert "upper bound" not in text.lower()
    assert "another game" in text
    scored = cells.query("block == 'over seeds'")
    assert {"Tracker", "RB (level 1)"} <= set(scored.row)
    assert set(scored.column) == {"K=0", "K=1"}


def test_the_leaderboard_shows_the_seeds_that_were_asked_for(run_chapter, tmp_path):
    cells, _, _ = run_chapter("leaderboard", tmp_path, seeds=[26, 90], n_jobs=1)
    records = [
        SHIPPED.load(method_run("WM-RL", "epsilon=0.1", s, tuned("WM-RL"))) for s in (26, 90)
    ]
    by_test = [scores(records, test, adapted=False).mean() for test in TEST_AGENTS]
    shown = cells[cells.row == "WM-RL (epsilon=0.1)"].set_index(["block", "column"]).value
    assert shown["over seeds", "K=0"] == pytest.approx(sum(by_test) / 10, abs=1e-3)
    assert [shown["no oracle", test] for test in TEST_AGENTS] == pytest.approx(by_test, abs=1e-3)
