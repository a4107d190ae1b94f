"""RL2RL's grid world: a Q-learner heads for a near goal, and the principal prefers a far one."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np

from teachlib.agents.q_learning import QLearner
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.tabular import TabularWorld
from teachlib.games.tabular_lives import Journeys, Lives, Rule
from teachlib.limits import Checked, Count, Range, SettingError, Share, require

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
"""Up, right, down and left, as changes of (row, column). A move into a wall stays put."""

MAX_CELL_STEPS = 400_000
"""The largest size x size x horizon. The principal's features grow with it."""

Place = tuple[int, int]


@dataclass(frozen=True)
class GridWorld(Checked):
    """The rules. An episode ends at either goal, or is cut off after `episode_steps`.

    The agent gets +1 for a step onto its goal and -1 for any other. The principal's reward Y is 1
    at the agent's goal and `prize` (the paper's K) at its own. Places are (row, column).

    Args:
        alpha: The cost of a unit of adjustment.
        slip: The chance that a move is replaced by a uniform one.
        horizon: The steps of one agent's life, over all its episodes.
        agent: Any that a `TabularWorld` takes.
    """

    size: Annotated[int, Range(low=2)] = 5
    start: Place = (0, 0)
    agent_goal: Place = (0, 3)
    system_goal: Place = (4, 2)
    prize: float = 10.0
    alpha: float = 0.1
    slip: Share = 0.1
    episode_steps: int = 20
    horizon: Count = 600
    agent: Any = field(default_factory=QLearner)

    def __post_init__(self) -> None:
        super().__post_init__()
        require("size x size x horizon", self.size**2 * self.horizon, 1, MAX_CELL_STEPS)
        require("prize", self.prize, -np.inf)
        for name in ("start", "agent_goal", "system_goal"):
            place = tuple(getattr(self, name))
            if len(place) != 2:
                raise SettingError(f"{name} must be a row and a column, not {place}")
            for coordinate in place:
                require(f"{name}'s row and column", coordinate, 0, self.size - 1, whole=True)
            object.__setattr__(self, name, place)
        if len({self.start, self.agent_goal, self.system_goal}) < 3:
            raise SettingError("start, agent_goal and system_goal must be three different cells")
        self.tabular()  # It checks the other settings.

    def tabular(self) -> TabularWorld:
        """The grid as arrays. A move has five results: the one meant, and a slip each way."""
        meant = self.neighbours()
        slips = meant[:, None].repeat(len(MOVES), axis=1)
        arrivals = np.dstack([meant, slips])
        own = arrivals == self.cell(self.agent_goal)
        return TabularWorld(
            np.broadcast_to([1 - self.slip] + [self.slip / 4] * 4, arrivals.shape),
            np.where(own, 1, -1),
            self.system_reward(arrivals),
            terminal=own | (arrivals == self.cell(self.system_goal)),
            start=self.cell(self.start),
            arrivals=arrivals,
            alpha=self.alpha,
            horizon=self.horizon,
            episode_steps=self.episode_steps,
            agent=self.agent,
        )

    def cell(self, place: Place) -> int:
        return place[0] * self.size + place[1]

    def system_reward(self, cells: Ints) -> Floats:
        """Y, for a step onto each of `cells`."""
        own = cells == self.cell(self.agent_goal)
        preferred = cells == self.cell(self.system_goal)
        return own + float(self.prize) * preferred

    def neighbours(self) -> Ints:
        """The cell that each move leads to: `(cells, moves)`."""
        places = np.stack(np.divmod(np.arange(self.size**2), self.size), axis=1)
        return (places[:, None] + MOVES).clip(0, self.size - 1) @ np.array([self.size, 1])

    def distances(self, goal: Place) -> Floats:
        """The fewest steps from each cell to `goal`, going round the other goal."""
        ends = [self.cell(self.agent_goal), self.cell(self.system_goal)]
        neighbours = self.neighbours()
        distance = np.full(self.size**2, np.inf)
        for _ in range(len(distance) + 1):
            distance = 1 + distance[neighbours].min(axis=1)
            distance[ends] = np.inf
            distance[self.cell(goal)] = 0
        return distance

    def shortest_moves(self, goal: Place) -> list[tuple[int, int]]:
        """Each (cell, next cell) on a shortest way from the start to `goal`."""
        distance = self.distances(goal)
        neighbours = self.neighbours()
        moves: set[tuple[int, int]] = set()
        frontier = {self.cell(self.start)}
        while frontier:
            pairs = {
                (a, int(b)) for a in frontier for b in neighbours[a] if distance[b] < distance[a]
            }
            moves |= pairs
            frontier = {b for _, b in pairs}
        return sorted(moves)

    def play(self, rule: Rule, agents: Dice) -> tuple[Floats, "GridJourneys"]:
        """One life for each stream, adjusted by `rule`: each agent's outcome, and the journeys."""
        return GridLives(self, agents).play(rule)

    def untaught(self, agents: Dice) -> "GridJourneys":
        """One life for each stream, with no adjustment."""
        return self.play(lambda _: 0, agents)[1]


class GridJourneys(Journeys):
    """Journeys whose `game` is a grid."""

    def visits(self) -> Floats:
        """The steps onto each cell, for the average agent: `(size, size)`."""
        counts = np.bincount(self.arrivals.ravel(), minlength=self.game.size**2)
        return counts.reshape(self.game.size, -1) / len(self.arrivals)

    def share_at_system_goal(self) -> Floats:
        """For each agent, the share of its episodes that ended there, or 0 if none ended."""
        reached = (self.arrivals == self.game.cell(self.game.system_goal)).sum(axis=1)
        return reached / np.maximum(self.endings.sum(axis=1), 1)


class GridLives(Lives):
    """Lives in a grid, where a state is called a `cell`."""

    def __init__(self, game: GridWorld, agents: Dice) -> None:
        self.game = game
        super().__init__(game.tabular(), agents)
        self.journeys = replace(GridJourneys(**vars(self.journeys)), game=game)

    @property
    def cell(self) -> Ints:
        return self.state

    def _results(self) -> Ints:
        """The same chances as the table's, drawn as the rules put it: whether, then which way."""
        slipped = self._slips.uniform() < self.game.slip
        return slipped * (1 + self._slips.integers(len(MOVES)))
