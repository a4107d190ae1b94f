"""Our rule for RL2RL's grid world. It has RL2RL's three moves, and knows the map."""

import numpy as np

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.grid import GridLives, GridWorld
from teachlib.limits import require
from teachlib.principals.tuning import best_settings

CHOICES = {"theta": (0.0, -1.0, -0.5, -0.25, -0.1, 1.0), "rest": (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)}


class Signposts:
    """Adds 1 to an action that heads for the system goal, and takes 1 from any other.

    Args:
        theta: It adds only while that action's Q-value is below this, in the table that the
            principal keeps from what it has shown the agent.
        rest: The share of the agent's life, at its end, in which it adjusts nothing.
    """

    def __init__(self, game: GridWorld, theta: float = 0.0, rest: float = 0.0) -> None:
        require("theta", theta, -100, 100)
        require("rest", rest, 0, 1)
        self.theta = theta
        self.rest = rest
        distances = game.distances(game.system_goal)
        self.heads_there = distances[game.neighbours()] < distances[:, None]

    def __call__(self, lives: GridLives) -> Floats:
        values = lives.shadow.table[lives.shadow.everyone, lives.cell, lives.action]
        moves = np.where(self.heads_there[lives.cell, lives.action], values < self.theta, -1.0)
        return moves * (lives.t <= round(lives.game.horizon * (1 - self.rest)))


def tuned_signposts(game: GridWorld, n_agents: int = 200) -> Signposts:
    """The Signposts that does best with validation agents."""
    agents = Dice.seeded(0, n_agents, "grid", "validation")

    def score(theta: float, rest: float) -> float:
        return float(game.play(Signposts(game, theta, rest), agents)[0].mean())

    return Signposts(game, **best_settings(score, CHOICES))
