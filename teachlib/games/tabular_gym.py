"""Any tabular world as a Gymnasium environment."""

from teachlib.games.gym import OneEpisode
from teachlib.games.tabular import TabularWorld
from teachlib.games.tabular_mdp import TabularMDP


def teaching_env(world: TabularWorld) -> OneEpisode:
    """The principal's side of `world`, for any RL library. An episode is one fresh agent's life."""
    return OneEpisode(TabularMDP(world))
