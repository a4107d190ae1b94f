"""A name that the manual has once shown stays at its import path."""

from importlib import import_module

import pytest

RELEASED = {
    "teachlib": (
        "Chapter EpsilonGreedy Exam IncentiveGame MermaideRun OneAtATime Reactive Recipe "
        "Runner TeachingGame UCB WorldModel estimate leaderboard paired "
        "teaching_leaderboard"
    ),
    "teachlib.agents": "Agent EXP3 Mixture SampleMeans Thompson",
    "teachlib.dice": "Dice",
    "teachlib.games.grid": "GridWorld",
    "teachlib.games.gym": "GymPrincipal",
    "teachlib.games.incentive": "Episodes IncentiveState Population Principal View",
    "teachlib.games.mdp": "MDP",
    "teachlib.games.teaching": "Outcomes Teacher TeachingGame TeachingState TeachingView",
    "teachlib.games.teaching_mdp": "Summary TeachingMDP",
    "teachlib.principals.attacks": "ACE Jun",
    "teachlib.principals.rules": "RB Rule S1 S2 play_rule",
    "teachlib.principals.tracker": "Tracker",
    "teachlib.report": (
        "Claim Estimate bars cells compare curves legend literal panels points standing"
    ),
    "teachlib.runs": (
        "Record Result Run RunError Runner SHIPPED Store obtain_groups provenance "
        "provenance_and_replay"
    ),
    "teachlib.runs.leaderboard": "Leaderboard over_seeds training_runs",
    "teachlib.runs.mermaide": "MermaideRun STATED ShotsRun principal_of scores world_model_of",
    "teachlib.runs.rl2rl": "TeachingRun",
    "teachlib.runs.scoring": "ScoreRun",
    "teachlib.runs.study": "tuned",
    "teachlib.runs.teaching_leaderboard": "TeachingBoard TeachingEntry",
    "teachlib.runs.tracker": "TrackerRun tracker_of",
    "teachlib.training.experience": "evaluate",
    "teachlib.training.ppo": "PPO",
    "teachlib.training.recurrent": "Recipe Trainer",
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_still_imports(module):
    loaded = import_module(module)
    assert [name for name in RELEASED[module].split() if not hasattr(loaded, name)] == []
