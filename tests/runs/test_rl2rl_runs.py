import numpy as np
import pytest

from teachlib.games.teaching import TeachingGame
from teachlib.runs import Runner
from teachlib.runs.rl2rl import TeachingRun
from teachlib.training.ppo import PPO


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
    assert run.rescore(record)["outcome"] == pytest.approx(record["outcome"])
    assert (run.compute().arrays["curve"] == record["curve"]).all()
    hits, adjusted = record["moves"][:, 1].sum(), record["moves"][..., ::2].sum()
    assert (hits - adjusted) / (3 * run.test_agents) == pytest.approx(record["outcome"].mean())
