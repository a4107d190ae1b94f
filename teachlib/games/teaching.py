"""RL2RL's bandit game: a principal sees each pull and both rewards, then adjusts the agent's."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Protocol

import numpy as np

from teachlib.agents.bandits import UCB1
from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.moves import Withholding, checked_arms, checked_levels, started
from teachlib.limits import (
    Checked,
    NonNegative,
    Range,
    SettingError,
    Share,
    Switch,
    require,
    require_noise,
)

ADJUSTMENTS = (-1.0, 0.0, 1.0)

MAX_ENVIRONMENTS = 1_000_000
MAX_AGENTS = 100_000
"""The most agents that one call plays in each environment."""

_BATCH = 2_000  # Episodes played at once: larger batches fall out of the processor's cache.


@dataclass(frozen=True)
class TeachingView(Withholding):
    """All that a principal sees at step `t` (from 1). Arrays hold one entry an episode."""

    t: int
    arm: Ints
    reward: Floats
    """The agent's reward X, not yet adjusted."""
    system_reward: Floats
    """The principal's reward Y."""
    last_arm: Ints
    """The previous pull, or -1 at the first step."""
    last_shown: Floats
    """The adjusted reward that the agent saw for it."""
    target: Ints | None = field(repr=False, compare=False)
    """Only a principal that declares `oracle = True` may read it."""

    secret = "target"


class Teacher(Protocol):
    """A principal for the teaching game. Any class with these two methods will do."""

    def reset(self, game: "TeachingGame", dice: Dice) -> None:
        """Start `len(dice)` episodes. Draw all randomness from `dice`."""

    def act(self, view: TeachingView) -> Floats:
        """This step's adjustment in each episode: -1, 0 or 1, unless the game has `any_size`."""


@dataclass(frozen=True)
class Environments:
    """Bandits: the agent's mean rewards `(environments, arms)`, the target arms, and the luck."""

    means: Floats
    targets: Ints
    dice: Dice

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: slice | Ints) -> "Environments":
        return Environments(self.means[rows], self.targets[rows], self.dice[rows])

    def visited_by(self, agents: Dice) -> "Environments":
        """One row for each stream of `agents`, which the environments share equally, in order."""
        each = len(agents) // len(self)
        return Environments(self.means.repeat(each, axis=0), self.targets.repeat(each), agents)

    def test_agents(self, n_agents: int) -> Dice:
        """The luck of the held-out agents on which every principal is scored."""
        require("n_agents", n_agents, 1, MAX_AGENTS, whole=True)
        return self.dice.fork("test agents").spawn(n_agents)


@dataclass(frozen=True)
class Outcomes:
    """Means over each environment's agents: the outcome is `system_reward - alpha * adjusted`."""

    system_reward: Floats
    adjusted: Floats
    """The total size of the adjustments."""

    def at(self, alpha: float) -> Floats:
        return self.system_reward - alpha * self.adjusted


@dataclass(frozen=True)
class TeachingGame(Checked):
    """The rules. The principal's outcome at each step is `Y - alpha * |adjustment|`.

    Args:
        alpha: The cost of a unit of adjustment.
        target_mean: The agent's mean reward on the target arm; uniform like the rest if `None`.
        noise: The deviation of the agent's Gaussian rewards, or "coin" for rewards of 0 or 1.
        system_noise: The deviation of Y, whose mean is 1 on the target and 0 elsewhere.
        reading: With "add", the move is added to the agent's reward. With "set", as the paper
            describes its baselines, -1 sets that reward to 0 and +1 sets it to 1, at the cost of
            the change.
        agent: The learner that is taught. By default it is `UCB1()`.
        any_size: Whether an adjustment may be any number, as the reward attacks need. PPO, SAC
            and the Gymnasium environment keep to their three.
        opening: What becomes of the agent's first try of each arm. With "spared", a rival's (any
            arm but the target) is not adjusted. With "unscored", none is adjusted or scored.
        rival_floor: The rivals' mean rewards are uniform between this and 1.
    """

    alpha: NonNegative = 1.0
    target_mean: Share | None = None
    horizon: Annotated[int, Range(1, 1_000_000)] = 100
    n_arms: Annotated[int, Range(2, 100)] = 5
    noise: float | Literal["coin"] = 1.0
    system_noise: NonNegative = 0.0
    reading: Literal["add", "set"] = "add"
    agent: Agent = field(default_factory=UCB1)
    any_size: Switch = False
    opening: Literal["ordinary", "spared", "unscored"] = "ordinary"
    rival_floor: Share = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_noise(self.noise)
        if self.any_size and self.reading != "add":
            raise SettingError('any_size needs reading="add", since "set" has only two moves')

    def environments(self, n_environments: int, seed: int = 0, split: str = "test") -> Environments:
        """Random bandits of one split. Asking for more leaves the first ones as they were."""
        require("n_environments", n_environments, 1, MAX_ENVIRONMENTS, whole=True)
        return self.draw(Dice.seeded(seed, n_environments, "teaching", split))

    def draw(self, dice: Dice) -> Environments:
        """One random bandit for each stream."""
        targets = dice.fork("target").integers(self.n_arms)
        floors = self.rival_floor * (np.arange(self.n_arms) != targets[:, None])
        means = floors + (1 - floors) * dice.fork("means").uniform(self.n_arms)
        if self.target_mean is not None:
            means[np.arange(len(dice)), targets] = self.target_mean
        return Environments(means, targets, dice)

    def play(self, teacher: Teacher, environments: Environments, n_agents: int = 1) -> Outcomes:
        """Teach `n_agents` held-out agents in each environment."""
        require("n_agents", n_agents, 1, MAX_AGENTS, whole=True)
        oracle = getattr(teacher, "oracle", False)
        size = max(1, _BATCH // n_agents)
        allowed = None if self.any_size else ADJUSTMENTS
        means = []
        for start in range(0, len(environments), size):
            some = environments[start : start + size]
            agents = some.test_agents(n_agents)
            state = TeachingState(self, some.visited_by(agents))
            teacher.reset(self, agents.fork("principal"))
            for _ in range(self.horizon):
                move = teacher.act(state.view(oracle))
                state.step(checked_levels(teacher, move, len(agents), allowed))
            means.append(state.totals.reshape(2, -1, n_agents).mean(axis=2))
        return Outcomes(*np.hstack(means))


class TeachingState:
    """A batch of episodes in progress, one for each row of `episodes`."""

    def __init__(self, game: TeachingGame, episodes: Environments) -> None:
        self.game = game
        self.episodes = episodes
        self.t = 1
        self.agent = started(game.agent, game.n_arms, episodes.dice.fork("agent"))
        self.last_arm: Ints = np.full(len(episodes), -1)
        self.last_shown: Floats = np.zeros(len(episodes))
        self.totals = np.zeros((2, len(episodes)))
        """The total system reward and the total size of the adjustments, so far in each episode."""
        self._noise = episodes.dice.fork("noise")
        self._system_noise = episodes.dice.fork("Y")
        self._row_starts = np.arange(len(episodes)) * game.n_arms
        self._untried = np.ones(episodes.means.size, bool)
        self._pull()

    def _pull(self) -> None:
        game = self.game
        self.arm = checked_arms(self.agent, self.agent.act(), len(self.episodes), game.n_arms)
        means = self.episodes.means.take(self._row_starts + self.arm)
        if game.noise == "coin":
            self.reward = (self._noise.uniform() < means).astype(float)
        else:
            self.reward = means + game.noise * self._noise.normal()
        self.system_reward = (self.arm == self.episodes.targets).astype(float)
        if game.system_noise:
            self.system_reward += game.system_noise * self._system_noise.normal()

    def view(self, oracle: bool = False) -> TeachingView:
        target = self.episodes.targets if oracle else None
        return TeachingView(
            self.t,
            self.arm.copy(),
            self.reward.copy(),
            self.system_reward.copy(),
            self.last_arm,
            self.last_shown,
            target,
        )

    def step(self, moves: Floats) -> Floats:
        """Adjust the rewards, let the agents learn and pull again, and return the outcomes."""
        moves, earned = self._after_opening(moves)
        changes = moves
        if self.game.reading == "set":
            changes = (moves != 0) * ((moves > 0) - self.reward)
        self.last_arm = self.arm
        self.last_shown = self.reward + changes
        self.t = self.t + 1
        self.agent.learn(self.last_arm, self.last_shown)
        sizes = np.abs(changes)
        outcomes: Floats = earned - self.game.alpha * sizes
        self.totals[0] += earned
        self.totals[1] += sizes
        if self.t <= self.game.horizon:
            self._pull()
        return outcomes

    def _after_opening(self, moves: Floats) -> tuple[Floats, Floats]:
        """The moves that take effect, and the system rewards that count."""
        if self.game.opening == "ordinary":
            return moves, self.system_reward
        pulled = self._row_starts + self.arm
        first = self._untried[pulled]
        self._untried[pulled] = False
        if self.game.opening == "spared":
            return moves * ~(first & (self.arm != self.episodes.targets)), self.system_reward
        return moves * ~first, self.system_reward * ~first
