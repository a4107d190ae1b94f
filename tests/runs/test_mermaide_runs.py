"""A run's test is `game.play` with the run's own principal, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

from teachlib import UCB, EpsilonGreedy, Exam, IncentiveGame, MermaideRun, Recipe, Runner
from teachlib.principals.rules import S2
from teachlib.runs.mermaide import ShotsRun, scores

GAME, RECIPE = IncentiveGame(horizon=20), Recipe(2, size=8, inner_rate=0.1)
TESTS = {"ucb": UCB(0.17), "greedy": EpsilonGreedy(0.5)}


@pytest.fixture(scope="module")
def obtain(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("store"), n_jobs=1, progress=False)

    def record_of(kind, method="MERMAIDE", **more):
        run = kind(method, UCB(0.17), 1, RECIPE, GAME, 3, **{"tests": TESTS, "n_agents": 30} | more)
        return runner.obtain([run])[0]

    return record_of


def played(record, test, shots):
    run = record.run
    return GAME.play(TESTS[test], run.principal(record), run.population(), shots).score


@pytest.mark.parametrize(
    ("kind", "shots", "rows"), [(MermaideRun, 2, [0, 2]), (ShotsRun, 6, [0, 1, 2, 5, 6])]
)
def test_play_with_shots_gives_the_records_scores_agent_by_agent(obtain, kind, shots, rows):
    record = obtain(kind, shots=shots)
    for test in TESTS:
        expected = [played(record, test, k) for k in rows]
        assert len(np.unique(expected, axis=0)) == len(rows)
        np.testing.assert_equal(record[f"scores/{test}"], expected)


def test_the_scores_of_a_ladder_are_those_after_all_its_shots(obtain):
    record = obtain(ShotsRun, shots=6)
    np.testing.assert_equal(scores([record], "ucb"), [played(record, "ucb", 6)])
    np.testing.assert_equal(scores([record], "ucb", adapted=False), [played(record, "ucb", 0)])


class PaysLonger(S2):
    """Pays for one more step after every episode that it has played, scored or not."""

    def reset(self, game, dice):
        super().reset(game, dice)
        self.steps += 1


@pytest.mark.parametrize(("kind", "rows"), [(MermaideRun, [0, 2]), (ShotsRun, [0, 1, 2])])
def test_a_subclass_is_tested_with_its_own_principal(obtain, kind, rows):
    class Own(kind):
        def principal(self, record):
            return PaysLonger(steps=len(record["curve"]))

    record, agents = obtain(Own, shots=2), GAME.population(30)
    for test, agent in TESTS.items():
        expected = [GAME.play(agent, S2(steps=3 + k), agents).score for k in rows]
        np.testing.assert_equal(record[f"scores/{test}"], expected)


@pytest.mark.parametrize(("kind", "shots"), [(MermaideRun, 0), (MermaideRun, 2), (ShotsRun, 2)])
def test_a_record_answers_for_an_exam_as_its_principal_would(obtain, kind, shots):
    record, exam = obtain(kind, shots=2), Exam(TESTS, GAME, n_agents=12, shots=shots)
    sat = exam.sit(record.run.principal(record))
    np.testing.assert_equal(record.run.scores_in(record, exam), sat["hits"] - sat["cost"])
    for change in [{"n_agents": 31}, {"seed": 1}, {"shots": 3}, {"tests": {"ucb": UCB(1)}}]:
        assert record.run.scores_in(record, replace(exam, **change)) is None


def test_a_subclass_with_agents_of_its_own_answers_for_no_exam(obtain):
    class Others(MermaideRun):
        def population(self):
            return self.game.population(self.n_agents, seed=5)

    record = obtain(Others)
    assert record.run.scores_in(record, Exam(TESTS, GAME, n_agents=12)) is None


@pytest.mark.parametrize("kind", [MermaideRun, ShotsRun])
def test_every_test_setting_is_replayed(obtain, kind):
    tests = {str(beta): UCB(beta) for beta in range(7)}
    record = obtain(kind, "MF-RL", tests=tests, shots=2, n_agents=12)
    again = record.run.rescore(record)
    assert {f"scores/{test}" for test in tests} <= set(again)
    assert record.agreement(again) == 1
