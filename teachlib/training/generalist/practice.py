"""The Generalist's practice: the games that it meets, and what only training sees of each agent."""

from dataclasses import replace

import numpy as np

from teachlib.agents.generated import N_SETTING, Generated
from teachlib.arrays import Array, Floats
from teachlib.dice import Dice
from teachlib.games.incentive import IncentiveGame, IncentiveState

N_SECRETS = N_SETTING + 18

_NEVER = -9  # A margin so low that the target is never its own rival.


def another_game(game: IncentiveGame, dice: Dice, any_arms: bool) -> IncentiveGame:
    """The game with another noise and order of first tries. One time in three, more changes."""
    is_own = game.base_rewards is not None  # A table fixes the arms, and may not suit coins.
    noise = dice.pick([0.01, 0.03, 0.1, 0.1, 0.3, game.noise if is_own else "coin"])
    other = replace(game, ties="random", noise=noise)
    if dice.pick([True, True, False]):
        return other
    if any_arms and not is_own:
        n_arms = dice.pick([3, 5, 7, 10, 14, 20])
        other = replace(
            other, n_arms=n_arms, target=dice.pick(range(n_arms)), ties=dice.pick(["random", None])
        )
    return replace(
        other,
        horizon=max(int(game.horizon * dice.pick([0.25, 0.5, 1, 1.5])), 1),
        penalty=dice.pick([0, 0.5, 1, 1, 1, 2]),
        cost=game.cost * dice.pick([0.5, 1, 1, 1, 2]),
    )


def inside(state: IncentiveState) -> tuple[Floats, Floats]:
    """The truth behind the network's two guesses for each arm, and the critic's secrets.

    The principal never sees these. The secrets begin with the agent's setting.
    """
    agent = state.agent
    target = [state.game.target]
    base = state.base_rewards
    assert isinstance(agent, Generated)
    indices, values, pulls = map(state.in_game_order, (agent.indices, agent.values, agent.weights))
    gaps = base - base[:, target]
    margins = indices - indices[:, target]
    truth = np.stack([3 * gaps, np.arcsinh(10 * margins) / 2], axis=-1, dtype=np.float32)
    margins[:, target] = _NEVER
    is_hit = state.next_arm == target
    secrets: list[Array] = [agent.setting, is_hit, is_hit | agent.explores, 2 * gaps.max(axis=1)]
    for arm in (margins.argmax(axis=1), state.next_arm):
        secrets += [truth[agent.rows, arm], 1 / np.sqrt(pulls[agent.rows, arm] + 0.5)]

    # Once the payments on it have worn off, the target is worth its base reward again.
    lasting = np.where(pulls > 0, values, base) - base[:, target]
    secrets.append(np.arcsinh((lasting * pulls)[:, target] / 5))
    lasting[:, target] = _NEVER
    with_bonus = lasting + 2.2 * agent.beta[:, None] / np.sqrt(np.maximum(pulls, 1))
    debts = [gaps, lasting + 0.5]
    debts += [each * times for each in (margins, lasting, with_bonus) for times in (1, pulls)]
    secrets.append(np.arcsinh(np.maximum(debts, 0).sum(axis=2).T) / 2)
    return truth, np.column_stack(secrets).astype(np.float32)
