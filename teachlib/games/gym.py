"""The three games as Gymnasium environments, for any RL library. Importing this registers them.

    env = gymnasium.make("teachlib.games.gym:teachlib/BanditTeaching-v0", alpha=0.5)

An episode is one fresh agent's whole life. Its end is terminal, and the time is among the features.
"""

from typing import Any

import gymnasium
import numpy as np

from teachlib.agents.bandits import UCB
from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.grid import GridWorld
from teachlib.games.grid_mdp import GridMDP
from teachlib.games.gym_principal import GymPrincipal
from teachlib.games.incentive import IncentiveGame
from teachlib.games.incentive_mdp import IncentiveMDP
from teachlib.games.mdp import MDP
from teachlib.games.teaching import TeachingGame
from teachlib.games.teaching_mdp import Features, Summary, TeachingMDP
from teachlib.limits import SettingError, require

__all__ = ["BanditTeaching", "GridTeaching", "GymPrincipal", "Incentive"]


class OneEpisode(gymnasium.Env[Floats, np.int64]):
    """A batched MDP with a batch of one. `seen` is what its last step gave, before wrappers."""

    def __init__(self, mdp: MDP, render_mode: None = None) -> None:
        if render_mode is not None:  # Stable-Baselines3 tries a mode, and expects a TypeError.
            raise TypeError(f"render_mode must be None, not {render_mode!r}: nothing is drawn")
        self.mdp = mdp
        self.steps_left = 0
        largest = float(np.finfo(np.float32).max)
        shape = mdp.reset(Dice.seeded(0, 1)).shape[1:]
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
        self.seen = features[0].copy()
        return features[0], float(rewards[0]), not self.steps_left, False, {}


class BanditTeaching(OneEpisode):
    """RL2RL's bandit game. Other keywords are `TeachingGame`'s.

    Args:
        environment: Which of the book's bandits every agent meets. `None` draws one each episode.
        features: By default, `Summary()`.
    """

    def __init__(
        self,
        environment: int | None = 0,
        features: Features | None = None,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        game = TeachingGame(**settings)
        bandit = None
        if environment is not None:
            require("environment", environment, 0, whole=True)
            bandit = game.environments(environment + 1)[environment:]
        super().__init__(TeachingMDP(game, features or Summary(), bandit), render_mode)


class GridTeaching(OneEpisode):
    """RL2RL's grid world. The keywords are `GridWorld`'s."""

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        super().__init__(GridMDP(GridWorld(**settings)), render_mode)


class Incentive(OneEpisode):
    """MERMAIDE's bandit game. Other keywords are `IncentiveGame`'s.

    Args:
        agent: By default, `UCB(0.17)`.
        base_rewards: One vector for every episode, or a table whose training rows they are drawn
            from. `None` draws uniform ones.
    """

    mdp: IncentiveMDP

    def __init__(
        self,
        agent: Agent | None = None,
        base_rewards: Any = None,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        self.redraws = np.squeeze(base_rewards).ndim != 1
        game = IncentiveGame(**settings, base_rewards=base_rewards if self.redraws else None)
        first = game.draw(Dice.seeded(0, 1)) if self.redraws else game.population_of(base_rewards)
        super().__init__(IncentiveMDP(game, agent or UCB(0.17), first.base_rewards), render_mode)

    def start(self, seed: int) -> Floats:
        if self.redraws:
            self.mdp.base_rewards = self.mdp.game.draw(Dice.seeded(seed, 1, "gym")).base_rewards
        return super().start(seed)


for _name in ("BanditTeaching", "GridTeaching", "Incentive"):
    gymnasium.register(f"teachlib/{_name}-v0", f"{__name__}:{_name}")
