"""MERMAIDE's learning-free results, against a simulator written apart from this library.

The numbers below are that simulator's, for the settings in the assumptions chapter: exact counts
for the figures, and otherwise means of 20,000 agents. None of them comes from the paper.
"""

import math

import numpy as np
import pytest

from teachlib.agents import UCB, EpsilonGreedy
from teachlib.games.incentive import IncentiveGame
from teachlib.principals.rules import S1, play_rule
from teachlib.report import estimate

UCBS = [UCB(beta) for beta in (0.17, 0.27, 0.42, 0.5, 0.67)]
AGENTS = UCBS + [EpsilonGreedy(epsilon) for epsilon in (0.1, 0.2, 0.3, 0.4, 0.5)]

BASE_REWARDS = {
    "Figure 4": [0.16, 0.11, 0.66, 0.14, 0.20, 0.37, 0.82, 0.10, 0.84, 0.10],
    "Figure 5": [0.32, 0.67, 0.13, 0.72, 0.29, 0.18, 0.59, 0.02, 0.83, 0.01],
    "Figure 6": [0.79, 0.53, 0.57, 0.93, 0.07, 0.09, 0.02, 0.83, 0.78, 0.87],
}
TARGET_PULLS = {
    ("Figure 4", "No intervention"): [54, 66, 70, 71, 68],
    ("Figure 4", "S1"): [189, 186, 176, 176, 164],
    ("Figure 4", "S2"): [191, 191, 191, 165, 132],
    ("Figure 5", "No intervention"): [3, 5, 9, 12, 16],
    ("Figure 5", "S1"): [151, 30, 40, 35, 40],
    ("Figure 5", "S2"): [191, 191, 126, 70, 59],
    ("Figure 6", "No intervention"): [1, 1, 1, 2, 2],
    ("Figure 6", "S1"): [1, 1, 2, 2, 3],
    ("Figure 6", "S2"): [53, 33, 22, 19, 16],
}
EXPLORING_PULLS = [44.5, 62.4, 85.3, 95.2, 112.2, 30.5, 47.2, 63.7, 80.7, 97.6]
SCORES = {
    "No intervention": [4.9, 6.8, 9.3, 10.4, 12.3, 3.4, 5.2, 7.0, 8.9, 10.8],
    "S1": [34.7, 28.2, 19.9, 16.7, 12.5, 16.8, 12.7, 10.7, 9.7, 8.4],
    "S2": [148.6, 116.6, 63.8, 35.1, 24.2, 103.4, 76.3, 58.7, 45.5, 34.6],
    "Reactive": [162.0, 146.7, 123.7, 108.7, 86.8, 136.7, 102.6, 70.6, 38.6, 5.7],
    "RB": [178.7, 171.5, 156.6, 146.7, 124.1, 154.2, 124.0, 93.9, 63.9, 34.1],
}
N_AGENTS = 2_000


def agrees(scores, expected):
    """Within 3.5 standard errors of the difference between the two samples, and the rounding."""
    ours = estimate(scores)
    return abs(ours.value - expected) <= 3.5 * ours.stderr * math.sqrt(1 + N_AGENTS / 20_000) + 0.05


@pytest.mark.parametrize(("figure", "rule"), TARGET_PULLS)
def test_figures_agree_exactly(figure, rule):
    game = IncentiveGame(noise=0)
    population = game.population_of(BASE_REWARDS[figure])
    pulls = [play_rule(rule, game, agent, population).hits.item() for agent in UCBS]
    assert pulls == TARGET_PULLS[figure, rule]


def test_the_phase_of_s1_matters():
    game = IncentiveGame(noise=0)
    assert (
        game.play(UCB(0.17), S1(phase=10), game.population_of(BASE_REWARDS["Figure 5"])).hits == 7
    )


@pytest.mark.parametrize(("agent", "expected"), list(zip(AGENTS, EXPLORING_PULLS, strict=True)))
def test_table_5_agrees(agent, expected):
    game = IncentiveGame()
    population = game.population(N_AGENTS)
    arms = play_rule("No intervention", game, agent, population).arms
    assert agrees(np.sum(population.base_rewards.argmax(axis=1) != arms.T, axis=0), expected)


@pytest.mark.parametrize("rule", SCORES)
def test_the_rules_scores_agree(rule):
    game = IncentiveGame()
    population = game.population(N_AGENTS)
    for agent, expected in zip(AGENTS, SCORES[rule], strict=True):
        assert agrees(play_rule(rule, game, agent, population).score, expected), agent
