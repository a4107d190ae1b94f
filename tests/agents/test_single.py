import random
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mabwiser.mab import MAB, LearningPolicy
from river import bandit, proba

from teachlib import UCB, IncentiveGame, OneAtATime, Reactive
from teachlib.dice import Dice
from teachlib.games.moves import started
from teachlib.paths import BOOK_ROOT
from teachlib.principals.rules import NoIntervention

GAME = IncentiveGame(horizon=30)


class PlainUCB:
    def __init__(self, n_arms):
        self.rewards = [[] for _ in range(n_arms)]

    def act(self):
        t = 1 + sum(map(len, self.rewards))
        bounds = [
            np.mean(r) + 0.3 * (np.log(t) / len(r)) ** 0.5 if r else np.inf for r in self.rewards
        ]
        return np.argmax(bounds)

    def learn(self, arm, reward):
        self.rewards[arm].append(reward)


class Gambler:
    """Spends more random numbers when it is paid, which must not shift its later luck."""

    def __init__(self, n_arms):
        self.n_arms = n_arms

    def pick(self):
        return (random.randrange(self.n_arms) + np.random.randint(3)) % self.n_arms  # noqa: NPY002

    def note(self, arm, reward):
        self.spent = [random.random() for _ in range(3 * (reward < 0))]


def test_an_ordinary_agent_plays_as_its_batched_twin():
    agents = GAME.population(5)
    ours, theirs = (GAME.play(a, Reactive(), agents) for a in (OneAtATime(PlainUCB), UCB(0.3)))
    np.testing.assert_array_equal(ours.arms, theirs.arms)


def test_global_generators_give_every_principal_the_same_luck_and_are_put_back():
    agent, agents, before = (
        OneAtATime(Gambler, "pick", "note"),
        GAME.population(6),
        random.getstate(),
    )
    paid, alone = (GAME.play(agent, rule, agents).arms for rule in (Reactive(), NoIntervention()))
    np.testing.assert_array_equal(paid, alone)
    np.testing.assert_array_equal(GAME.play(agent, Reactive(), agents[4:]).arms, paid[4:])
    assert len({*map(tuple, paid)}) == 6
    assert random.getstate() == before


def test_an_object_in_place_of_a_class_is_refused():
    with pytest.raises(TypeError, match="takes a class or a function"):
        OneAtATime(PlainUCB(10))


class OwnDice(Gambler):
    def __init__(self, epsilon=0.1, n_arms=3):
        self.epsilon, self.n_arms, self.rng = epsilon, n_arms, np.random.default_rng()

    def pick(self):
        assert self.epsilon == 0.1
        return self.rng.integers(self.n_arms)


def test_the_arms_go_by_name_and_an_agents_own_generator_is_seeded():
    agent = OneAtATime(OwnDice, "pick", "note")
    first, again = (GAME.play(agent, Reactive(), GAME.population(4)).arms for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert first.max() == 9


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (Gambler(10), "use teachlib.OneAtATime"),
        (OneAtATime(Gambler), "Gambler has no method act"),
        (OneAtATime(lambda epsilon=0.1: None), "the number of arms"),
    ],
)
def test_a_wrong_fit_names_its_cause(agent, cause):
    with pytest.raises(ValueError, match=cause):
        GAME.play(agent, Reactive(), GAME.population(2))


class Draws:
    """Pulls by its generator alone, which lies deep, and spends more of it when it is paid."""

    def __init__(self, generator, draw):
        self.policy = SimpleNamespace(parts=[{"draw": lambda: float(draw(generator))}])

    def act(self):
        return int(10 * self.policy.parts[0]["draw"]())

    def learn(self, arm, reward):
        if reward < 0:
            self.act()


def by_method(generator):
    return generator.random()


def by_torch(generator):
    return torch.rand(1, generator=generator)


SHARED = np.random.default_rng()
GENERATORS = {
    "seeded NumPy": (lambda: np.random.default_rng(0), by_method),
    "unseeded NumPy": (np.random.default_rng, by_method),
    "Philox": (lambda: np.random.Generator(np.random.Philox(0)), by_method),
    "RandomState": (lambda: np.random.RandomState(0), by_method),
    "seeded Python": (lambda: random.Random(0), by_method),
    "unseeded Python": (random.Random, by_method),
    "one for all agents": (lambda: SHARED, by_method),
    "PyTorch's global": (lambda: None, by_torch),
    "PyTorch's own": (torch.Generator, by_torch),
}


def assert_own_repeatable_luck(agent):
    agents = GAME.population_of(np.full((5, 10), 0.5))
    played = GAME.play(agent, Reactive(), agents).arms
    assert len({*map(tuple, played)}) == 5
    np.testing.assert_array_equal(GAME.play(agent, Reactive(), agents[3:]).arms, played[3:])


@pytest.mark.parametrize("kind", GENERATORS)
def test_any_generator_gives_each_agent_its_own_luck_under_every_principal(kind):
    new, draw = GENERATORS[kind]
    agent, before = OneAtATime(lambda n_arms: Draws(new(), draw)), torch.get_rng_state()
    assert_own_repeatable_luck(agent)
    paid, unpaid = (GAME.play(agent, p, GAME.population(4)) for p in (Reactive(), NoIntervention()))
    np.testing.assert_array_equal(paid.arms, unpaid.arms)
    assert len({*map(tuple, paid.arms)}) == 4
    assert torch.equal(torch.get_rng_state(), before)


def test_no_two_generators_of_an_agent_draw_alike():
    class Several(PlainUCB):
        def __init__(self, n_arms):
            self.held = [random.Random(0), random.Random(0), np.random.RandomState(0)]

        def act(self):
            assert len({each.random() for each in [*self.held, random, np.random]}) == 5
            return 0

    started(OneAtATime(Several), 3, Dice.seeded(0, 2)).act()


@pytest.mark.parametrize("draw", [random.random, np.random.rand, lambda: torch.rand(1).item()])
def test_a_setting_lasts_through_a_shot_and_the_luck_does_not(draw):
    class Drawn(Gambler):
        def __init__(self, n_arms):
            self.n_arms, self.epsilon = n_arms, draw()

    agent, agents = OneAtATime(Drawn, "pick", "note"), GAME.population(20)
    scored, shot = (started(agent, 10, each.dice) for each in (agents, agents.fork("shot")))
    settings = [life.agent.epsilon for life in scored.lives]
    assert settings == [life.agent.epsilon for life in shot.lives]
    assert len(set(settings)) == 20
    assert (scored.act() != shot.act()).any()


class FromAModule(Gambler):
    def pick(self):
        return SHARED.integers(self.n_arms)


class FromTheSystem(Gambler):
    def pick(self):
        return random.SystemRandom().randrange(self.n_arms)


class UnseededSetting(Gambler):
    def __init__(self, n_arms):
        self.n_arms = np.random.default_rng().integers(1, n_arms)


class LearnsTogether(Gambler):
    def __init__(self, n_arms):
        LearnsTogether.steps = 0

    def pick(self):
        return LearnsTogether.steps % 10

    def note(self, arm, reward):
        LearnsTogether.steps += 1


class SeedsLate(Gambler):
    generator = None

    def pick(self):
        self.generator = self.generator or np.random.default_rng(0)
        return self.generator.integers(self.n_arms)


@pytest.mark.parametrize("kind", [FromAModule, FromTheSystem, UnseededSetting, LearnsTogether])
def test_an_agent_that_does_not_repeat_is_refused_with_the_remedy(kind):
    with pytest.raises(ValueError, match=f"{kind.__name__} does not repeat.*__init__"):
        GAME.play(OneAtATime(kind, "pick", "note"), Reactive(), GAME.population(4))


def test_a_fixed_seed_that_comes_too_late_to_be_replaced_is_refused():
    with pytest.raises(ValueError, match="Every SeedsLate would have the same luck"):
        GAME.play(OneAtATime(SeedsLate, "pick", "note"), Reactive(), GAME.population(4))


def test_generators_that_come_from_the_agents_first_one_are_accepted():
    class Sampler:
        def __init__(self, n_arms):
            self.policy = bandit.ThompsonSampling(proba.Gaussian(), burn_in=2, seed=0)
            self.act = partial(self.policy.pull, range(n_arms))
            self.learn = self.policy.update

    assert_own_repeatable_luck(OneAtATime(Sampler))
    GAME.play(OneAtATime(Sampler), Reactive(), GAME.population(2).repeat(2))


@pytest.mark.parametrize(
    "make",
    [
        lambda k: PlainUCB(k),
        lambda k, epsilon=0.1, name="mine": PlainUCB(k),
        lambda window=5, n_arms=3: PlainUCB(n_arms),
    ],
)
def test_the_arms_go_to_the_only_argument_that_could_take_them(make):
    assert len(started(OneAtATime(make), 7, Dice.seeded(0, 1)).lives[0].agent.rewards) == 7


@pytest.mark.parametrize(
    "make",
    [lambda epsilon, k=10: None, lambda epsilon, k=None: None, lambda epsilon, n_arms=10: None],
)
def test_the_arms_are_never_taken_for_another_setting(make):
    with pytest.raises(ValueError, match="lambda n_arms"):
        started(OneAtATime(make), 7, Dice.seeded(0, 1))


MANUAL = (BOOK_ROOT / "book/manual/learners.md").read_text()


@pytest.mark.parametrize("library", ["river", "MABWiser"])
def test_the_manuals_example_runs_and_its_learner_repeats(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = re.search(f"## {library}\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    names = {"__name__": "__main__"}
    exec(example.replace("population(20)", "population(3)"), names)
    assert "board" not in names or not names["board"].failures
    assert_own_repeatable_luck(names["learner"])


@pytest.mark.parametrize(
    "policy",
    [LearningPolicy.UCB1(0.2), LearningPolicy.EpsilonGreedy(0.02), LearningPolicy.Softmax(0.05)],
    ids=lambda policy: type(policy).__name__[1:],
)
def test_the_manuals_mabwiser_learner_finds_the_best_arm_unpaid(policy):
    names = {"MAB": MAB}
    exec(re.search("class Wiser.*?\n\n\n", MANUAL, re.DOTALL)[0], names)
    learner = OneAtATime(lambda n_arms: names["Wiser"](n_arms, policy))
    agents = GAME.population_of([[0.5, 0.3, 0.2, 0.4, 0.1, 0.3, 0.2, 0.4, 0.9, 0.1]] * 3)
    arms = GAME.play(learner, NoIntervention(), agents).arms
    assert (arms[:, :10] == np.arange(10)).all()
    assert (arms[:, 10:] == 8).mean() > 0.85


def test_the_manuals_suite_example_scores_a_rule_and_the_shipped_generalist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = re.search("## The suite\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    names = {"__name__": "__main__"}
    exec(example, names)
    assert names["scores"]["Generalist"].shape == (8, 3, 240)
    assert names["scores"]["A rule"].shape == (8, 240)


def test_the_manuals_generalist_steers_in_another_game(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search("## The Generalist\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert float(capsys.readouterr().out) > 60  # Not paying gives about 15.
