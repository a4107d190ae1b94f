"""Unscored episodes before the scored one: what they give a principal, and what they must not."""

import numpy as np
import pytest

from teachlib.agents import UCB, EpsilonGreedy, Mixture
from teachlib.agents.controls import Choosy
from teachlib.games.incentive import IncentiveGame, IncentiveState, Population
from teachlib.principals.rules import Reactive, Rule, WalkAway
from teachlib.runs import SHIPPED, study
from teachlib.runs.mermaide import principal_of
from teachlib.runs.scoring import Exam, ScoreRun
from teachlib.runs.tracker import TrackerRun, tracker_of
from tests.controls import shot_control

GAME = IncentiveGame(horizon=40)
AGENTS = GAME.population(12)


def shots_seen(agent, agents, shots, game=GAME):
    seen = []

    class Spy(Reactive):
        def after_shot(self, played):
            seen.append(played)

    return seen, game.play(agent, Spy(), agents, shots)


@pytest.fixture(scope="module", params=["Tracker", "MERMAIDE"])
def learner(request):
    if request.param == "Tracker":
        return tracker_of(SHIPPED.load(TrackerRun()))
    run = study.method_run("MERMAIDE", "beta=0.17", 11, study.tuned("MERMAIDE"))
    principal = principal_of(SHIPPED.load(run))
    principal.rate = 0.02  # So that a shot shows.
    return principal


def test_a_principal_with_no_use_for_shots_plays_the_same_scored_episode():
    played = [GAME.play(EpsilonGreedy(0.5), Reactive(), AGENTS, shots) for shots in (0, 3)]
    np.testing.assert_equal(played[0].arms, played[1].arms)
    assert ScoreRun("RB", Exam(shots=2)).key == ScoreRun("RB").key


def test_each_shot_has_luck_of_its_own():
    seen, scored = shots_seen(EpsilonGreedy(1), GAME.population(100), 2)
    first, second = (played.arms for played in seen)
    for one, other in [(first, second), (first, scored.arms), (second, scored.arms)]:
        assert (one == other).mean() == pytest.approx(0.1, abs=0.02)


def test_the_agent_keeps_its_base_rewards_and_starts_afresh():
    (shot,), scored = shots_seen(UCB(0.3), AGENTS, 1, IncentiveGame(horizon=40, noise=0))
    np.testing.assert_equal(shot.arms, scored.arms)


def test_an_agent_of_a_mixture_keeps_its_setting():
    again = AGENTS.fork("one").fork("another").repeat(2)[::2]
    first, later = (IncentiveState(GAME, Mixture(), each).agent for each in (AGENTS, again))
    assert len(set(first.beta + first.epsilon)) == len(AGENTS)
    np.testing.assert_equal([first.beta, first.epsilon], [later.beta, later.epsilon])
    assert (first.dice.uniform() != later.dice.uniform()).all()


def test_lasting_dice_are_none_of_the_scored_episodes_luck():
    scored, shot = AGENTS.dice.fork("agent"), AGENTS.fork("shot").dice.fork("agent")
    np.testing.assert_equal(scored.lasting.uniform(3), shot.lasting.uniform(3))
    assert not np.isin(shot.lasting.uniform(3), scored.uniform(50)).any()


@pytest.mark.parametrize("settings", [{"tests": {}}, {"game": None}, {"seed": "x"}], ids=str)
def test_a_wrong_exam_is_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must"):
        Exam(**settings)


def test_a_shot_shows_no_more_than_any_episode():
    class Peeks(Rule):
        def act(self, view):
            return 1.0 * (view.next_arm > 0) if view.is_shot else np.zeros(self.n_episodes)

    with pytest.raises(AttributeError, match="oracle = True"):
        GAME.play(UCB(0.3), Peeks(), AGENTS, 1)
    (shot,), _ = shots_seen(UCB(0.3), AGENTS, 1)
    assert set(vars(shot)) == {"arms", "levels", "target", "price"}


@pytest.mark.parametrize("shots", [0, 2])
@pytest.mark.parametrize("held", [None, np], ids=["copyable", "with a module"])
def test_each_batch_and_setting_meets_a_principal_that_remembers_nothing(shots, held):
    class Counts(Rule):
        def __init__(self):
            self.steps, self.held = [], held

        def act(self, view):
            self.steps.append(view.t)
            return np.full(self.n_episodes, 1.0 * (self.steps.count(1) == 1 + shots))

    exam = Exam({"a": UCB(0.1), "b": UCB(0.2)}, IncentiveGame(horizon=4), n_agents=600, shots=shots)
    assert (exam.sit(Counts())["cost"] == 4).all()


def test_nothing_passes_between_agents(learner):
    game, others = IncentiveGame(), IncentiveGame().population(12, seed=5)
    kept = np.arange(12) < 6
    mixed = Population(
        np.where(kept[:, None], AGENTS.base_rewards, others.base_rewards), AGENTS.dice
    )
    first, second = (game.play(UCB(0.42), learner, agents, 1) for agents in (AGENTS, mixed))
    np.testing.assert_equal(first.levels[kept], second.levels[kept])
    assert (first.levels != game.play(UCB(0.42), learner, AGENTS).levels).any()


def test_play_with_shots_leaves_the_principal_as_it_was(learner):
    game = IncentiveGame()
    first, second = (game.play(UCB(0.42), learner, AGENTS, 1).levels for _ in range(2))
    np.testing.assert_equal(first, second)


def test_an_exams_shot_is_the_gradient_step_of_algorithm_2():
    run = shot_control("MF-MAML", 11)
    record = SHIPPED.load(run)
    played = run.game.play(Choosy(), principal_of(record), run.population(), 1)
    before, after = record["scores/own"].mean(axis=1)
    assert after > before + 3
    assert played.score.mean() == pytest.approx(after, abs=1)


@pytest.mark.parametrize("shots", [-1, 1.5, "1", 10_000])
def test_a_wrong_number_of_shots_is_refused(shots):
    with pytest.raises(ValueError, match="shots must be a whole number from 0"):
        Exam(shots=shots)


def test_walk_away_leaves_just_the_agents_with_whom_its_shot_lost():
    game = IncentiveGame(horizon=40)
    agents = game.population(60)
    shot = game.play(UCB(0.67), Reactive(), agents.fork("practice", 0)).score
    stays, leaves = (game.play(UCB(0.67), rule, agents, 1) for rule in (Reactive(), WalkAway()))
    assert 0 < (shot < 0).sum() < 60
    np.testing.assert_equal(leaves.cost, np.where(shot < 0, 0, stays.cost))
    assert ScoreRun(WalkAway(), Exam(shots=1)).exam.shots == 1
