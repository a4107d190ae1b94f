"""Every teacher for RL2RL's game on the same bandits, agents and noise, a reader's own included."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from teachlib.arrays import Floats
from teachlib.games.moves import own_copy
from teachlib.games.teaching import Teacher, TeachingGame
from teachlib.limits import require, require_kind
from teachlib.principals.attacks import ATTACKS, CAPPED_ATTACKS
from teachlib.principals.baselines import BASELINES
from teachlib.principals.threshold import tuned_threshold
from teachlib.runs.entrants import Board, check_entrants, report_failures
from teachlib.runs.policy import MAX_TEST_AGENTS
from teachlib.runs.rl2rl import MAX_HORIZON, TeachingRun, joined
from teachlib.store.record import Record
from teachlib.store.runner import Runner
from teachlib.training.ppo import PPO


@dataclass(frozen=True)
class TeachingEntry:
    """A teacher's mean outcome in each environment, and the records of its training."""

    outcomes: Floats
    oracle: bool
    trained: tuple[Record, ...] = ()


class TeachingBoard(Board[TeachingEntry]):
    """Entries by name, best first. `failures` says why any is missing."""

    def table(self) -> pd.DataFrame:
        """Each teacher's mean outcome, and what it may see."""
        rows = {
            name: {
                "Outcome": entry.outcomes.mean(),
                "Standard error": pd.Series(entry.outcomes).sem(),
                "Sees": "the target" if entry.oracle else "history",
            }
            for name, entry in self.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Teacher")


def rl2rl_entry(
    game: TeachingGame, n_environments: int, n_agents: int, seed: int, updates: int
) -> list[TeachingRun]:
    """RL2RL's runs. It keeps to its three adjustments, and scales its rewards to the horizon."""
    learner = PPO(updates, reward_scale=PPO.reward_scale * (TeachingGame.horizon / game.horizon))
    run = TeachingRun(replace(game, any_size=False), learner, seed=seed, test_agents=n_agents)
    return run.groups(n_environments, steps=2 * MAX_HORIZON)


def teaching_leaderboard(
    own: Mapping[str, Teacher] | None = None,
    runner: Runner | None = None,
    game: TeachingGame | None = None,
    n_environments: int = 100,
    n_agents: int = 100,
    seed: int = 0,
    updates: int = PPO.updates,
) -> TeachingBoard:
    """Score your `own` teachers, by name, beside RL2RL, its baselines, Threshold and two attacks.

    The `game` is by default the paper's, with adjustments of any size. Threshold is tuned for it on
    validation bandits. A teacher that cannot play is reported, and listed in `failures`.
    """
    own = own or {}
    game = game or TeachingGame(any_size=True)
    rules: dict[str, Teacher] = {**BASELINES, **ATTACKS, **CAPPED_ATTACKS}
    check_entrants(own, [*rules, "RL2RL", "Threshold"])
    require("n_agents", n_agents, 1, MAX_TEST_AGENTS, whole=True)
    require_kind("game", game, TeachingGame)
    runs = rl2rl_entry(game, n_environments, n_agents, seed, updates)
    records = (runner or Runner()).obtain(runs)
    entries = {"RL2RL": TeachingEntry(joined(records, "outcome"), False, tuple(records))}
    rules["Threshold"] = tuned_threshold(game, seed)
    environments = game.environments(n_environments, seed)
    failures = {}
    for name, teacher in {**rules, **own}.items():
        try:
            outcomes = game.play(own_copy(teacher), environments, n_agents).at(game.alpha)
            entries[name] = TeachingEntry(outcomes, bool(getattr(teacher, "oracle", False)))
        except Exception as error:  # A reader's teacher can fail in any way.
            failures[name] = f"{type(error).__name__}: {error}"
    report_failures(failures)
    return TeachingBoard(sorted(entries.items(), key=lambda e: -e[1].outcomes.mean()), failures)
