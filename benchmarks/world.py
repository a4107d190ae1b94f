"""One principal's training on FrozenLake, against Stable-Baselines3 through the Gymnasium adapter.

Both have the same features, networks, batch sizes, epochs and one thread.
"""

from dataclasses import replace
from functools import partial

import gymnasium
import torch

from benchmarks.ppo import matching_ppo, rates_of_one
from teachlib.games.tabular import TabularWorld
from teachlib.games.tabular_gym import teaching_env
from teachlib.runs.tabular import WORLD_PPO, TabularRun

UPDATES = 3


def system_reward(state: int, action: int, arrival: int, reward: float, done: bool) -> float:
    return 10 if reward > 0 else -done


def measure() -> str:
    torch.set_num_threads(1)
    world = TabularWorld.from_gymnasium(gymnasium.make("FrozenLake-v1"), system_reward)
    run = TabularRun(world, replace(WORLD_PPO, updates=UPDATES, anneal=False))
    ours, theirs = rates_of_one(run, matching_ppo(run, partial(teaching_env, world), seed=0))
    return (
        f"world: one principal on FrozenLake trains at {ours:,.0f} steps/s, "
        f"and at {theirs:,.0f} in Stable-Baselines3; ratio {ours / theirs:.1f}"
    )
