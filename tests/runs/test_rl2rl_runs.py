import numpy as np
import pytest

from teachlib.games.teaching import TeachingGame
from teachlib.principals.baselines import BASELINES
from teachlib.runs import SHIPPED, Runner
from teachlib.runs.regret import regret_run
from teachlib.runs.rl2rl import TeachingRun, joined
from teachlib.runs.rl2rl_grid import GridRun
from teachlib.studies.rl2rl import figure_2_runs, table_1_runs
from teachlib.training.ppo import PPO

TABLE_1, FIGURE_2 = table_1_runs(TeachingRun()), figure_2_runs(TeachingRun())


def shipped(runs, name):
    return joined(map(SHIPPED.load, runs), name)


def test_no_shipped_principal_beats_the_optimum():
    stored = SHIPPED.load(regret_run())
    assert (stored["values"] <= stored["best"][:, None]).all()


def test_shipped_principals_do_what_the_book_says():
    ours = [shipped(runs, "outcome").mean() for runs in TABLE_1.values()]
    assert np.mean(ours) >= 57
    assert min(ours) > 0
    game = TeachingGame()
    untaught = game.play(BASELINES["No adjustment"], game.environments(100), 20).at(1).mean()
    assert shipped(FIGURE_2["SAC"], "outcome").mean() > untaught + 10
    assert min(SHIPPED.load(GridRun(seed=seed))["share"].mean() for seed in (11, 26, 90)) > 0.9


@pytest.mark.parametrize(("horizon", "size"), [(10, 50), (100, 50), (1_000, 5), (10_000, 1)])
def test_groups_cover_every_environment_once_in_bounded_pieces(horizon, size):
    groups = TeachingRun(TeachingGame(horizon=horizon)).groups(123)
    assert [at for run in groups for at in range(run.first, run.first + run.count)] == [*range(123)]
    assert max(run.count for run in groups) == size


def test_a_run_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="count x horizon"):
        TeachingRun(count=1_000)


def test_a_run_is_scored_with_its_weights_as_stored_and_repeats_exactly(tmp_path):
    run = TeachingRun(TeachingGame(horizon=10), PPO(2), count=3)
    (record,) = Runner(tmp_path, n_jobs=1, progress=False).obtain([run])
    assert record.weights()["weights"].dtype == np.float16
    assert run.replay(record) == pytest.approx(record["outcome"])
    assert (run.compute().arrays["curve"] == record["curve"]).all()
    hits, adjusted = record["moves"][:, 1].sum(), record["moves"][..., ::2].sum()
    assert (hits - adjusted) / (3 * run.test_agents) == pytest.approx(record["outcome"].mean())
