"""The loop of RL2RL's Algorithm 1, for a batch of agents in a tabular world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from teachlib.agents.q_learning import OneForEachLife, QLearner
from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.games.moves import checked_arms, own_copy
from teachlib.limits import SettingError, require_kind

Rule = Callable[[Any], Any]
"""From the `Lives` in progress to each agent's adjustment, or to one for them all."""


@dataclass(frozen=True)
class Journeys:
    """Where each step began and led, and whether it ended an episode: `(agents, horizon)`."""

    game: Any
    states: Ints
    arrivals: Ints
    endings: Array

    def late(self) -> Self:
        """The last fifth of each life."""
        late = np.s_[:, self.arrivals.shape[1] * 4 // 5 :]
        return type(self)(self.game, self.states[late], self.arrivals[late], self.endings[late])


class Lives:
    """A batch of lives in progress. Each agent has made its move, and awaits its reward.

    A principal reads the step `t` (from 1), and for each agent its `state`, `action`, `arrival`,
    `reward`, `system_reward`, `terminal` and `episode_step`. It does not know how the agents
    learn, so `shadow` is a `QLearner()` of its own that learns from all that they were shown.
    `dice` is for a principal that acts at random.
    """

    def __init__(self, world: Any, agents: Dice) -> None:
        require_kind("agents", agents, Dice)
        self.world = world
        self.dice = agents.fork("principal")
        self._starts = agents.fork("starts")
        self._slips = agents.fork("slips")
        self._agent = own_copy(
            OneForEachLife(world.agent) if callable(world.agent) else world.agent
        )
        self.shadow = QLearner()
        n_states, n_actions, _ = world.chances.shape
        for learner in (self._agent, self.shadow):
            learner.reset(n_states, n_actions, agents.fork("agent"))
        blank = np.zeros((len(agents), world.horizon), np.int32)
        self.journeys: Any = Journeys(world, blank, blank.copy(), blank.astype(bool))
        self.t = 1
        self.state = self._starts.choice(world.start[None])
        self.episode_step: Ints = np.ones(len(agents), int)
        self._move()

    def _move(self) -> None:
        world = self.world
        move = self._agent.act(self.state)
        n_actions = world.chances.shape[1]
        self.action = checked_arms(self._agent, move, len(self.state), n_actions, "action")
        entries = self.state, self.action, self._results()
        self.arrival = world.arrivals[entries]
        self.reward = world.rewards[entries]
        self.system_reward = world.system_rewards[entries]
        self.terminal = world.terminal[entries] > 0
        # A rule that changed these in place would change its own outcome.
        for shown in (self.state, self.arrival, self.reward, self.system_reward, self.terminal):
            shown.flags.writeable = False

    def _results(self) -> Ints:
        """Which of its possible results each agent's action has."""
        return self._slips.choice(self.world.chances[self.state, self.action])

    def lead(self) -> Floats:
        """By how much the shadow values each agent's action above the best of the others.

        It is negative for an action that the shadow thinks worse than another.
        """
        values = self.shadow.table[self.shadow.everyone, self.state]
        chosen = values[self.shadow.everyone, self.action]
        values[self.shadow.everyone, self.action] = values.min(axis=1)
        return chosen - values.max(axis=1)

    def clocks(self) -> tuple[Floats, Floats]:
        """The shares of its episode and of its life that each agent has been through."""
        life = np.full(len(self.state), self.t / self.world.horizon)
        return self.episode_step / self.world.episode_steps, life

    def step(self, adjustments: Any) -> Floats:
        """Adjust the rewards, let the agents learn and move again, and return the outcomes."""
        world = self.world
        shown = self.reward + adjustments
        cut_off = self.episode_step == world.episode_steps
        for learner in (self.shadow, self._agent):
            learner.learn(self.state, self.action, shown, self.arrival, self.terminal, cut_off)
        outcomes: Floats = self.system_reward - world.alpha * np.abs(adjustments)

        ended = self.terminal | cut_off
        self.journeys.states[:, self.t - 1] = self.state
        self.journeys.arrivals[:, self.t - 1] = self.arrival
        self.journeys.endings[:, self.t - 1] = ended
        self.state = np.where(ended, self._starts.choice(world.start[None]), self.arrival)
        self.episode_step = np.where(ended, 1, self.episode_step + 1)
        self.t += 1
        if self.t <= world.horizon:
            self._move()
        return outcomes

    def play(self, rule: Rule) -> tuple[Floats, Any]:
        """Live to the end under `rule`, and return each agent's outcome and the journeys."""
        outcomes = np.zeros(len(self.state))
        for _ in range(self.world.horizon):
            outcomes += self.step(checked_numbers("an adjustment", rule(self), (), outcomes.shape))
        return outcomes, self.journeys


def checked_numbers(name: str, given: Any, *shapes: tuple[int, ...]) -> Floats:
    """A copy of `given` as finite numbers, in one of the `shapes` if any are named."""
    try:
        numbers = np.array(given, float)
    except (TypeError, ValueError):  # Words, or rows of unequal length.
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise SettingError(f"{name} must be a finite number or an array of them, not {given!r:.60}")
    if shapes and numbers.shape not in shapes:
        raise SettingError(f"{name} must have one of the shapes {shapes}, not {numbers.shape}")
    return numbers
