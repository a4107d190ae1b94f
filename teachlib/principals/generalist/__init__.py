"""The Generalist, our principal for any learner. It carries its network's state through a shot."""

from dataclasses import dataclass, field

import numpy as np
import torch

from teachlib.agents.generated import N_SETTING
from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.incentive import Episodes, IncentiveGame, View
from teachlib.limits import SettingError
from teachlib.principals.generalist.network import Network, Outputs, new_network
from teachlib.principals.generalist.tally import Tally


class Follower:
    """A network that follows a batch of agents, step by step and from episode to episode."""

    def __init__(self, network: Network, game: IncentiveGame, n_agents: int) -> None:
        self.network, self.game = network, game
        self.tally = Tally(game, n_agents, is_first=True)
        self.state = network.blank(n_agents, game.n_arms)
        self.gaps: Floats = np.zeros((n_agents, game.n_arms), np.float32)
        self.setting: Floats = np.zeros((n_agents, N_SETTING), np.float32)

    def next_episode(self) -> None:
        """The agents start afresh, and so do the books. The state is all that a shot leaves."""
        self.tally = Tally(self.game, len(self.gaps), is_first=False)

    @torch.no_grad()
    def step(self) -> Outputs:
        self.features = self.tally.features(self.gaps, self.setting)
        arms, game = (torch.as_tensor(f[None], device=self.state[0].device) for f in self.features)
        outputs, self.state = self.network(arms, game, self.game.target, self.state)
        self.gaps = outputs.by_arm[0, ..., 1].numpy(force=True) / 3
        self.setting = outputs.setting[0].numpy(force=True)
        return outputs


@dataclass
class Generalist:
    """Pays the level that its network rates highest. It plays with any number of arms.

    Args:
        levels: Those that it was trained with. A game with others is refused.
        n_arms: For a network that shares nothing across arms, the only number that it can play.
        trained_in: The game that the weights come from, for the leaderboard to show.
    """

    weights: dict[str, Array] = field(repr=False)
    levels: tuple[float, ...] = IncentiveGame.levels
    n_arms: int | None = None
    trained_in: IncentiveGame | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.carried: Follower | None = None

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        for name, own in (("levels", self.levels), ("n_arms", self.n_arms or game.n_arms)):
            if own != getattr(game, name):
                raise SettingError(
                    f"These weights were trained with {name}={own}, and this game has "
                    f"{name}={getattr(game, name)}. Train in it, with GeneralistRun(game=game)."
                )
        self.follower = self.carried or Follower(self.network(), game, len(dice))
        self.carried = None

    def network(self) -> Network:
        network = new_network(len(self.levels), self.n_arms)
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        return network

    def act(self, view: View) -> Floats:
        if view.t > 1:
            self.follower.tally.observe(view.last_arm, view.last_level)
        return np.take(self.levels, self.follower.step().logits[0].numpy(force=True).argmax(axis=1))

    def after_shot(self, played: Episodes) -> None:
        self.follower.next_episode()
        self.carried = self.follower
