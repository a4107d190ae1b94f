from dataclasses import replace

import numpy as np
import pytest

from teachlib import UCB, EpsilonGreedy, Exam, IncentiveGame, MermaideRun, Reactive, Recipe, Runner
from teachlib.limits import SettingError
from teachlib.runs import RunError, Store
from teachlib.runs.generalist import GeneralistRun
from teachlib.runs.leaderboard import leaderboard, over_seeds
from teachlib.runs.mermaide import principal_of
from teachlib.runs.suite import suite_exams, suite_scores
from teachlib.training.generalist import Schooling

GAME = IncentiveGame(n_arms=4, target=1, horizon=16)
TESTS = {"UCB": UCB(0.3), "greedy": EpsilonGreedy(0.2)}
EXAMS = [Exam(TESTS, GAME, 3, shots=1), Exam(TESTS, replace(GAME, noise="coin"), 5, 1, shots=1)]
RUN = GeneralistRun(schooling=Schooling(1, agents=2), game=GAME)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path, n_jobs=1, progress=False)


def sat(principal):
    return np.hstack([(a := exam.sit(principal))["hits"] - a["cost"] for exam in EXAMS])


def test_each_seed_sits_each_exam_and_only_a_rule_has_no_seeds(runner):
    (record,) = runner.obtain([replace(RUN, seed=2)])
    entrants = {"rule": Reactive(), "run": RUN, "network": RUN.principal(record)}
    scores = suite_scores(entrants, EXAMS, runner, seeds=[1, 2])
    shapes = {name: each.shape for name, each in scores.overall().items()}
    assert shapes == {"rule": (8,), "run": (2, 8), "network": (1, 8)}
    assert (scores["run"][:, 1] == sat(RUN.principal(record))).all()
    assert scores.table().loc["greedy", "rule"] == sat(Reactive())[1].mean()


def test_the_suites_games_differ_in_noise_and_in_their_agents():
    exams = suite_exams("validation")
    assert len({exam.game.noise for exam in exams}) == len({exam.seed for exam in exams}) == 3


def test_validation_exams_meet_other_agents_than_the_tests():
    validation, test = (
        {row.tobytes() for exam in suite_exams(split) for row in exam.population().base_rewards}
        for split in ("validation", "test")
    )
    assert len(validation) == len(test) == 240
    assert validation.isdisjoint(test)


def test_bad_input_is_refused_by_name(runner):
    with pytest.raises(TypeError, match="by name"):
        suite_scores([Reactive()], EXAMS, runner)
    for exams in ("validation", EXAMS[0], []):
        with pytest.raises(TypeError, match="exams must be a list"):
            suite_scores({"rule": Reactive()}, exams, runner)
    with pytest.raises(TypeError, match=r"such as Mine\(\)"):
        suite_scores({"rule": Reactive}, EXAMS, runner)
    with pytest.raises(SettingError, match="must be of the class Schooling"):
        GeneralistRun(11, GAME)
    with pytest.raises(SettingError, match="same learners"):
        suite_scores({"rule": Reactive()}, [EXAMS[0], Exam()], runner)
    with pytest.raises(SettingError, match="different numbers"):
        suite_scores({"run": RUN}, EXAMS, runner, seeds=[1, 1])


def test_a_boards_own_principal_still_adapts_when_it_is_given_shots_later(runner):
    recipe = Recipe(1, size=4, inner_rate=1.0)
    run = MermaideRun("MF-MAML", UCB(0.3), 1, recipe, GAME, 2, TESTS, 2)
    own = {"Mine": run.principal(*runner.obtain([run]))}
    board = leaderboard(own, runner, Exam(TESTS, GAME, 8))
    with_shot = suite_scores(own, [Exam(TESTS, GAME, 8, shots=1)], runner).overall()["Mine"]
    assert (with_shot != board["Mine"].scores.mean(axis=0)).any()
    assert (over_seeds(board, runner, shots=1)["Mine"] == with_shot).all()


def test_over_seeds_stores_where_the_board_did(runner, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    board = leaderboard(runner=runner, exam=Exam(TESTS, GAME, 8))
    over_seeds(board, shots=1)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_record_opened_by_its_file_says_how_to_play_it(runner):
    run = MermaideRun("MF-RL", UCB(0.3), 1, Recipe(1, size=4), GAME, 2, TESTS, 2)
    (record,) = runner.obtain([run])
    with pytest.raises(RunError, match=r"run.principal\(record\)"):
        principal_of(Store(record.path.parents[1]).open(record.path))
