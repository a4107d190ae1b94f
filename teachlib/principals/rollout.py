"""What a recurrent principal did in a batch of episodes, in the form that its losses need."""

from dataclasses import dataclass

from torch import Tensor

from teachlib.principals.gru import Pass


@dataclass(frozen=True)
class Rollout:
    """Episodes to learn from. `choices`, `rewards` and `arms` are `(agents, episodes, steps)`."""

    acting: Pass
    choices: Tensor
    rewards: Tensor
    guessing: Pass | None
    """The world model's pass, whose targets are `arms`."""
    arms: Tensor

    @property
    def returns(self) -> Tensor:
        """The undiscounted reward from each step on. A discount tends to teach "never pay"."""
        return self.rewards.flip(-1).cumsum(-1).flip(-1)

    def logits(self) -> Tensor:
        """The policy's logits at every choice, differentiable in its weights."""
        return self.acting.logits().unflatten(0, self.choices.shape[:2])

    def guesses(self) -> tuple[Tensor, Tensor]:
        """The world model's logits in each agent's first episode, and the arms then pulled.

        The other episodes share its luck, so they would cost more than they add.
        """
        assert self.guessing is not None
        return self.guessing.logits(every=self.arms.shape[1]), self.arms[:, 0]
