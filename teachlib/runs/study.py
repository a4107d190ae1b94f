"""The runs that ask when meta-learning and the world model help."""


from teachlib.principals.recurrent import METHODS
from teachlib.runs.mermaide import TEST_AGENTS, MermaideRun, family_of
from teachlib.training.recurrent import Recipe

FOUR = tuple(name for name, method in METHODS.items() if not method.oracle)
"""The methods without an oracle."""

TUNING_SETTINGS = ("beta=0.67", "epsilon=0.1")
TUNING_SEED = 1
RATES = (1e-3, 3e-3, 6e-3)


def trial_runs(method: str, recipe: Recipe) -> list[MermaideRun]:
    """One trial: a run for each algorithm, scored on that algorithm's validation agents."""
    agents = [TEST_AGENTS[setting] for setting in TUNING_SETTINGS]
    return [
        MermaideRun(
            method, a, TUNING_SEED, recipe, tests=family_of(a), n_agents=100, split="validation"
        )
        for a in agents
    ]
