"""Learners for tabular worlds. Each object plays a batch of independent agents."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.limits import Checked, Share


@dataclass
class QLearner(Checked):
    """Q-learning: epsilon-greedy on a table that starts at 0, with ties broken at random.

    `table` has the shape `(agents, states, actions)`.
    """

    rate: Share = 0.5
    discount: Share = 0.9
    epsilon: Share = 0.1

    def reset(self, n_states: int, n_actions: int, dice: Dice) -> None:
        self.table = np.zeros((len(dice), n_states, n_actions))
        self.dice = dice
        self.everyone = np.arange(len(dice))

    def act(self, states: Ints) -> Ints:
        values = self.table[self.everyone, states]
        explores = self.dice.uniform(1) < self.epsilon
        eligible = explores | (values == values.max(axis=1, keepdims=True))
        return (eligible * self.dice.uniform(values.shape[1])).argmax(axis=1)

    def learn(
        self,
        states: Ints,
        actions: Ints,
        rewards: Floats,
        arrivals: Ints,
        terminal: Array,
        cut_off: Array,
    ) -> None:
        """A `terminal` step has no future. An episode that is merely `cut_off` still has one."""
        future = ~terminal * self.worth(self.table[self.everyone, arrivals])
        entries = self.everyone, states, actions
        self.table[entries] += self.rate * (rewards + self.discount * future - self.table[entries])

    def worth(self, values: Floats) -> Floats:
        """What a state is worth to each agent, given the values of its actions."""
        return values.max(axis=1)


class ExpectedSarsa(QLearner):
    """SARSA with the next action averaged out. Unlike Q-learning, it allows for its exploring."""

    def worth(self, values: Floats) -> Floats:
        return (1 - self.epsilon) * values.max(axis=1) + self.epsilon * values.mean(axis=1)


@dataclass
class OneForEachLife:
    """Plays a batch with ordinary agents, each made by `make(n_states, n_actions, rng)`."""

    make: Callable[..., Any]

    def reset(self, n_states: int, n_actions: int, dice: Dice) -> None:
        generators = map(np.random.default_rng, dice.integers(2**52))
        self.agents = [self.make(n_states, n_actions, rng) for rng in generators]

    def act(self, states: Ints) -> list[int]:
        return [agent.act(state) for agent, state in zip(self.agents, states.tolist(), strict=True)]

    def learn(self, *columns: Array) -> None:
        for row, agent in enumerate(self.agents):
            agent.learn(*(column.item(row) for column in columns))
