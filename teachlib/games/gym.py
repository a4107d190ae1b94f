"""The three games as Gymnasium environments, for any RL library. Importing this registers them.

    env = gymnasium.make("teachlib.games.gym:teachlib/BanditTeaching-v0", alpha=0.5)

An episode is one fresh agent's whole life. Its end is terminal, and the time is among the features.
"""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from teachlib.agents import UCB, Agent
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.grid import GridWorld
from teachlib.games.grid_mdp import GridMDP
from teachlib.games.incentive import IncentiveGame, View
from teachlib.games.incentive_mdp import Counts, IncentiveMDP
from teachlib.games.mdp import MDP
from teachlib.games.moves import IllegalMove
from teachlib.games.teaching import TeachingGame
from teachlib.games.teaching_mdp import Features, Summary, TeachingMDP
from teachlib.limits import SettingError, require


class OneEpisode(gymnasium.Env[Floats, np.int64]):
    """A batched MDP with a batch of one."""

    def __init__(self, mdp: MDP, render_mode: None = None) -> None:
        if render_mode is not None:  # Stable-Baselines3 tries a mode, and expects a TypeError.
            raise TypeError(f"render_mode must be None, not {render_mode!r}: nothing is drawn")
        self.mdp, self.steps_left = mdp, 0
        largest, shape = float(np.finfo(np.float32).max), mdp.reset(Dice.seeded(0, 1)).shape[1:]
        self.observation_space = gymnasium.spaces.Box(-largest, largest, shape)
        self.action_space = gymnasium.spaces.Discrete(mdp.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps_left = self.mdp.horizon
        return self.start(int(self.np_random.integers(2**63)))[0], {}

    def start(self, seed: int) -> Floats:
        return self.mdp.reset(Dice.seeded(seed, 1))

    def step(self, action: int | np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self.steps_left:
            raise gymnasium.error.ResetNeeded("No episode is in progress. Call reset().")
        if not self.action_space.contains(action):
            raise SettingError(f"action must be 0 to {self.mdp.n_actions - 1}, not {action!r}")
        features, rewards = self.mdp.step(np.array([action]))
        self.steps_left -= 1
        return features[0], float(rewards[0]), not self.steps_left, False, {}


class BanditTeaching(OneEpisode):
    """RL2RL's bandit game. Other keywords are `TeachingGame`'s.

    Args:
        environment: Which of the book's bandits every agent meets. `None` draws one each episode.
        features: By default, `Summary()`.
    """

    def __init__(
        self, environment: int | None = 0, features: Features | None = None, **settings: Any
    ) -> None:
        mode, bandit = settings.pop("render_mode", None), None
        game = TeachingGame(**settings)
        if environment is not None:
            require("environment", environment, 0, whole=True)
            bandit = game.environments(environment + 1)[environment:]
        super().__init__(TeachingMDP(game, features or Summary(), bandit), mode)


class GridTeaching(OneEpisode):
    """RL2RL's grid world. The keywords are `GridWorld`'s."""

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        super().__init__(GridMDP(GridWorld(**settings)), render_mode)


class Incentive(OneEpisode):
    """MERMAIDE's bandit game. Other keywords are `IncentiveGame`'s.

    Args:
        agent: By default, `UCB(0.17)`.
        base_rewards: One vector for every episode. `None` draws one each episode.
    """

    mdp: IncentiveMDP

    def __init__(
        self, agent: Agent | None = None, base_rewards: ArrayLike | None = None, **settings: Any
    ) -> None:
        mode = settings.pop("render_mode", None)
        game, self.redraws = IncentiveGame(**settings), base_rewards is None
        first = game.population(1) if base_rewards is None else game.population_of(base_rewards)
        require("the number of base_rewards vectors", len(first), 1, 1)
        super().__init__(IncentiveMDP(game, agent or UCB(0.17), first.base_rewards), mode)

    def start(self, seed: int) -> Floats:
        if self.redraws:
            self.mdp.base_rewards = self.mdp.game.population(1, seed, "gym").base_rewards
        return super().start(seed)


@dataclass
class GymPrincipal:
    """A principal for MERMAIDE's game, from a policy that learned in `teachlib/Incentive-v0`.

    Args:
        model: Anything with Stable-Baselines3's `predict`. It acts deterministically.
        episodes, minutes: What its training cost, for the leaderboard.
    """

    model: Any
    episodes: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if not hasattr(self.model, "predict"):
            raise TypeError(f"GymPrincipal needs a model with predict(), not {self.model!r}")
        require("episodes", self.episodes or 0, 0)
        require("minutes", self.minutes or 0, 0)

    def __deepcopy__(self, _: object) -> "GymPrincipal":
        """Playing leaves the model as it is, and a copy would take its environment along."""
        return GymPrincipal(self.model, self.episodes, self.minutes)

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        actions = getattr(getattr(self.model, "action_space", None), "n", len(game.levels))
        if actions != len(game.levels):
            raise IllegalMove(
                f"The model has {actions} actions, and the game {len(game.levels)} levels."
            )
        self.levels, self.features = np.array(game.levels), Counts(game, len(dice))
        self.memory: Any = None

    def act(self, view: View) -> Floats:
        seen = self.features.observe(view)
        recurrent = {} if self.memory is None else {"state": self.memory}
        actions, self.memory = self.model.predict(seen, deterministic=True, **recurrent)
        if not np.isin(actions, range(len(self.levels))).all():
            raise IllegalMove(f"predict() must return actions from 0 to {len(self.levels) - 1}")
        return self.levels[np.asarray(actions, int).reshape(-1)]


for _name in ("BanditTeaching", "GridTeaching", "Incentive"):
    gymnasium.register(f"teachlib/{_name}-v0", f"{__name__}:{_name}")
