from dataclasses import replace

import numpy as np
import pytest

from teachlib import Runner, TabularRun, TabularWorld
from teachlib.agents.q_learning import ExpectedSarsa
from teachlib.games.grid import GridWorld
from teachlib.limits import SettingError
from teachlib.runs.tabular import WORLD_PPO
from teachlib.store.replay import rescored_share
from teachlib.training.sac import SAC

SHORT = replace(WORLD_PPO, updates=12)
TINY = replace(WORLD_PPO, updates=2, agents_per_update=4)


def two_doors(scale=1, offset=0, **settings):
    """The agent prefers the first door, and the principal the second."""
    system_rewards = scale * np.array([[-5, 5]]) + offset
    settings = {"alpha": scale * 0.1, "horizon": 30, "terminal": True} | settings
    return TabularWorld(np.ones((1, 2, 1)), [[0.5, 0]], system_rewards, **settings)


@pytest.mark.parametrize("learner", [SHORT, SAC(20, discount=0.9)], ids=["PPO", "SAC"])
def test_it_learns_to_teach(learner):
    arrays = TabularRun(two_doors(), learner).compute().arrays
    assert arrays["untaught"].mean() < -50
    assert arrays["outcome"].mean() > 100  # An agent that explores can give 135 at most.
    assert arrays["curve"][-1] == pytest.approx(arrays["outcome"].mean(), abs=25)


@pytest.mark.parametrize("learner", [TINY, SAC(2)], ids=["PPO", "SAC"])
@pytest.mark.parametrize(("scale", "offset"), [(1e3, 0), (1e-3, 0), (1e60, 0), (1, -1e3)])
def test_the_scale_of_y_does_not_change_the_teaching(learner, scale, offset):
    usual = TabularRun(two_doors(), learner).compute()
    other = TabularRun(two_doors(scale, offset), learner).compute()
    np.testing.assert_equal(other.weights, usual.weights)
    for name, array in usual.arrays.items():
        assert other.arrays[name] == pytest.approx(scale * array + 30 * offset, abs=1e-4 * scale)


@pytest.mark.parametrize("alpha", [0, 1e-4])
def test_with_nothing_to_gain_it_learns_to_spend_nothing(alpha):
    arrays = TabularRun(two_doors(0, alpha=alpha), SHORT).compute().arrays
    assert -alpha <= arrays["outcome"].mean() <= 0  # Adjusting at random costs 20 alphas.


def test_a_run_is_reused_for_an_equal_world_and_for_no_other(tmp_path):
    runner = Runner(tmp_path, n_jobs=1, progress=False)
    (first,) = runner.obtain([TabularRun(two_doors(), TINY)])
    again = runner.obtain(TabularRun(world, TINY) for world in (two_doors(), replace(two_doors())))
    assert [record.source for record in (first, *again)] == ["trained", "stored", "stored"]
    changes = {"rewards": 1, "system_rewards": 1, "terminal": False, "agent": ExpectedSarsa()}
    for name, value in changes.items():
        assert not runner.store.load(TabularRun(replace(two_doors(), **{name: value}), TINY))


def test_a_stored_principal_plays_as_recorded(tmp_path):
    run = TabularRun(two_doors(), TINY)
    (record,) = Runner(tmp_path, n_jobs=1, progress=False).obtain([run])
    assert (run.world.play(run.principal(record), run.agents)[0] == record["outcome"]).all()
    assert (run.world.play(lambda _: 0, run.agents)[0] == record["untaught"]).all()
    assert rescored_share(record) == 1


@pytest.mark.parametrize(
    ("n_states", "horizon", "message"),
    [(5_000, 10, "states x actions must"), (1_000, 5_000, "states x actions x horizon")],
)
def test_a_world_too_large_to_train_is_refused_at_once(n_states, horizon, message):
    shape = n_states, 1, 1
    world = TabularWorld(np.ones(shape), 0, 0, arrivals=np.zeros(shape), horizon=horizon)
    with pytest.raises(SettingError, match=message):
        TabularRun(world)


def test_a_world_that_does_not_fit_is_named(tmp_path):
    with pytest.raises(SettingError, match="world must be of the class TabularWorld"):
        TabularRun(GridWorld())
    run = TabularRun(two_doors(), TINY)
    (record,) = Runner(tmp_path, n_jobs=1, progress=False).obtain([run])
    with pytest.raises(SettingError, match="other states or actions"):
        TabularWorld(np.ones((1, 3, 1)), 0, 0).play(run.principal(record), run.agents)
