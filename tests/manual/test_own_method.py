"""A reader's run on the leaderboard, and over seeds."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from torch import nn

from teachlib import UCB, Exam, IncentiveGame, MermaideRun, Recipe, Runner, leaderboard
from teachlib.principals.rules import S2, Rule
from teachlib.report import Claim
from teachlib.runs import Result, Run
from teachlib.runs.leaderboard import over_seeds

EXAM = Exam({"UCB": UCB(0.17)}, IncentiveGame(horizon=40), n_agents=40)
OURS = MermaideRun("MF-RL", UCB(0.17), 11, Recipe(2, size=4), EXAM.game, 2, EXAM.tests, 40)


@dataclass(frozen=True)
class Opening(Run):
    """Learns, so to speak, to pay for a number of steps that its seed decides."""

    seed: int
    kind = "opening"
    episodes = 7

    def compute(self, device="cpu"):
        return Result(weights={"steps": 10 + self.seed})

    def principal(self, record):
        return S2(steps=int(record.weights()["steps"]))


@dataclass(frozen=True)
class AsOurs(Run):
    seed: int
    kind = "as_ours"

    def compute(self, device="cpu"):
        return replace(OURS, seed=self.seed).prerequisite.compute()

    def principal(self, record):
        return OURS.principal(record)


class NeverPays(Rule):
    def __init__(self, held):
        self.held = held

    def act(self, view):
        return np.zeros(self.n_episodes)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("store"), n_jobs=1, progress=False)


def scores_of(principal):
    return EXAM.game.play(UCB(0.17), principal, EXAM.game.population(40)).score


def test_each_seed_of_a_readers_run_sits_the_exam(runner):
    board = leaderboard(None, runner, EXAM, {"Mine": Opening(5)})
    assert board.table().loc["Mine", ["Cost", "Episodes"]].tolist() == [15, 7]
    means = over_seeds(board, runner, seeds=(1, 2, 3))
    np.testing.assert_equal(means["Mine"], [scores_of(S2(steps=n)) for n in (11, 12, 13)])
    np.testing.assert_equal(means["S2"], scores_of(S2()))


def test_the_same_training_scores_the_same_as_a_readers_run_and_as_ours(runner):
    board = leaderboard(None, runner, EXAM, {"Mine": AsOurs(11), "Ours": OURS})
    means = over_seeds(board, runner, seeds=[11, 26])
    np.testing.assert_equal(board["Mine"].scores, board["Ours"].scores)
    np.testing.assert_equal(means["Mine"], means["Ours"])
    assert (means["Mine"][0] != means["Mine"][1]).any()


def test_a_readers_run_is_given_its_shots(runner):
    class Quits(S2):
        def after_shot(self, played):
            self.steps = 0

    run = type("Quitting", (Opening,), {"principal": lambda *_: Quits()})(1)
    means = over_seeds(leaderboard(None, runner, EXAM, {"Mine": run}), runner, [1, 2], shots=1)
    np.testing.assert_equal(means["Mine"], [means["No intervention"]] * 2)


def test_a_network_is_one_seed_and_decides_nothing_where_a_rule_does(runner):
    own = {"Network": NeverPays(nn.Linear(1, 1)), "Rule": NeverPays(0.5)}
    means = over_seeds(leaderboard(own, runner, EXAM, {}), runner)
    verdicts = [Claim.greater("", means["RB"], means[name]).verdict for name in own]
    assert verdicts == ["undecided", "holds"]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [({"compute": lambda *_: 1 / 0}, "ZeroDivisionError"), ({"principal": lambda *_: 3}, "not 3")],
)
def test_a_run_that_fails_is_listed_and_the_others_are_scored(runner, broken, reason):
    learners = {"Broken": type("Broken", (Opening,), broken)(1), "Fine": Opening(1)}
    board = leaderboard(None, runner, EXAM, learners)
    assert "Fine" in board
    assert reason in board.failures["Broken"]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"own": {"Mine": Opening(1)}, "learners": {}}, "A run goes in `learners`"),
        ({"learners": [Opening(1)]}, "by name"),
        ({"learners": {"Mine": S2()}}, "derives from Run"),
        ({"learners": {"RB": Opening(1)}}, "on the leaderboard already"),
        ({"learners": {"Mine": type("Mute", (Opening,), {"principal": None})(1)}}, "Mute needs"),
    ],
)
def test_a_wrong_entry_is_refused_by_name(runner, entries, words):
    with pytest.raises((TypeError, ValueError), match=words):
        leaderboard(runner=runner, exam=EXAM, **entries)


def test_outside_the_papers_game_no_trained_principal_enters_by_default(runner):
    board = leaderboard(runner=runner, exam=Exam(EXAM.tests, IncentiveGame(cost=3), 4))
    assert all(entry.is_rule for entry in board.values())
    assert not board.failures


def test_whoever_trained_in_another_game_is_marked(runner):
    elsewhere = replace(OURS, game=replace(EXAM.game, cost=3))
    own = {"Its network": elsewhere.principal(*runner.obtain([elsewhere]))}
    learners = {"Here": OURS, "Elsewhere": elsewhere, "Silent": Opening(1)}
    marks = leaderboard(own, runner, EXAM, learners).table()["Trained in"]
    assert marks[[*own, *learners, "S2"]].tolist() == [
        *("another game", "this game", "another game", "not stated", "")
    ]


@pytest.mark.parametrize("seeds", [3, [], [1, 1, 2]], ids=str)
def test_seeds_must_differ(runner, seeds):
    with pytest.raises(ValueError, match="different numbers"):
        over_seeds(leaderboard(None, runner, EXAM, {}), runner, seeds)
