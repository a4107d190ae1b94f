import numpy as np
import pytest
import torch

from teachlib.dice import Dice
from teachlib.games.teaching import Environments, TeachingGame
from teachlib.games.teaching_exact import ExactTeaching
from teachlib.games.teaching_mdp import Summary, TeachingMDP, Truncated
from teachlib.principals.baselines import BASELINES
from teachlib.runs.rl2rl import TeachingRun
from teachlib.training.experience import evaluate
from teachlib.training.ppo import PPO

Y = -2  # Its place among the features.
SMALL = TeachingGame(alpha=0.25, horizon=6, n_arms=2, noise="coin")


def observations(game, features, environments, actions):
    mdp = TeachingMDP(game, features, environments)
    first = mdp.reset(environments.dice)
    return np.array([first, *(mdp.step(np.array(step))[0] for step in actions)])


@pytest.mark.parametrize("features", [Summary(), Truncated(3)], ids=repr)
def test_nothing_but_y_tells_the_principal_the_target(features):
    game = TeachingGame(horizon=30)
    one = game.environments(20)
    other = Environments(one.means, (one.targets + 1) % 5, one.dice[:])
    actions = np.random.default_rng(0).integers(3, size=(29, 20))
    seen = [observations(game, features, bandits, actions) for bandits in (one, other)]
    assert (np.delete(seen[0], Y, axis=2) == np.delete(seen[1], Y, axis=2)).all()
    assert (seen[0][..., Y] != seen[1][..., Y]).any(axis=0).all()


def test_training_is_blind_to_the_target_once_y_is_hidden():
    class WithoutY(TeachingMDP):
        def reset(self, dice):
            return np.delete(super().reset(dice), Y, axis=1)

        def step(self, actions):
            y = self.state.system_reward
            features, outcomes = super().step(actions)
            return np.delete(features, Y, axis=1), outcomes - y

    game, weights = TeachingGame(horizon=10), []
    for target in (0, 3):
        bandit = game.environments(1)
        bandit.targets[:] = target
        network = PPO().network(17, [8], 3, bandit.dice)
        list(PPO(2).train(WithoutY(game, Summary(), bandit), network, bandit.dice))
        weights.append(network.actor.weights)
    assert weights[0].equal(weights[1])


def test_features_by_hand():
    game = TeachingGame(horizon=4, n_arms=2, noise=0)
    bandit = Environments(np.array([[0.8, 0.3]]), np.array([1]), Dice.seeded(0, 1))
    # Arm 0 is shown as -0.2, then arm 1 as 1.3 and as 0.3, and arm 1 is pulled again.
    actions, present = [[0], [2], [1]], [0, 1, 0.3, 1, 1]
    summary = observations(game, Summary(), bandit, actions)[-1, 0]
    assert summary == pytest.approx([-0.2, 0.8, 0.25**0.5, 0.5**0.5, *present])
    recent = observations(game, Truncated(2), bandit, actions)[-1, 0]
    assert recent == pytest.approx([0, 1, 0.3, 0, 1, 1.3, *present])


def test_the_mdp_and_the_rules_meet_the_same_agents():
    game = TeachingGame(alpha=0.5, horizon=30)
    bandits = game.environments(3)

    def baseline_1(features):
        return 100 * (features[..., [Y]] - 0.5) * features.new_tensor([-1, 1, 0])

    played = evaluate(TeachingMDP(game, Summary(), bandits), baseline_1, 3, bandits.test_agents(5))
    assert played.mean(axis=1) == pytest.approx(
        game.play(BASELINES["Baseline1"], bandits, 5).at(0.5)
    )


@pytest.mark.parametrize("rule", BASELINES.values(), ids=BASELINES)
def test_exact_values_of_the_rules_agree_with_simulation(rule):
    exact = ExactTeaching(SMALL, SMALL.environments(3))
    on, off = np.equal.outer([rule.on_target, rule.off_target], [-1, 0, 1])
    hits = (stage.arm == exact.environments.targets[:, None] for stage in exact.stages)
    values = exact.values([np.where(hit[..., None, None], on, off) for hit in hits])
    simulated = SMALL.play(rule, exact.environments, 20_000).at(SMALL.alpha)
    assert values == pytest.approx(simulated, abs=0.03)
    assert (values < exact.values()).all()


def test_exact_value_of_a_network_agrees_with_simulation():
    run = TeachingRun(SMALL, count=3)
    mdp, actor, _ = run.start()
    actor.requires_grad_(False).weights *= 8  # Far from uniform, so that every feature matters.
    exact = ExactTeaching(SMALL, run.environments)
    policy = [
        actor(torch.tensor(stage).flatten(1, 2)).softmax(2).unflatten(1, (-1, 2)).numpy()
        for stage in exact.features()
    ]
    simulated = evaluate(mdp, actor, 3, run.environments.test_agents(20_000)).mean(axis=1)
    assert exact.values(policy) == pytest.approx(simulated, abs=0.03)


def test_the_best_value_agrees_with_a_search_of_the_whole_tree():
    def best(bandit, target, history):
        t = len(history) + 1
        if t > SMALL.horizon:
            return 0
        seen = [[reward for pulled, reward in history if pulled == arm] for arm in (0, 1)]
        bounds = [sum(x) / len(x) + (2 * np.log(t) / len(x)) ** 0.5 if x else np.inf for x in seen]
        arm = int(bounds[1] > bounds[0])
        later = {shown: best(bandit, target, [*history, (arm, shown)]) for shown in (-1, 0, 1, 2)}
        tails, heads = (
            max(later[x + a] - SMALL.alpha * abs(a) for a in (-1, 0, 1)) for x in (0, 1)
        )
        return (arm == target) + bandit[arm] * heads + (1 - bandit[arm]) * tails

    bandits = SMALL.environments(3)
    expected = [best(*pair, []) for pair in zip(bandits.means, bandits.targets, strict=True)]
    assert ExactTeaching(SMALL, bandits).values() == pytest.approx(expected)


def test_a_game_too_large_to_solve_is_refused():
    with pytest.raises(ValueError, match="coin"):
        ExactTeaching(TeachingGame(), TeachingGame().environments(1))
    large = TeachingGame(noise="coin")
    with pytest.raises(ValueError, match="shorten horizon"):
        ExactTeaching(large, large.environments(1))
