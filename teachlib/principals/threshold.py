"""Our rule for RL2RL's bandit game. It has RL2RL's three moves, and is not told the target."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.teaching import TeachingGame, TeachingView
from teachlib.limits import Checked, Range, Share
from teachlib.principals.tuning import best_settings

CHOICES = {
    "theta": (0.4, -0.2, 0.0, 0.2, 0.6, 0.8, 1.0, 1.4, 2.0),
    "rest": (0.1, 0.0, 0.05, 0.2, 0.3, 0.5, 0.75, 1.0),
}

_VALIDATION_STEPS = 200_000


@dataclass
class Threshold(Checked):
    """Takes 1 from a miss, and adds 1 to a hit while the target's mean looks low to the agent.

    A hit is a pull of an arm whose mean Y in this agent's life is over a half.

    Args:
        theta: It adds while the arm's mean shown reward, with the present one, is below this.
        rest: The share of the agent's life, at its end, in which it adjusts nothing.
        oracle: Whether it knows the target instead, which matters only if Y is noisy.
    """

    theta: Annotated[float, Range(-100, 100)] = 0.4
    rest: Share = 0.1
    oracle: bool = False

    def reset(self, game: TeachingGame, dice: Dice) -> None:
        self.last_step = round(game.horizon * (1 - self.rest))
        self.episodes = np.arange(len(dice))
        self.pulls, self.shown, self.earned = np.zeros((3, len(dice), game.n_arms))

    def act(self, view: TeachingView) -> Floats:
        pulled = self.episodes, view.arm
        self.shown[self.episodes, view.last_arm] += view.last_shown  # Which is 0 at the first step.
        self.pulls[pulled] += 1
        self.earned[pulled] += view.system_reward
        pulls = self.pulls[pulled]
        hit = view.arm == view.target if self.oracle else self.earned[pulled] / pulls > 0.5
        looks_low = (self.shown[pulled] + view.reward) / pulls < self.theta
        return np.where(hit, looks_low, -1.0) * (view.t <= self.last_step)


def tuned_threshold(game: TeachingGame, seed: int = 0, oracle: bool = False) -> Threshold:
    """The Threshold that does best on the game's validation bandits, one agent in each."""
    n_bandits = int(np.clip(_VALIDATION_STEPS // game.horizon, 100, 2_000))
    bandits = game.environments(n_bandits, seed, "validation")

    def score(theta: float, rest: float) -> float:
        return float(game.play(Threshold(theta, rest, oracle), bandits).at(game.alpha).mean())

    return Threshold(**best_settings(score, CHOICES), oracle=oracle)
