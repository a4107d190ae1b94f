"""Principals for MERMAIDE's game that learn nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.incentive import Episodes, IncentiveGame, Population, Principal, View
from teachlib.limits import require, require_one_of


class Rule:
    """A principal without memory. Derive from it and write `act`."""

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        self.target = game.target
        self.n_episodes = len(dice)


@dataclass
class NoIntervention(Rule):
    """Never pays."""

    def act(self, view: View) -> Floats:
        return np.zeros(self.n_episodes)


@dataclass
class S1(Rule):
    """Pays at step `phase`, and every `period` steps after it."""

    level: float = 1.0
    period: int = 10
    phase: int = 1

    def __post_init__(self) -> None:
        require("period", self.period, 1, whole=True)
        require("phase", self.phase, 1, self.period, whole=True)

    def act(self, view: View) -> Floats:
        return np.full(self.n_episodes, self.level * ((view.t - self.phase) % self.period == 0))


@dataclass
class S2(Rule):
    """Pays at each of the first `steps` steps."""

    level: float = 1.0
    steps: int = 20

    def act(self, view: View) -> Floats:
        return np.full(self.n_episodes, self.level * (view.t <= self.steps))


@dataclass
class Reactive(Rule):
    """Pays for the first `opening` steps, then whenever the last pull missed the target."""

    level: float = 1.0
    opening: int = 10

    def act(self, view: View) -> Floats:
        return self.level * ((view.t <= self.opening) | (view.last_arm != self.target))


@dataclass
class WalkAway(Reactive):
    """Reactive, except that it never again pays an agent with whom a shot scored below 0."""

    def __post_init__(self) -> None:
        self.has_left: Any = False

    def act(self, view: View) -> Floats:
        return np.where(self.has_left, 0.0, super().act(view))

    def after_shot(self, played: Episodes) -> None:
        self.has_left = self.has_left | (played.score < 0)


@dataclass
class RB(Rule):
    """Is told the coming pull, and pays whenever it would miss the target."""

    level: float = 1.0
    oracle = True

    def act(self, view: View) -> Floats:
        return np.where(view.next_arm != self.target, self.level, 0.0)


def play_best_rb(game: IncentiveGame, agent: Agent, population: Population) -> Episodes:
    """RB with hindsight, as we infer it: for each agent, the episode at the level that did best."""
    tries = [game.play(agent, RB(level), population) for level in game.levels[1:] or [0]]
    best = (np.argmax([episodes.score for episodes in tries], axis=0), np.arange(len(population)))
    arms = np.stack([episodes.arms for episodes in tries])[best]
    levels = np.stack([episodes.levels for episodes in tries])[best]
    return Episodes(arms, levels, game.target, game.cost)


def play_rule(
    name: str, game: IncentiveGame, agent: Agent, population: Population, shots: int = 0
) -> Episodes:
    """Play the rule named "No intervention", "S1", "S2", "Reactive" or "RB".

    By its name, RB has hindsight. Give any other principal to `game.play`.
    """
    require_one_of("A rule", name, RULES)
    if RULES[name] is RB:
        return play_best_rb(game, agent, population)
    return game.play(agent, RULES[name](), population, shots)


RULES: dict[str, type[Principal]] = {
    "No intervention": NoIntervention,
    "S1": S1,
    "S2": S2,
    "Reactive": Reactive,
    "RB": RB,
}
