import random

import numpy as np
import pytest

from teachlib import UCB, IncentiveGame, OneAtATime, Reactive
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
