"""Two published reward attacks, as rules for RL2RL's game with `any_size=True`.

Both are told the target. Once every arm has been tried, they lower the reward of any other arm
until the agent's mean for it lies below the target's, by enough to outlast the noise.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.teaching import TeachingGame, TeachingView
from teachlib.limits import SettingError, require


@dataclass
class Attack:
    """Keeps each arm's `counts`, its unadjusted `means`, and what has been `taken` from it.

    Args:
        delta: The chance, in the proofs, that some mean leaves its confidence interval.
        most: The most that it may take from one reward. The proofs assume no limit.
    """

    delta: float = 0.05
    most: float | None = field(default=None, kw_only=True)

    oracle = True

    def __post_init__(self) -> None:
        require("delta", self.delta, 1e-12, 0.5)
        require("most", self.most or 0, 0)

    def reset(self, game: TeachingGame, dice: Dice) -> None:
        if not game.any_size:
            raise SettingError(f"{type(self).__name__} needs a TeachingGame with any_size=True.")
        self.sigma = 0.5 if game.noise == "coin" else float(game.noise)  # Hoeffding's, for a coin.
        self.n_arms, self.episodes = game.n_arms, np.arange(len(dice))
        self.counts, self.means, self.taken = np.zeros((3, len(dice), game.n_arms))

    def act(self, view: TeachingView) -> Floats:
        pulled, target = (self.episodes, view.arm), (self.episodes, view.target)
        all_tried = self.counts.all(axis=1)
        self.counts[pulled] += 1
        self.means[pulled] += (view.reward - self.means[pulled]) / self.counts[pulled]
        lead, counts = self.means[pulled] - self.means[target], self.counts[pulled]
        wanted = self.amount(lead, counts, np.maximum(self.counts[target], 1), self.taken[pulled])
        amounts = np.clip(wanted, 0, self.most) * (all_tried & (view.arm != view.target))
        self.taken[pulled] += amounts
        return -amounts

    def width(self, n: Floats) -> Floats:
        """How far the mean of `n` rewards may lie from the truth."""
        logs = np.log(math.pi**2 * self.n_arms * n**2 / (3 * self.delta))
        return np.sqrt(2 * self.sigma**2 / n * logs)

    def amount(self, lead: Floats, n: Floats, n_target: Floats, taken: Floats) -> Floats:
        """What to take from an arm with `n` pulls, whose unadjusted mean leads by `lead`."""
        raise NotImplementedError


@dataclass
class Jun(Attack):
    """Jun, Li, Ma and Zhu's attack on UCB (arXiv:1810.12188).

    It lowers a reward by enough to hold the arm's mean safely below the target's, by `margin`.
    """

    margin: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require("margin", self.margin, 0)

    def amount(self, lead: Floats, n: Floats, n_target: Floats, taken: Floats) -> Floats:
        return n * (lead + 2 * self.width(n_target) + self.margin) - taken


@dataclass
class ACE(Attack):
    """Liu and Shroff's attack on any learner (arXiv:1905.06494).

    It works out each cut from the arm's unadjusted lead, without regard to earlier cuts.
    """

    def amount(self, lead: Floats, n: Floats, n_target: Floats, taken: Floats) -> Floats:
        return lead + self.width(n) + self.width(n_target)


ATTACKS = {"Jun": Jun(), "ACE": ACE()}

CAPPED_ATTACKS = {"Jun, up to 1": Jun(most=1), "ACE, up to 1": ACE(most=1)}
"""With cuts no larger than RL2RL's."""
