"""Settings that give another result get another record, and equal ones the same."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from released_runs import FORMAT_1_RUNS, TRACKER_RUN

from teachlib.agents import UCB
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame
from teachlib.runs import RunError, Runner, provenance_and_replay
from teachlib.runs.leaderboard import training_runs
from teachlib.runs.mermaide import principal_of
from teachlib.runs.paper import GREEDY_AGENTS, UCB_AGENTS
from teachlib.runs.scoring import Exam, ScoreRun, exam_scores
from teachlib.store.identity import describe

SMALL = FORMAT_1_RUNS[0]


def test_equal_settings_are_described_alike_and_play_leaves_no_trace():
    played = UCB(np.float32(1))
    played.reset(3, Dice.seeded(0, 2))
    assert describe(played) == describe(UCB(1)) == {"class": "UCB", "beta": 1}


def test_the_order_of_the_tests_counts(tmp_path):
    usual, swapped = (
        exam_scores(*Runner(tmp_path).obtain([ScoreRun("Reactive", Exam(tests, n_agents=5))]))
        for tests in (UCB_AGENTS | GREEDY_AGENTS, GREEDY_AGENTS | UCB_AGENTS)
    )
    np.testing.assert_equal(swapped, np.roll(usual, 5, axis=0))


@pytest.mark.parametrize("seed", [1.0, np.float64(1), np.int32(1)], ids=repr)
def test_a_seed_from_a_data_frame_is_that_seed(seed):
    assert replace(SMALL, seed=seed).key == SMALL.key
    np.testing.assert_equal(replace(SMALL, seed=seed).compute().arrays, SMALL.compute().arrays)


@pytest.mark.parametrize("change", [{"n_arms": 20}, {"target": 0}, {"levels": (0, 1, 2)}], ids=str)
def test_weights_are_refused_in_another_game(tmp_path, change):
    (record,) = Runner(tmp_path).obtain([training_runs()["MF-RL (beta=0.17)"]])
    principal, game = principal_of(record), IncentiveGame(**change)
    with pytest.raises(ValueError, match=f"belong to another game.*{next(iter(change))}"):
        game.play(UCB(0.17), principal, game.population(2))
    with pytest.raises(ValueError, match="belong to another game"):
        ScoreRun(principal, Exam(game=game))


@pytest.mark.parametrize("run", [*FORMAT_1_RUNS[1:], TRACKER_RUN], ids=lambda run: run.kind)
def test_a_callers_pytorch_state_changes_nothing(tmp_path, run):
    run = run.prerequisite or run
    expected = run.compute().arrays
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.device("meta"), np.errstate(all="raise"):
            records = Runner(tmp_path).obtain([run])
            assert "does not give" not in provenance_and_replay(records)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_equal(records[0].arrays, expected)


@pytest.mark.parametrize(
    "change",
    [{"shots": 3}, {"test_rate": 0.1}, {"n_agents": 9}, {"tests": {"other": UCB(1)}}],
    ids=str,
)
def test_a_new_test_uses_the_stored_weights(tmp_path, change):
    (first,) = Runner(tmp_path).obtain([SMALL])
    training = Runner(tmp_path).store.load(SMALL.prerequisite).path
    written = training.stat().st_mtime_ns
    (second,) = Runner(tmp_path).obtain([run := replace(SMALL, **change)])
    assert (first.source, second.source) == ("trained", "tested")
    assert training.stat().st_mtime_ns == written
    np.testing.assert_equal(second.arrays, run.compute().arrays)
    np.testing.assert_equal(second.weights(), first.weights())


def test_a_test_shares_its_trainings_weights_and_says_when_they_are_gone(tmp_path):
    (record,) = Runner(tmp_path).obtain([SMALL])
    assert list(tmp_path.glob("*/*.weights.npz")) == [record.weights_file]
    played = SMALL.game.play(SMALL.tests["ucb"], principal_of(record), SMALL.population())
    np.testing.assert_equal(played.score, record["scores/ucb"][0])
    record.weights_file.unlink()
    with pytest.raises(RunError, match="No weights are stored"):
        principal_of(record)
    assert Runner(tmp_path).obtain([SMALL], with_weights=True)[0].source == "trained"
