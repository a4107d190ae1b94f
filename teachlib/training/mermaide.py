"""MERMAIDE's methods in MERMAIDE's game: the episodes they train on, and the shots of a test."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np
import torch

from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats
from teachlib.games.incentive import Episodes, IncentiveGame, Population, View
from teachlib.principals.recurrent import RecurrentPrincipal
from teachlib.principals.rollout import Rollout
from teachlib.principals.variant import Variant
from teachlib.principals.weights import Weights, learnable, with_gradients
from teachlib.training.maml import Baseline, adapt, per_task


@dataclass
class Rollouts:
    """Plays new episodes with the same agents, each time it is called. The agents start afresh.

    An agent's episodes in one call share its luck and differ only in the policy's choices, so
    comparing them shows what those choices did. With `renewed_every`, new agents take over after
    that many calls.
    """

    game: IncentiveGame
    agent: Agent
    population: Population
    method: Variant
    world_model: Weights
    renewed_every: int | None = None
    _calls: "count[int]" = field(default_factory=count, init=False)

    def __call__(self, policy: Weights, episodes: int) -> Rollout:
        agents = self.population
        call = next(self._calls)
        if self.renewed_every:
            agents = self.game.draw(agents.dice.fork("renewed", call // self.renewed_every))
        agents = agents.fork("practice", call)
        own_dice = agents.dice.spawn(episodes)
        principal = RecurrentPrincipal(self.method, policy, self.world_model, True, own_dice)
        # The world model learns from MAML's shot, and not from its adapted episodes.
        principal.model_learns = episodes == 1 or not self.method.meta_learns
        played = self.game.play(self.agent, principal, agents.repeat(episodes))
        return _rollout(principal, played, len(agents))


def _rollout(principal: RecurrentPrincipal, played: Episodes, n_agents: int) -> Rollout:
    like = next(iter(principal.acting.weights.values()))
    choices, rewards, arms = (
        torch.tensor(part, device=like.device).unflatten(0, (n_agents, -1))
        for part in (np.transpose(principal.choices), played.rewards, played.arms)
    )
    return Rollout(principal.acting, choices, rewards.to(like), principal.guessing, arms.long())


@dataclass(kw_only=True)
class Adapting(RecurrentPrincipal):
    """The K-shot test's principal (Algorithm 2), for `game.play(..., shots=K)`.

    Each agent gets its own copy of the policy, which takes the step of `adapt` after each shot.
    The world model stays as it is.
    """

    baseline: Baseline | None
    rate: float
    model_learns: bool = field(default=False, compare=False)

    agents_at_once = 25  # Each agent has its own weights, and more would not fit in the cache.

    def act(self, view: View) -> Floats:
        if view.is_shot and view.t == 1:
            self._start_shot()
        return super().act(view)

    @with_gradients
    def _start_shot(self) -> None:
        weights = per_task(learnable(self.policy), len(self.dice))
        self.acting = self.start_policy(weights, learns=True)

    @with_gradients
    def after_shot(self, played: Episodes) -> None:
        shot = _rollout(self, played, len(self.dice))
        self.policy = adapt(self.method, shot, self.baseline, self.rate)

    def unadapted(self) -> RecurrentPrincipal:
        """The same principal, for a test without shots."""
        return RecurrentPrincipal(
            self.method, self.policy, self.world_model, trained_in=self.trained_in
        )
