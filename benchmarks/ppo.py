"""Table I's training: a stack of principals against Stable-Baselines3, which trains one at a time.

Both have the same networks, batch sizes, epochs and one thread. Stable-Baselines3 plays through the
Gymnasium adapter, one copy for each agent of an update, as a reader's own library would.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import gymnasium
import stable_baselines3
import torch
from stable_baselines3.common.vec_env import DummyVecEnv

from teachlib.games.gym import BanditTeaching, OneEpisode
from teachlib.runs.rl2rl import GROUP, TeachingRun
from teachlib.runs.tabular import TabularRun
from teachlib.training.ppo import PPO

UPDATES = 6


def reference_ppo(run: TeachingRun, environment: int) -> stable_baselines3.PPO:
    """Stable-Baselines3's PPO in one of the run's bandits."""
    return matching_ppo(run, partial(BanditTeaching, environment, **vars(run.game)), environment)


def matching_ppo(
    run: TeachingRun | TabularRun, new_env: Callable[[], OneEpisode], seed: int
) -> stable_baselines3.PPO:
    """Stable-Baselines3's PPO with the settings of a run that does not anneal."""
    ours = run.learner
    horizon = new_env().mdp.horizon

    def make() -> gymnasium.Env:
        return gymnasium.wrappers.TransformReward(new_env(), lambda y: ours.reward_scale * y)

    return stable_baselines3.PPO(
        "MlpPolicy",
        DummyVecEnv([make] * ours.agents_per_update),
        learning_rate=ours.learning_rate,
        n_steps=horizon,
        batch_size=horizon * ours.agents_per_update // ours.minibatches,
        n_epochs=ours.epochs,
        gamma=ours.discount,
        gae_lambda=ours.gae_lambda,
        clip_range=ours.clip,
        ent_coef=ours.entropy,
        vf_coef=ours.value_weight,
        max_grad_norm=ours.max_gradient_norm,
        policy_kwargs={"net_arch": list(run.hidden), "activation_fn": torch.nn.Tanh},
        seed=seed,
        device="cpu",
    )


def rates(run: TeachingRun) -> tuple[float, float]:
    """Steps a second, ours in the whole stack and theirs."""
    ours, theirs = rates_of_one(run, reference_ppo(run, 0))
    return run.count * ours, theirs


def rates_of_one(
    run: TeachingRun | TabularRun, reference: stable_baselines3.PPO
) -> tuple[float, float]:
    """One principal's steps a second, ours and theirs, at their quickest. They take turns."""
    steps = reference.n_envs * reference.n_steps
    updates = run.start()[2]
    ours, theirs = [], []
    for _ in range(run.learner.updates):
        started = time.process_time()
        next(updates)
        between = time.process_time()
        reference.learn(steps, reset_num_timesteps=False)
        ours.append(between - started)
        theirs.append(time.process_time() - between)
    return steps / min(ours), steps / min(theirs)


def measure() -> str:
    torch.set_num_threads(1)
    run = TeachingRun(learner=PPO(UPDATES, anneal=False), count=GROUP)
    heavy = replace(run, hidden=(64, 64), learner=replace(run.learner, epochs=4, minibatches=4))
    (ours, theirs), (heavy_ours, heavy_theirs) = rates(run), rates(heavy)
    return (
        f"ppo: with 64-64 networks and 4 epochs, {heavy_ours / heavy_theirs:.1f}x; with the book's "
        f"settings, {ours:,.0f} steps/s in a stack of {run.count}, "
        f"{theirs:,.0f} in Stable-Baselines3; ratio {ours / theirs:.1f}"
    )
