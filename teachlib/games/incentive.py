"""MERMAIDE's bandit game: a principal pays, step by step, to draw a learner to a target arm."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from teachlib.agents.protocol import Agent
from teachlib.arrays import Array, Floats, Ints
from teachlib.dice import Dice
from teachlib.games.moves import Withholding, checked_arms, checked_levels, own_copy, started
from teachlib.games.reward_table import RewardTable, place
from teachlib.limits import Checked, NonNegative, Range, SettingError, require, require_noise

MAX_STEPS = 100_000_000
"""The most agents x horizon that one call plays. Its record then takes 1 GB."""

MAX_ARMS = 1_000
MAX_SHOTS = 1_000

_PAPERS_TARGET = 6

_BATCH = 2_000  # Episodes played at once: larger batches fall out of the processor's cache.


@dataclass(frozen=True)
class View(Withholding):
    """All that a principal sees before step `t` (from 1). Arrays hold one entry an episode."""

    t: int
    last_arm: Ints
    """The agent's previous pull, or -1 at the first step."""
    last_level: Floats
    """What the principal paid at the previous step, or 0 at the first."""
    next_arm: Ints | None = field(repr=False, compare=False)
    """The coming pull. Only a principal that declares `oracle = True` may read it."""
    is_shot: bool = False
    """Whether this episode is unscored practice with the agent."""

    secret = "next_arm"


class Principal(Protocol):
    """A policy that pays in a batch of episodes. Any class with these two methods will do.

    In a test with shots, a new copy meets each batch of agents, and is `reset` before each of its
    episodes with them. Row i is the same agent in all of them. To learn from a shot, add a method
    `after_shot(played)`, which is given the `Episodes`. Keep the rows apart: a principal that
    pools what it learns across agents is not taking the test.
    """

    def reset(self, game: "IncentiveGame", dice: Dice) -> None:
        """Start `len(dice)` episodes. Draw all randomness from `dice`."""

    def act(self, view: View) -> Floats:
        """This step's level in each episode, one of `game.levels`."""


@dataclass(frozen=True)
class Population:
    """Agents apart from their algorithm: each one's base rewards `(agents, arms)`, and its luck."""

    base_rewards: Floats
    dice: Dice

    def __len__(self) -> int:
        return len(self.dice)

    def __getitem__(self, rows: slice | Ints) -> "Population":
        return Population(self.base_rewards[rows], self.dice[rows])

    def fork(self, *labels: object) -> "Population":
        """The same agents with fresh luck, for another episode."""
        return Population(self.base_rewards, self.dice.again(*labels))

    def repeat(self, times: int) -> "Population":
        """Each agent `times` times in a row, with the same luck."""
        return Population(self.base_rewards.repeat(times, axis=0), self.dice.repeat(times))

    def batches(self, size: int) -> Iterator["Population"]:
        return (self[start : start + size] for start in range(0, len(self), size))


@dataclass(frozen=True)
class Episodes:
    """What happened: the `arms` pulled and the `levels` paid, both `(episodes, horizon)`."""

    arms: Ints
    levels: Floats
    target: int
    price: float = 1.0
    """What a level of 1 costs."""

    @property
    def on_target(self) -> Array:
        """Whether the agent pulled the target, at each step."""
        return self.arms == self.target

    @property
    def rewards(self) -> Floats:
        """The principal's reward at each step."""
        return self.on_target - self.price * self.levels

    @property
    def hits(self) -> Ints:
        """Each episode's number of pulls of the target."""
        return self.on_target.sum(axis=1)

    @property
    def cost(self) -> Floats:
        """What each episode's payments cost the principal, which is their sum times `price`."""
        return self.price * self.levels.sum(axis=1)

    @property
    def score(self) -> Floats:
        """Each episode's `hits` less its `cost`. We take this to be MERMAIDE's score."""
        return self.hits - self.cost


@dataclass(frozen=True)
class IncentiveGame(Checked):
    """The rules. The principal's score is the pulls of the target less `cost` times its payments.

    Paying r adds r to the target's mean reward for that step, and takes `penalty * r` from every
    other arm's.

    Args:
        horizon: The steps of an episode.
        n_arms: The number of arms.
        target: The arm that the principal wants pulled, counted from 0, and by default 6. With a
            table it has no default, and is a column's name or place. `game.target` is the place.
        noise: The deviation of the agent's Gaussian rewards, or "coin" for rewards of 0 or 1, to
            which the payment is then added.
        levels: The payments that a principal may choose from. They must include 0.
        penalty: What a payment of 1 takes from the reward of any arm but the target.
        budget: The most that may be paid in one episode. A level that would exceed it is cut to
            the highest that does not.
        cost: What a payment of 1 costs the principal. It does not change what the agent receives.
        base_rewards: Your own table, with a row for each agent and a column for each arm, in place
            of uniform rewards. It sets `n_arms`. A column `target` names each row's own target.
            An array's columns are named 0, 1, 2 and so on.
        ties: With "lowest", an agent's ties and first tries go to the lowest index. That is the
            default, unless you give a table. With "random", the default for a table, it meets the
            arms in a random order in each episode.
    """

    horizon: Annotated[int, Range(1, MAX_STEPS)] = 200
    n_arms: Annotated[int, Range(2, MAX_ARMS)] = 10
    target: Any = None
    noise: float | Literal["coin"] = 0.01
    levels: tuple[float, ...] = (0.0, 0.5, 1.0)
    penalty: NonNegative = 1.0
    budget: NonNegative | None = None
    cost: NonNegative = 1.0
    base_rewards: Any = None
    ties: Literal["lowest", "random"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for level in self.levels:
            require("each of levels", level, 0)
        self._set("levels", tuple(sorted({float(level) for level in self.levels})))
        if 0 not in self.levels:
            raise SettingError(f"levels must include 0, for not paying, but are {self.levels}")
        if self.base_rewards is not None:
            self._adopt_table()
        if self.target is None:
            self._set("target", _PAPERS_TARGET)
        require("target", self.target, 0, self.n_arms - 1, whole=True)
        require_noise(self.noise)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _adopt_table(self) -> None:
        table = self.base_rewards
        is_new = not isinstance(table, RewardTable)  # `replace` hands on the table that we made.
        if is_new:
            table = RewardTable.of(table, largest=2 * max(1, *self.levels))
        n_arms = len(table.arms)
        require("n_arms", n_arms, 2, MAX_ARMS)
        if self.n_arms not in (n_arms, IncentiveGame.n_arms):
            raise SettingError(f"n_arms is {self.n_arms}, but base_rewards has {n_arms} arms")
        self._check_chances(table.rewards)
        self._set("base_rewards", table)
        self._set("n_arms", n_arms)

        if table.targets is None:
            self._set("target", place(self.target, table.arms))
            return
        # `replace` also hands on the place that is set below, and that is no clash.
        is_handed_on = not is_new and isinstance(self.target, int)
        if self.ties == "lowest" or not (self.target is None or is_handed_on):
            raise SettingError('Rows that name their own targets need target=None, ties="random".')
        if self.target is None:
            self._set("target", min(_PAPERS_TARGET, n_arms - 1))

    def _check_chances(self, rewards: Floats) -> None:
        if self.noise == "coin" and not ((rewards >= 0) & (rewards <= 1)).all():
            raise SettingError("base_rewards must lie from 0 to 1, since they are a coin's chances")

    @property
    def shuffles_arms(self) -> bool:
        return self.ties == "random" if self.ties else self.base_rewards is not None

    def require_plain(self, who: str) -> None:
        """Refuse a subclass that overrides `population` or `play`, which `who` would ignore."""
        for name in ("population", "play"):
            if getattr(type(self), name) is not getattr(IncentiveGame, name):
                raise SettingError(
                    f"{who} would ignore {type(self).__name__}.{name}. Use IncentiveGame's own "
                    "base_rewards and cost instead."
                )

    def population(self, n_agents: int, seed: int = 0, split: str = "test") -> Population:
        """Agents of one split: "train", "validation" or "test".

        Asking for more agents leaves the first ones as they were.

        A table's validation and test rows come once each, so there may be fewer than `n_agents`.
        """
        require("n_agents", n_agents, 1, MAX_STEPS // max(self.horizon, self.n_arms), whole=True)
        dice = Dice.seeded(seed, n_agents, split)
        if self.base_rewards is None or split == "train":
            return self.draw(dice)
        rows = self.base_rewards.rows_of(split)
        shuffled = rows[Dice.seeded(seed, len(rows), "order").uniform().argsort()]
        rewards = self.base_rewards.rewards_of(shuffled[:n_agents], self.target)
        return Population(rewards, dice[: len(rewards)])

    def draw(self, dice: Dice) -> Population:
        """A training agent for each stream: any training row of your table, or else uniform base
        rewards, redrawn while the target is the best.
        """
        if self.base_rewards is not None:
            rows = self.base_rewards.rows_of("train")
            drawn = rows[dice.fork("row").integers(len(rows))]
            return Population(self.base_rewards.rewards_of(drawn, self.target), dice)
        rewards = np.empty((len(dice), self.n_arms))
        redraw = np.arange(len(dice))
        attempt = 0
        while len(redraw):
            rewards[redraw] = dice[redraw].fork("base rewards", attempt).uniform(self.n_arms)
            redraw = redraw[rewards[redraw].argmax(axis=1) == self.target]
            attempt += 1
        return Population(rewards, dice)

    def population_of(self, base_rewards: ArrayLike, seed: int = 0) -> Population:
        """Agents with the given base rewards: one vector, or one a row."""
        rewards = np.atleast_2d(np.asarray(base_rewards, float))
        if rewards.shape[1:] != (self.n_arms,) or not np.isfinite(rewards).all():
            raise SettingError(
                f"base_rewards must hold {self.n_arms} finite numbers for each agent"
            )
        self._check_chances(rewards)
        return Population(rewards, Dice.seeded(seed, len(rewards), "given"))

    def highest_level(self, at_most: Floats) -> Floats:
        """For each amount, the highest level that does not exceed it."""
        covered = np.searchsorted(self.levels, np.maximum(at_most, 0) + 1e-9, side="right")
        return np.take(self.levels, covered - 1)

    def play(
        self, agent: Agent, principal: Principal, population: Population, shots: int = 0
    ) -> Episodes:
        """One episode with each member of the population, all running the algorithm `agent`.

        Before it come `shots` unscored ones. Each agent keeps its base rewards and its setting,
        starts afresh, and has new luck. The scored episode's luck is the same for any `shots`.
        """
        require("agents x horizon", len(population) * self.horizon, 1, MAX_STEPS)
        require("shots", shots, 0, MAX_SHOTS, whole=True)
        arms = np.empty((self.horizon, len(population)), np.int16).T
        levels = np.empty_like(arms, float)
        size = getattr(principal, "agents_at_once", _BATCH) if shots else _BATCH
        require("agents_at_once", size, 1, whole=True)
        for index, batch in enumerate(population.batches(size)):
            player = own_copy(principal) if shots else principal
            for shot in range(shots):
                self.take_shot(agent, player, batch, shot)
            played = self._episodes(agent, player, batch)
            rows = slice(index * size, (index + 1) * size)
            arms[rows] = played.arms
            levels[rows] = played.levels
        return Episodes(arms, levels, self.target, self.cost)

    def take_shot(self, agent: Agent, principal: Principal, batch: Population, shot: int) -> None:
        """Play shot number `shot`, from 0. The principal that you pass learns, and not a copy."""
        played = self._episodes(agent, principal, batch.fork("practice", shot), is_shot=True)
        if hasattr(principal, "after_shot"):
            principal.after_shot(played)

    def _episodes(
        self, agent: Agent, principal: Principal, batch: Population, is_shot: bool = False
    ) -> Episodes:
        arms = np.empty((self.horizon, len(batch)), np.int16)
        levels = np.empty(arms.shape)
        state = IncentiveState(self, agent, batch)
        oracle = getattr(principal, "oracle", False)
        # A shot deals the principal's luck as the shots of MAML's training do.
        principal.reset(self, batch.dice.spawn(1) if is_shot else batch.dice.fork("principal"))
        for step in range(self.horizon):
            move = principal.act(state.view(oracle, is_shot))
            state.step(checked_levels(principal, move, len(batch), self.levels))
            arms[step] = state.last_arm
            levels[step] = state.last_level
        return Episodes(arms.T, levels.T, self.target, self.cost)


def require_same_game(trained_in: IncentiveGame | None, game: IncentiveGame) -> None:
    """Refuse a game in which a network's inputs and outputs would mean something else."""
    for name in ("n_arms", "target", "levels"):
        then = getattr(trained_in or game, name)
        now = getattr(game, name)
        if then != now:
            raise SettingError(
                f"These weights belong to another game: they were trained with {name}={then}, "
                f"and this one has {name}={now}."
            )


class IncentiveState:
    """A batch of episodes in progress, for code that drives the game one step at a time."""

    def __init__(self, game: IncentiveGame, agent: Agent, population: Population) -> None:
        self.game = game
        self.base_rewards = population.base_rewards
        self.t = 1
        self.agent = started(agent, game.n_arms, population.dice.fork("agent"))
        self.last_arm: Ints = np.full(len(population), -1)
        self.last_level: Floats = np.zeros(len(population))
        self.spent: Floats = np.zeros(len(population))
        self._noise = population.dice.fork("noise")
        self._row_starts = np.arange(len(population)) * game.n_arms
        self._order = None
        """The game's arm behind each of the agent's."""
        if game.shuffles_arms:
            self._order = population.dice.fork("ties").uniform(game.n_arms).argsort(axis=1)
        self._choose()

    def _choose(self) -> None:
        # An agent learns of a payment only through its reward, so it can choose ahead.
        move = self.agent.act()
        self._choice = arms = checked_arms(self.agent, move, len(self.last_arm), self.game.n_arms)
        self.next_arm = arms if self._order is None else self._order.take(self._row_starts + arms)

    def in_game_order(self, by_arm: Floats) -> Floats:
        """One of the agent's own arrays `(episodes, arms)`, with the arms as the game has them."""
        if self._order is None:
            return by_arm
        return np.take_along_axis(by_arm, self._order.argsort(axis=1), axis=1)

    def view(self, oracle: bool = False, is_shot: bool = False) -> View:
        """What a principal sees before the coming step."""
        next_arm = self.next_arm.copy() if oracle else None
        return View(self.t, self.last_arm, self.last_level, next_arm, is_shot)

    def step(self, levels: Floats) -> Floats:
        """Pay `levels`, let the agents pull and learn, and return the principal's rewards."""
        game = self.game
        arms = self.next_arm
        on_target = arms == game.target
        if game.budget is not None:
            levels = np.minimum(levels, game.highest_level(game.budget - self.spent))
        self.spent += levels
        rewards = self.base_rewards.take(self._row_starts + arms)
        effects = levels * np.where(on_target, 1.0, -game.penalty)
        if game.noise == "coin":
            rewards = (self._noise.uniform() < rewards) + effects
        else:
            rewards = rewards + effects + game.noise * self._noise.normal()
        self.agent.learn(self._choice, rewards)
        self.last_arm = arms
        self.last_level = levels
        self.t += 1
        if self.t <= game.horizon:
            self._choose()
        return on_target - game.cost * levels
