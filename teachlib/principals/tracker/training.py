"""How the Tracker trains: PPO on fresh agents, with a critic that may look inside them."""

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor, nn

from teachlib.agents.bandits import Mixture
from teachlib.arrays import Floats, Ints
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, IncentiveState, Population
from teachlib.principals.books import Books
from teachlib.principals.stacked import StackedMLP
from teachlib.principals.tracker import probe
from teachlib.principals.tracker.belief import Belief
from teachlib.principals.tracker.plan import plan
from teachlib.principals.tracker.summary import Summary, squash

N_PRIVILEGED = 20

PENALTIES, NOISES, ARMS = (0, 0, 0.5, 1, 1, 1, 2), (0.01, 0.01, 0.1, 0.3, "coin"), (5, 10, 10, 15)
"""What another game is drawn from."""


def privileged(state: IncentiveState, books: Books) -> Floats:
    """What only the critic sees: the agent's setting, how near its choice is to tipping, its coming
    pull, and the true plan. None of it depends on the level about to be paid, so advantages stay
    unbiased.
    """
    agent = state.agent
    target = state.game.target
    assert isinstance(agent, Mixture)
    episodes = books.episodes
    rewards = state.base_rewards
    gaps = rewards - rewards[:, [target]]
    counts, means, widths = map(state.in_game_order, (agent.counts, agent.means, agent.widths))
    bounds = np.where(counts > 0, state.in_game_order(agent.bounds()), rewards + 1)
    margins = bounds - bounds[:, [target]]
    margins[:, target] = -9  # Never the rival.
    rival = margins.argmax(axis=1)
    excess = np.maximum(gaps, 0)
    is_hit = state.next_arm == target
    seen = np.where(counts > 0, means - books.shifts, rewards)
    ahead = plan(books, seen - seen[:, [target]], agent.beta, agent.epsilon)
    rows = [
        3 * agent.beta,
        4 * agent.epsilon,
        2 * excess.max(axis=1),
        excess.sum(axis=1) / 2,
        gaps.mean(axis=1) * 2,
        squash(margins[episodes, rival]),
        squash((np.maximum(margins, 0) * counts).sum(axis=1), 0.3),
        np.clip(1 + 10 * margins, 0, 1).sum(axis=1) / 2,
        widths[episodes, rival],
        2 * excess[episodes, rival],
        is_hit,
        widths[episodes, state.next_arm],
        2 * excess[episodes, state.next_arm],
        np.where(is_hit, 0, squash(margins[episodes, state.next_arm])),
        ahead.cost / 30,
        squash(ahead.cost, 5),
        squash(ahead.cost_unlifted - ahead.cost, 5),
        squash(ahead.on_target, 5),
        squash(ahead.pulls[episodes, state.next_arm], 1),
        agent.explores,
    ]
    return np.array(rows, np.float32).T


def another_game(game: IncentiveGame, dice: Dice) -> IncentiveGame:
    """The game with some other penalty, noise, arms and target. A table keeps its arms."""
    penalty = dice.pick(PENALTIES)
    noise = dice.pick(NOISES)
    if game.base_rewards is not None:  # Its rewards may be no coin's chances.
        return replace(game, penalty=penalty, noise=game.noise if noise == "coin" else noise)
    n_arms = dice.pick(ARMS)
    return replace(
        game, penalty=penalty, noise=noise, n_arms=n_arms, target=dice.pick(range(n_arms))
    )


def after_a_shot(game: IncentiveGame, agent: Mixture, agents: Population) -> Belief:
    state = IncentiveState(game, agent, agents.fork("shot"))
    belief = Belief(game, len(agents))
    for _ in range(game.horizon):
        state.step(probe(belief))
        belief.observe(state.last_arm, state.last_level)
    belief.restart()
    return belief


@dataclass
class TrackerMDP:
    """MERMAIDE's game for PPO. Its features end with `N_PRIVILEGED` columns for the critic alone.

    A step's reward is minus the payment's cost, and minus 1 for a deliberate miss. That is the
    score less a term that no policy can change, and spares the gradient the luck of random pulls.
    `scores` holds the true ones.

    Args:
        informed, abroad: The shares of the episodes that follow a shot, and that are played in
            `another_game`.
    """

    game: IncentiveGame
    agent: Mixture
    informed: float = 0
    abroad: float = 0

    @property
    def horizon(self) -> int:
        return self.game.horizon

    @property
    def n_actions(self) -> int:
        return len(self.game.levels)

    def reset(self, dice: Dice) -> Floats:
        shots, away = (int(share * len(dice)) for share in (self.informed, self.abroad))
        parts = np.split(np.arange(len(dice)), [shots, shots + away])
        games = self.game, another_game(self.game, dice[:1].fork("game")), self.game
        self.groups = [
            (rows, *self._start(game, dice[rows], with_shot))
            for rows, game, with_shot in zip(parts, games, (True, False, False), strict=True)
            if len(rows)
        ]
        self.scores = np.zeros(len(dice))
        return self._features()

    def _start(
        self, game: IncentiveGame, dice: Dice, with_shot: bool
    ) -> tuple[IncentiveState, Summary]:
        agents = game.draw(dice)
        belief = after_a_shot(game, self.agent, agents) if with_shot else None
        summary = Summary(game, len(dice), belief=belief)
        return IncentiveState(game, self.agent, agents), summary

    def step(self, actions: Ints) -> tuple[Floats, Floats]:
        rewards = np.empty(len(actions))
        for rows, state, summary in self.groups:
            assert isinstance(state.agent, Mixture)
            refuses = ~state.agent.explores & (state.next_arm != state.game.target)
            self.scores[rows] += state.step(np.take(self.game.levels, actions[rows]))
            rewards[rows] = -self.game.cost * state.last_level - refuses
            summary.observe(state.last_arm, state.last_level)
        return self._features(), rewards

    def _features(self) -> Floats:
        blocks = []
        for _, state, summary in self.groups:
            for_critic = privileged(state, summary.books)
            features = summary.features(summary.plan_ahead())
            blocks.append(np.hstack([features, for_critic], dtype=np.float32))
        return np.vstack(blocks)


class TrackerNetworks(nn.Module):
    """An actor that is shown no privileged features, and a critic that is."""

    def __init__(
        self, n_features: int, hidden: tuple[int, ...], n_actions: int, dice: Dice
    ) -> None:
        super().__init__()
        sizes = n_features - N_PRIVILEGED, *hidden, n_actions
        self.policy = StackedMLP(sizes, dice.fork("actor"), gain=0.01)
        self.critic = StackedMLP([n_features, *hidden, 1], dice.fork("critic"))

    def actor(self, features: Tensor) -> Tensor:
        return self.policy(features[..., :-N_PRIVILEGED])

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        # The loss still to come grows with the time left, which is the first feature.
        return self.actor(features), self.critic(features)[..., 0] * (features[..., 0] + 0.05)
