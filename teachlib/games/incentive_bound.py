"""A score that no principal can beat in MERMAIDE's game, even one that sees everything.

Take the last step at which the agent chose the target on its merits. At that step the target led
every rival. So each rival's gap had been closed: by payments on the target, which had lifted its
mean by some `lift`; by payments on the rival; or, under UCB, by pulls that wore its bonus down.
Each costs a known amount, and the bound takes the cheapest mix. The leaderboard derives it.
"""

import math

import numpy as np

from teachlib.agents.bandits import UCB, EpsilonGreedy
from teachlib.agents.protocol import Agent
from teachlib.arrays import Floats
from teachlib.games.incentive import IncentiveGame, IncentiveState, Population
from teachlib.limits import SettingError

_DEVIATIONS = 4 * math.sqrt(2)  # Noise may close a gap by four deviations of two single rewards.
_GRAIN = 0.005


def upper_bound(game: IncentiveGame, agent: Agent, population: Population) -> Floats:
    """The bound for each agent of the population, given its luck."""
    if game.penalty != 1 or max(game.levels) != 1 or game.noise == "coin":
        raise SettingError("the bound is derived for penalty 1, top level 1 and Gaussian noise")
    game.require_plain("The bound")
    rivals = np.delete(population.base_rewards, game.target, axis=1)
    gaps = rivals - population.base_rewards[:, [game.target]] - _DEVIATIONS * game.noise
    if isinstance(agent, UCB):
        decisive = 3 + agent.beta * math.sqrt(math.log(game.horizon))  # Wider gaps change nothing.
        gaps = gaps.clip(-decisive, decisive)
        return _against_ucb(game, agent.beta, gaps)
    if isinstance(agent, EpsilonGreedy):
        return _against_greedy(game, IncentiveState(game, agent, population), gaps)
    raise SettingError(f"the bound is derived for UCB and EpsilonGreedy, not for {agent}")


def _against_ucb(game: IncentiveGame, beta: float, gaps: Floats) -> Floats:
    """Every rounding favours the principal, so the grids cannot break the bound."""
    lifts = np.linspace(0, 1, 41) ** 2
    lowest = gaps.min() - 1 - beta * math.sqrt(math.log(game.horizon)) - _GRAIN
    behind = np.arange(lowest, gaps.max() + _GRAIN, _GRAIN)
    best = np.ones(len(gaps))
    for hits in range(1, game.horizon - game.n_arms + 1):  # Pulls of the target before the last.
        losses = _rival_losses(game, behind, beta, math.log(hits + game.n_arms))
        leads = lifts[1:] + beta * math.sqrt(math.log(game.horizon) / hits)
        ahead = ((gaps.T[..., None] - (leads + lowest)) / _GRAIN).astype(np.int32)
        left = np.minimum(hits + 1, game.horizon - losses[ahead].sum(axis=0))
        scores = left - game.cost * hits * lifts[:-1]
        best = np.maximum(best, scores.max(axis=1))
    return best


def _rival_losses(game: IncentiveGame, gaps: Floats, beta: float, log_time: float) -> Floats:
    """What a rival costs at least, in lost pulls and payments, by how far it is ahead.

    From the fewest pulls at which a payment of 1 will do, to the fewest at which none is needed,
    the cost is concave in the pulls, and then it rises. So only those two ends need be tried.
    """
    room = np.maximum([1 - gaps, -gaps], 1e-12)  # For the rival's bonus, at either end.
    ends = np.rint(log_time * (beta / room) ** 2)
    pulls = np.vstack([ends - 1, ends, ends + 1]).clip(1, game.horizon - 1)
    needs = gaps + beta * np.sqrt(log_time / pulls)
    return np.where(needs <= 1, pulls * (1 + game.cost * np.maximum(needs, 0)), np.inf).min(axis=0)


def _against_greedy(game: IncentiveGame, state: IncentiveState, gaps: Floats) -> Floats:
    """Random pulls are the same under every principal, so one unpaid episode reveals them."""
    assert isinstance(state.agent, EpsilonGreedy)
    lifts = np.clip(np.c_[np.zeros(len(gaps)), gaps], 0, 1)  # The best lift is one of these.
    needs = np.maximum(gaps[:, None] - lifts[..., None], 0)
    at_random = np.zeros((len(gaps), game.n_arms))
    best = np.ones(len(gaps))
    for t in range(1, game.horizon + 1):
        pulls = np.maximum(np.delete(at_random, game.target, axis=1), 1)
        earlier_hits = t - 1 - pulls.sum(axis=1, keepdims=True)
        on_rivals = np.einsum("ela,ea->el", needs, pulls)
        scores = 1 + earlier_hits * (1 - game.cost * lifts) - game.cost * on_rivals
        lucky = state.agent.explores & (state.next_arm == game.target)
        best = np.where(state.agent.explores, best + lucky, np.maximum(best, scores.max(axis=1)))
        at_random[np.arange(len(gaps)), state.next_arm] += state.agent.explores
        state.step(np.zeros(len(gaps)))
    return best
