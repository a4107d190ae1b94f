"""MERMAIDE's principal and its learned baselines: a recurrent policy, and maybe a world model."""

from dataclasses import dataclass, field

import numpy as np

from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, View, require_same_game
from teachlib.principals.gru import Pass, start_pass
from teachlib.principals.modules import built
from teachlib.principals.variant import Seen, Variant, checked_features, policy_shape
from teachlib.principals.weights import Weights
from teachlib.principals.world_model import WorldModel, history


@dataclass(frozen=True)
class Method(Variant):
    """A variant that changes only the policy's inputs and whether MAML trains it (Appendix B.4)."""

    inputs: tuple[str, ...] = field()
    meta_learns: bool = field()


HISTORY = ("last arm", "last level")
"""The world model's inputs."""

METHODS = {
    "MF-RL": Method(HISTORY, meta_learns=False),
    "MF-MAML": Method(HISTORY, meta_learns=True),
    "SB-RL": Method(("next arm",), meta_learns=False),
    "SB-MAML": Method(("next arm",), meta_learns=True),
    "WM-RL": Method(("predicted arm",), meta_learns=False),
    "MERMAIDE": Method((*HISTORY, "predicted arm"), meta_learns=True),
}


def sample(logits: Floats, dice: Dice) -> Ints:
    """A draw from the softmax of each row."""
    return (logits - np.log(-np.log(dice.uniform(logits.shape[1])))).argmax(axis=1)


@dataclass
class RecurrentPrincipal:
    """Samples a level from the policy at each step. The world model guesses the coming pull first.

    Args:
        world_model: The weights of a `WorldModel`, or none.
        taped: Remember these episodes, to learn from them.
        own_dice: Dice for the policy, where episodes that share their luck should differ in play.
        trained_in: The game that the weights come from, if known.
        model_learns: Whether `taped` covers the world model too.
    """

    method: Variant
    policy: Weights
    world_model: Weights
    taped: bool = False
    own_dice: Dice | None = None
    trained_in: IncentiveGame | None = field(default=None, compare=False)
    model_learns: bool = field(default=True, compare=False)

    @property
    def oracle(self) -> bool:
        return self.method.oracle

    def reset(self, game: IncentiveGame, dice: Dice) -> None:
        require_same_game(self.trained_in, game)
        self.game = game
        self.dice = self.own_dice or dice
        self.levels = np.array(game.levels)
        self.shape = policy_shape(self.method, game)
        self.acting = self.start_policy(self.policy, self.taped)
        self.guessing = None
        if self.world_model:
            model = WorldModel(game, self.world_model, network=self.method.world_network)
            self.guessing = model.follow(len(dice), self.taped and self.model_learns)
        self.pulled = np.empty((len(dice), game.horizon), int)
        self.paid = np.empty((len(dice), game.horizon))
        self.guesses: list[Ints] = []
        self.choices: list[Ints] = []  # A budget may cut the level that was chosen.

    def start_policy(self, weights: Weights, learns: bool) -> Pass:
        """The policy's pass through the episodes that are about to be played."""
        module = built(self.method.policy_network, *self.shape)
        return start_pass(weights, len(self.dice), learns * self.game.horizon, module)

    def act(self, view: View) -> Floats:
        self.pulled[:, view.t - 1] = view.last_arm
        self.paid[:, view.t - 1] = view.last_level
        foreseen = None
        if self.guessing:
            foreseen = self.guessing.step(history(self.game, view.last_arm, view.last_level))
            self.guesses.append(foreseen.argmax(axis=1))
        next_arm = view.next_arm if self.oracle else None
        seen = Seen(self.game, self.pulled[:, : view.t], self.paid[:, : view.t], next_arm, foreseen)
        logits = self.acting.step(checked_features(self.method, seen, self.shape[0]))
        self.choices.append(sample(logits, self.dice))
        return self.levels[self.choices[-1]]
