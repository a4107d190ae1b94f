"""The Generalist's network: a world model that all arms share, and a policy on its state."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from teachlib.agents.generated import N_SETTING
from teachlib.principals.generalist.tally import N_ARM_FEATURES, N_GAME_FEATURES
from teachlib.principals.weights import seeded

State = tuple[Tensor, ...]
"""The memories of the LSTMs. Each has a row for each episode."""

_ARM, _WIDTH, _WHOLE = 32, 64, 32
N_SUMMARY = _WIDTH + _WHOLE

_GAINS = (5.0, 2.0, 2.0)  # States lie between -1 and 1, and a sure forecast needs more.


class Outputs(NamedTuple):
    """Each begins `(steps, episodes)`."""

    logits: Tensor
    """The policy's, for each level."""
    by_arm: Tensor
    """`(arms, 3)`: the logit of the coming pull, and guesses at the arm's lead over the target,
    in its base reward (times 3) and in the agent's eyes."""
    setting: Tensor
    """A guess at `Generated.setting`."""
    summary: Tensor
    """What the policy reads."""


def _lstm(n_inputs: int, size: int) -> nn.LSTM:
    """Its units start with memories from two steps to fifty, by the bias of the forget gate."""
    lstm = nn.LSTM(n_inputs, size)
    lstm.get_parameter("bias_hh_l0").data.chunk(4)[1].copy_(torch.linspace(0, 4, size))
    return lstm


def _policy(n_levels: int) -> nn.Module:
    return nn.Sequential(nn.Linear(N_SUMMARY, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, n_levels))


class Shared(nn.Module):
    """One LSTM follows each arm, and another reads the target's state and the rivals', pooled."""

    def __init__(self, n_levels: int) -> None:
        super().__init__()
        self.arm = _lstm(N_ARM_FEATURES, _ARM)
        self.guess, self.direct = nn.Linear(_ARM, 3), nn.Linear(N_ARM_FEATURES, 3, bias=False)
        self.mix = nn.Linear(3 * _ARM + 2 * N_ARM_FEATURES + N_GAME_FEATURES + 3, _WIDTH)
        self.whole, self.setting = _lstm(_WIDTH, _WHOLE), nn.Linear(_WHOLE, N_SETTING)
        self.policy = _policy(n_levels)

    def blank(self, n_episodes: int, n_arms: int) -> State:
        zeros = self.mix.weight.new_zeros
        return *zeros(2, n_episodes, n_arms, _ARM), *zeros(2, n_episodes, _WHOLE)

    def forward(
        self, arms: Tensor, game: Tensor, target: int, state: State
    ) -> tuple[Outputs, State]:
        """`arms` and `game` are a `Tally`'s features, with steps as their first axis."""
        memory = tuple(part.flatten(0, 1)[None] for part in state[:2])
        states, memory = self.arm(arms.flatten(1, 2), memory)
        states = states.unflatten(1, arms.shape[1:3])
        by_arm = (self.guess(states) + self.direct(arms) / 2) * arms.new_tensor(_GAINS)

        is_target = arms[..., :1]
        rivals = by_arm - 1e4 * is_target
        likely, alike = rivals[..., 0].softmax(dim=2), (1 - is_target[..., 0]) / arms.shape[2]
        weights = torch.stack([likely, alike], dim=2)
        pooled = [
            states[:, :, target],
            arms[:, :, target],
            (weights @ states).flatten(2),
            (weights[:, :, :1] @ arms).flatten(2),
            2 * by_arm[..., 0].softmax(dim=2)[:, :, target, None] - 1,
            rivals[..., 1:].amax(dim=2),
        ]
        now = self.mix(torch.cat([*pooled, game], dim=2)).relu()
        past, whole = self.whole(now, tuple(part[None] for part in state[2:]))
        summary = torch.cat([now, past], dim=2)
        state = *(part.view_as(state[0]) for part in memory), *(part[0] for part in whole)
        return Outputs(self.policy(summary), by_arm, self.setting(past), summary), state


class Unshared(nn.Module):
    """RL2 (Duan et al., 2016): one larger LSTM, which reads all the arms' features side by side."""

    def __init__(self, n_levels: int, n_arms: int) -> None:
        super().__init__()
        n_inputs = n_arms * N_ARM_FEATURES + N_GAME_FEATURES
        self.mix = nn.Linear(n_inputs, N_SUMMARY)
        self.whole = _lstm(N_SUMMARY, N_SUMMARY)
        self.guess = nn.Linear(N_SUMMARY, 3 * n_arms)
        self.direct = nn.Linear(n_inputs, 3 * n_arms, bias=False)
        self.setting = nn.Linear(N_SUMMARY, N_SETTING)
        self.policy = _policy(n_levels)

    def blank(self, n_episodes: int, n_arms: int) -> State:
        return tuple(self.mix.weight.new_zeros(2, n_episodes, N_SUMMARY))

    def forward(
        self, arms: Tensor, game: Tensor, target: int, state: State
    ) -> tuple[Outputs, State]:
        inputs = torch.cat([arms.flatten(2), game], dim=2)
        now = self.mix(inputs).relu()
        past, memory = self.whole(now, tuple(part[None] for part in state))
        summary = now + past
        guesses = (self.guess(summary) + self.direct(inputs) / 2).unflatten(2, (-1, 3))
        by_arm = guesses * arms.new_tensor(_GAINS)
        outputs = Outputs(self.policy(summary), by_arm, self.setting(past), summary)
        return outputs, tuple(part[0] for part in memory)


Network = Shared | Unshared


def new_network(n_levels: int, n_arms: int | None, seed: int = 0) -> Network:
    """A shared one, unless it is for just `n_arms`. PyTorch's generator is left as it was."""
    with seeded(seed):
        return (Shared(n_levels) if n_arms is None else Unshared(n_levels, n_arms)).float()
