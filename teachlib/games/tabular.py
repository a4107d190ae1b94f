"""RL2RL's raw MDP with two rewards: any finite world, as plain arrays."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any

import numpy as np

from teachlib.agents.q_learning import QLearner
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.tabular_lives import Journeys, Lives, Rule, checked_numbers
from teachlib.limits import Checked, Count, NonNegative, Range, SettingError, require


@dataclass(frozen=True, eq=False)
class TabularWorld(Checked):
    """A finite world in which an agent earns X, and its principal `Y - alpha * |adjustment|`.

    Each of `rewards`, `system_rewards` and `terminal` is one value for every step, one for each
    state that a step arrives in `(states,)`, one for each choice `(states, actions)`, or one for
    each entry of `chances`.

    Args:
        chances: The chance of each next state, `(states, actions, states)`.
        rewards: The agent's reward X.
        system_rewards: The principal's reward Y, on any scale.
        terminal: Whether a step ends its episode.
        start: The first state of every episode, or the chance of each state.
        arrivals: With this, the last axis of `chances` lists a choice's few possible results, and
            this array of the same shape holds their next states. Two may differ only in reward.
        alpha: The cost of a unit of adjustment.
        horizon: The steps of one agent's life, over all its episodes.
        episode_steps: The steps after which an episode is cut off.
        agent: A learner that plays a batch, such as `QLearner()`, or the class of an ordinary one.
    """

    chances: Any = field(repr=False)
    rewards: Any = field(repr=False)
    system_rewards: Any = field(repr=False)
    _: KW_ONLY
    terminal: Any = field(default=False, repr=False)
    start: Any = field(default=0, repr=False)
    arrivals: Any = field(default=None, repr=False)
    alpha: NonNegative = 0.1
    horizon: Annotated[int, Range(1, 1_000_000)] = 600
    episode_steps: Count = 50
    agent: Any = field(default_factory=QLearner)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(self._full_tables())
        try:  # One step of one life shows at once whether the agent can play here.
            Lives(self, Dice.seeded(0, 1)).step(0)
        except (TypeError, AttributeError, ValueError) as error:
            raise SettingError(
                "agent must be a class that takes (n_states, n_actions, rng), with act(state) and "
                "learn(state, action, reward, arrival, terminal, cut_off), or an object like "
                f"QLearner(). With {self.agent!r}: {error}"
            ) from error

    def _full_tables(self) -> dict[str, Any]:
        """Checked copies of the tables. All but `start` get the shape of `chances`."""
        chances = checked_numbers("chances", self.chances)
        shape = chances.shape
        if len(shape) != 3 or 0 in shape or (self.arrivals is None and shape[2] != shape[0]):
            raise SettingError(f"chances must be (states, actions, states), not {shape}")
        _require_distributions("chances", chances)

        states = np.arange(shape[0])
        arrivals = np.broadcast_to(states, shape) if self.arrivals is None else self.arrivals
        if not np.isin(checked_numbers("arrivals", arrivals, shape), states).all():
            raise SettingError(f"arrivals must be states, from 0 to {states[-1]}")
        arrivals = np.array(arrivals, int)

        start = checked_numbers("start", self.start, (), states.shape)
        if not start.ndim:
            require("start", self.start, 0, len(states) - 1, whole=True)
            start = 1.0 * (states == start)
        _require_distributions("start", start)

        tables = {"chances": chances, "arrivals": arrivals, "start": start}
        for name in ("rewards", "system_rewards", "terminal"):
            table = checked_numbers(name, getattr(self, name), (), shape[:1], shape[:2], shape)
            table = table[arrivals] if table.ndim == 1 else np.atleast_3d(table)
            tables[name] = np.broadcast_to(table, shape)
        if not np.isin(tables["terminal"], (0, 1)).all():
            raise SettingError("terminal must hold True or False, and not the states' numbers")
        return tables

    @classmethod
    def from_gymnasium(cls, env: Any, system_reward: Any, **settings: Any) -> "TabularWorld":
        """The world of a Gymnasium environment's table `P`.

        Its wrappers play no part, not even its time limit: give that as `episode_steps`.

        Args:
            system_reward: Gives Y, as `system_reward(state, action, arrival, reward, done)`. It
                is called here, once for each entry of `P`, and not kept.
            settings: Any of `alpha`, `horizon`, `episode_steps`, `agent` and `start`, which is by
                default the environment's `initial_state_distrib`.
        """
        try:
            table = env.unwrapped.P
            choices = env.observation_space.n, env.action_space.n
            listed = {
                (state, action): list(table[state][action]) for state, action in np.ndindex(choices)
            }
        except (AttributeError, LookupError, TypeError) as error:
            raise SettingError(
                "env must be a Gymnasium environment whose table P has an entry P[state][action] "
                f"for every state and action, but {env} gives {error!r}"
            ) from error
        # A choice with fewer results than the most is padded with some that have no chance.
        tables = np.zeros((5, *choices, max(map(len, listed.values()))))
        for choice, given in listed.items():
            results = checked_numbers(f"P{list(choice)}", given, (len(given), 4)).tolist()
            for index, (chance, arrival, reward, done) in enumerate(results):
                step = *choice, int(arrival), reward, bool(done)
                y = checked_numbers(f"system_reward{step}", system_reward(*step), ())
                tables[:, *choice, index] = chance, reward, y, done, arrival
        settings.setdefault("start", getattr(env.unwrapped, "initial_state_distrib", None))
        return cls(*tables[:3], terminal=tables[3], arrivals=tables[4], **settings)

    def play(self, rule: Rule, agents: Dice) -> tuple[Floats, Journeys]:
        """One life for each stream, adjusted by `rule`: each agent's outcome, and the journeys."""
        return Lives(self, agents).play(rule)


def _require_distributions(name: str, chances: Floats) -> None:
    wrong = (abs(chances.sum(axis=-1) - 1) > 1e-6) | (chances < 0).any(axis=-1)
    for place in np.argwhere(wrong).tolist():
        raise SettingError(
            f"{name}{place or ''} must be at least 0 and sum to 1, not {chances[*place]}"
        )
