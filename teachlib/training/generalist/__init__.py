"""Trains the Generalist by PPO, on two episodes with each agent: a shot, and the one after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, smooth_l1_loss

from teachlib.agents.generated import N_SETTING, Generated
from teachlib.arrays import Floats
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, IncentiveState
from teachlib.limits import Checked, Count, Share
from teachlib.principals.generalist import Follower
from teachlib.principals.generalist.network import N_SUMMARY, Network, Outputs, State
from teachlib.principals.generalist.tally import N_GAME_FEATURES
from teachlib.principals.weights import with_gradients
from teachlib.progress import counted
from teachlib.training.generalist.practice import N_SECRETS, another_game, inside
from teachlib.training.ppo import advantages, clipped_loss

STRETCH = 25
"""Gradients flow back through so many steps, from the state that the network had in play."""

Steps = dict[str, Tensor]
"""Each begins `(steps, episodes)`."""


class Critic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        n_inputs = N_SUMMARY + N_GAME_FEATURES + N_SECRETS
        self.layers = nn.Sequential(
            nn.Linear(n_inputs, 96), nn.SiLU(), nn.Linear(96, 64), nn.SiLU(), nn.Linear(64, 1)
        )

    def forward(self, summary: Tensor, steps: Steps) -> Tensor:
        inputs = torch.cat([summary.detach(), steps["game"], steps["secrets"]], dim=2)
        time_left = steps["game"][..., 0]
        return self.layers(inputs)[..., 0] * (0.2 + 2 * time_left)


@dataclass(frozen=True)
class Stretches:
    """Play that is cut into stretches, with the network's state at the start of each."""

    steps: Steps
    starts: State
    target: int

    def minibatches(self, size: int, dice: Dice) -> Iterator["Stretches"]:
        order = dice.uniform(len(self.starts[0]))[0].argsort()
        for rows in torch.as_tensor(order, device=self.starts[0].device).split(size):
            steps = {name: each.index_select(1, rows) for name, each in self.steps.items()}
            yield Stretches(steps, tuple(part[rows] for part in self.starts), self.target)


@dataclass(frozen=True)
class Schooling(Checked):
    """The settings of the training, and its loop. Each update plays the given game, mostly with
    the paper's learners, and another game, mostly with generated ones.

    Args:
        agents: The number of agents in each of those two games.
        warm_start: The share of the updates in which the policy also imitates a rule, "pay if the
            coming pull would miss the target". Without that, it settles on paying too little at
            the start.
        broad: Whether it meets generated learners, or only the paper's two kinds.
        told: Whether training sees inside the agents, for the critic and for the model's guesses.
    """

    updates: Count = 240
    agents: Count = 64
    epochs: Count = 2
    minibatch: Count = 48
    rate: Share = 3e-3
    entropy: Share = 0.02
    gae_lambda: Share = 0.9
    model_weight: Share = 0.15
    warm_start: Share = 0.25
    broad: bool = True
    told: bool = True

    @with_gradients
    def train(
        self, network: Network, critic: Critic, game: IncentiveGame, dice: Dice, any_arms: bool
    ) -> Iterator[Floats]:
        """Train in place. Each update yields the mean scores, `(games, episodes)`."""
        weights = [*network.parameters(), *critic.parameters()]
        adam = torch.optim.Adam(weights, betas=(0.9, 0.99), eps=1e-5, fused=True)
        agents = [Generated(share if self.broad else 1) for share in (0.8, 0.1)]
        for update in counted(self.updates):
            luck = dice.fork("update", update)
            done = update / self.updates
            games = game, another_game(game, luck, any_arms)
            played = [
                self.play(network, critic, games[i], agents[i], luck.fork(i).spawn(self.agents))
                for i in range(2)
            ]
            adam.param_groups[0]["lr"] = self.rate * min(1, 1.5 * (1 - done))
            for _ in range(self.epochs):
                batches = [b for each, _ in played for b in each.minibatches(self.minibatch, luck)]
                for index in luck.uniform(len(batches))[0].argsort():
                    adam.zero_grad()
                    self.loss(network, critic, batches[index], done).backward()
                    nn.utils.clip_grad_norm_(weights, 1, error_if_nonfinite=True, foreach=True)
                    adam.step()
            yield np.array([scores for _, scores in played])

    @torch.no_grad()
    def play(
        self, network: Network, critic: Critic, game: IncentiveGame, agent: Generated, dice: Dice
    ) -> tuple[Stretches, Floats]:
        """Two episodes with a new agent for each stream, and the mean score of each.

        When `told`, the policy is not blamed for a miss that was a random pull. No policy can
        prevent those, so they would only add noise to the gradient.
        """
        agents = game.draw(dice)
        follower = Follower(network, game, len(dice))
        rows: list[dict[str, Any]] = []
        states = []
        scores = np.zeros(2)
        luck = dice.fork("principal")
        for episode in range(2):
            state = IncentiveState(game, agent, agents.fork(episode))
            for _ in range(game.horizon):
                states.append(follower.state)
                outputs = follower.step()
                truth, secrets = inside(state)
                chances = outputs.logits[0].softmax(dim=1).numpy(force=True)
                action = luck.choice(chances)
                by_chance = self.told & state.agent.explores  # type: ignore[attr-defined]
                scores[episode] += state.step(np.take(game.levels, action)).mean()
                follower.tally.observe(state.last_arm, state.last_level)
                misses = (state.last_arm != game.target) & ~by_chance
                rows.append(
                    {
                        "arms": follower.features[0],
                        "game": follower.features[1],
                        "truth": self.told * truth,
                        "secrets": self.told * secrets,
                        "action": action,
                        "chances": chances,
                        "pull": state.last_arm,
                        "summary": outputs.summary[0].numpy(force=True),
                        "reward": np.float32(-game.cost * state.last_level - misses),
                    }
                )
            follower.next_episode()
        device = follower.state[0].device
        steps = {n: torch.as_tensor(np.stack([r[n] for r in rows]), device=device) for n in rows[0]}
        return _cut(self._with_advantages(steps, critic), states, game.target), scores

    def _with_advantages(self, steps: Steps, critic: Critic) -> Steps:
        """Each episode is played for its own score, so the shot does not explore."""
        values = critic(steps.pop("summary"), steps)
        rewards = steps.pop("reward") / 10
        earned, expected = (each.unflatten(0, (2, -1)).mT for each in (rewards, values))
        gains = advantages(earned, expected, 1, self.gae_lambda).mT.flatten(0, 1)
        return steps | {"advantage": gains, "return": gains + values}

    def loss(self, network: Network, critic: Critic, batch: Stretches, done: float) -> Tensor:
        steps = batch.steps
        outputs, _ = network(steps["arms"], steps["game"], batch.target, batch.starts)
        logs, taken = outputs.logits.log_softmax(dim=2), steps["action"][..., None]
        log_ratios = logs.gather(2, taken) - steps["chances"].gather(2, taken).log()
        loss = clipped_loss(log_ratios.view(1, -1), steps["advantage"].view(1, -1), clip=0.2)[0]
        loss = loss + self.entropy * (1 - done) * (logs.exp() * logs).sum(dim=2).mean()
        loss = loss + smooth_l1_loss(critic(outputs.summary, steps), steps["return"])
        if done < self.warm_start:
            rule = (steps["pull"] != batch.target) * (logs.shape[2] - 1)
            imitation = cross_entropy(logs.flatten(0, 1), rule.flatten(), label_smoothing=0.1)
            loss = loss + (1 - done / self.warm_start) / 2 * imitation
        return loss + self.model_weight * model_loss(outputs, steps)


def model_loss(outputs: Outputs, steps: Steps) -> Tensor:
    """The world model's errors: on the coming pull, on each arm's leads, and on the setting."""
    pull = cross_entropy(outputs.by_arm[..., 0].flatten(0, 1), steps["pull"].flatten())
    leads = smooth_l1_loss(outputs.by_arm[..., 1:], steps["truth"], beta=0.2)
    setting = smooth_l1_loss(outputs.setting, steps["secrets"][..., :N_SETTING], beta=0.2)
    return pull + 3 * (leads + setting)


def _cut(steps: Steps, states: list[State], target: int) -> Stretches:
    """Steps after the last whole stretch are dropped. The first episode's end stands for them."""
    length = min(STRETCH, len(states))
    used = len(states) // length * length
    cut = {
        name: each[:used].unflatten(0, (-1, length)).transpose(0, 1).flatten(1, 2)
        for name, each in steps.items()
    }
    return Stretches(cut, tuple(map(torch.cat, zip(*states[:used:length], strict=True))), target)
