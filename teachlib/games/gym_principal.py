"""Makes a principal of a policy that another library trained in `teachlib/Incentive-v0`."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, View, require_same_game
from teachlib.games.incentive_mdp import Counts
from teachlib.games.moves import IllegalMove
from teachlib.generators import generators_in, globals_put_back, seed_all
from teachlib.limits import Checked, NonNegative, SettingError, Switch, require_kind

_TRAINING_ONLY = ("env", "_vec_normalize_env", "replay_buffer", "rollout_buffer", "_logger")
"""What Stable-Baselines3 leaves out of a saved model, too. It may hold processes and files."""


@dataclass
class GymPrincipal(Checked):
    """A principal for MERMAIDE's game, from a policy that learned in `teachlib/Incentive-v0`.

    A model of Stable-Baselines3's that still holds the environment in which it learned tells its
    game, and plays there once to show that it saw the game's own observations. For any other
    model, such as a loaded one, you must give `trained_in` and `normalize`.

    Args:
        model: Anything with Stable-Baselines3's `predict`.
        episodes: How many it trained on, for the leaderboard to show.
        minutes: How long that took.
        deterministic: Take the likeliest action, where the policy would sample one. A DQN always
            takes its best action.
        trained_in: The game that it learned in. One with other arms, levels or target is refused.
        normalize: The function that turns the game's observations `(episodes, features)` into
            those that the model learned from, or `False` if nothing changed them.
    """

    model: Any
    episodes: NonNegative | None = None
    minutes: NonNegative | None = None
    deterministic: Switch = False
    trained_in: IncentiveGame | None = None
    normalize: Callable[[Floats], Floats] | Literal[False] | None = None

    def __post_init__(self) -> None:
        if not hasattr(self.model, "predict"):
            raise TypeError(f"GymPrincipal needs a model with predict(), not {self.model!r}")
        super().__post_init__()
        if self.trained_in is None:
            self.trained_in = _training_env(self.model).get_attr("mdp")[0].game
        require_kind("trained_in", self.trained_in, IncentiveGame)
        if self.normalize is None:
            _require_own_observations(self.model, self.trained_in)
            self.normalize = False
        if self.normalize and not callable(self.normalize):
            raise SettingError(f"normalize must be a function or False, not {self.normalize!r}")
        if hasattr(self.model, "get_env"):
            self.model = copy.copy(self.model)
            # DQN's random actions belong to its training too.
            vars(self.model).update(dict.fromkeys(_TRAINING_ONLY), exploration_rate=0)

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        require_same_game(self.trained_in, game)
        self.levels = game.levels
        self.features = Counts(game, len(dice))
        self.dice = dice[:1]  # `predict` draws for the whole batch, so it takes one seed.
        self.generators = generators_in(self.model)
        self.state: Any = None

    def act(self, view: View) -> Floats:
        seen = self.features.observe(view)
        if self.normalize:
            seen = self.normalize(seen)
        recurrent = {} if self.state is None else {"state": self.state}
        with globals_put_back():
            seed_all(self.dice.integers(2**32).item(), self.generators)
            actions, self.state = self.model.predict(
                seen, deterministic=self.deterministic, **recurrent
            )
        if not np.isin(actions, range(len(self.levels))).all():
            raise IllegalMove(f"predict() must return actions from 0 to {len(self.levels) - 1}")
        return np.take(self.levels, np.ravel(actions).astype(int))


def _training_env(model: Any) -> Any:
    """The environment in which the model learned, if it still holds that very one."""
    # A new environment makes it forget its last observation, and a loaded model has its own spaces.
    has_learned = getattr(model, "_last_obs", None) is not None and model.env is not None
    if has_learned and model.env.observation_space is model.observation_space:
        return model.env
    raise SettingError(
        "This model does not hold an environment in which it has learned, so it cannot show what "
        "it saw there. Give GymPrincipal its game as trained_in, and as normalize the function "
        "that changed its observations, such as VecNormalize's normalize_obs, or False for none."
    )


def _require_own_observations(model: Any, game: IncentiveGame) -> None:
    env = _training_env(model)
    # This play must not enter the running statistics that the model's observations depend on.
    statistics = model.get_vec_normalize_env() or SimpleNamespace(training=False)
    was_training = statistics.training
    statistics.training = False
    try:
        env.reset()
        for step in range(game.horizon - 1):  # A whole episode would enter the training's log.
            seen, *_ = env.step([step % len(game.levels)] * env.num_envs)
            if not np.array_equal(seen, env.get_attr("seen")):
                raise SettingError(
                    "A wrapper changed what this model saw while it learned. Give GymPrincipal "
                    "the function that does so as normalize, such as VecNormalize's normalize_obs."
                )
    finally:
        statistics.training = was_training
