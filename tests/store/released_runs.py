"""The runs in two released stores: `format_1/` from commit 32f6b65, `format_2/` from d9ea418.

Each store also holds records of kinds that are gone, and of a reader's own code.
"""

from teachlib.agents import UCB, EpsilonGreedy
from teachlib.games.grid import GridWorld
from teachlib.games.incentive import IncentiveGame
from teachlib.games.teaching import TeachingGame
from teachlib.principals.rules import S2
from teachlib.runs.mermaide import MermaideRun, ShotsRun
from teachlib.runs.regret import SMALL_GAME, RegretRun
from teachlib.runs.rl2rl import TeachingRun
from teachlib.runs.rl2rl_grid import GridRun
from teachlib.runs.scoring import Exam, ScoreRun
from teachlib.runs.stackelberg import StackelbergRun
from teachlib.runs.tracker import TrackerRun
from teachlib.training.ppo import PPO
from teachlib.training.recurrent import Recipe
from teachlib.training.stackelberg import Pretraining

GAME, RECIPE = IncentiveGame(horizon=30), Recipe(updates=3, size=8)
TESTS = {"ucb": UCB(0.17), "greedy": EpsilonGreedy(0.5)}
EXAM = Exam(TESTS, GAME, n_agents=8)

FORMAT_1_RUNS = [
    MermaideRun("MERMAIDE", UCB(0.17), 1, RECIPE, GAME, tests=TESTS, n_agents=8),
    MermaideRun("MERMAIDE", UCB(0.17), 2, RECIPE, GAME, tests=TESTS, n_agents=8),
    ScoreRun("Reactive", EXAM),
    ScoreRun(S2(steps=5), EXAM),
    TeachingRun(TeachingGame(horizon=10), PPO(updates=2), hidden=(4,), test_agents=4),
    GridRun(GridWorld(horizon=20), PPO(updates=2), hidden=(4,), test_agents=4),
    StackelbergRun("MAML", pretraining=Pretraining(updates=3), hidden=4, shots=(0, 1), n_agents=8),
]
FORMAT_2_RUNS = [
    *FORMAT_1_RUNS[1:],
    ShotsRun("MERMAIDE", UCB(0.17), 2, RECIPE, GAME, tests=TESTS, n_agents=8, shots=2),
    RegretRun(TeachingRun(SMALL_GAME, PPO(updates=2), hidden=(4,))),
]
TRACKER_RUN = TrackerRun(1, PPO(updates=2), hidden=(4,), exam=EXAM)
"""Both stores hold it, but from earlier versions of the Tracker."""
