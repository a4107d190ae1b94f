"""The seeds and the agents' settings of MERMAIDE's tables, and the sizes that a test may have."""

from typing import Annotated

from teachlib.agents.bandits import UCB, EpsilonGreedy
from teachlib.agents.protocol import Agent
from teachlib.games.incentive import MAX_SHOTS
from teachlib.limits import Range

SEEDS, MORE_SEEDS = (11, 26, 90), (12, 27, 91)
"""Table 7's Set 1, which the other tables use too, and its Set 2."""

UCB_AGENTS: dict[str, Agent] = {f"beta={b}": UCB(b) for b in (0.17, 0.27, 0.42, 0.5, 0.67)}
GREEDY_AGENTS: dict[str, Agent] = {
    f"epsilon={epsilon}": EpsilonGreedy(epsilon) for epsilon in (0.1, 0.2, 0.3, 0.4, 0.5)
}
TEST_AGENTS = UCB_AGENTS | GREEDY_AGENTS
"""The ten test settings, by their names in the tables."""

TRAINING_AGENTS = {
    name: TEST_AGENTS[name] for name in ("beta=0.17", "epsilon=0.1", "beta=0.67", "epsilon=0.5")
}
"""The four training settings. Table 7 has the first three."""

ExamAgents = Annotated[int, Range(1, 100_000)]
Shots = Annotated[int, Range(0, MAX_SHOTS)]


def family_of(agent: Agent) -> dict[str, Agent]:
    """The test settings that share the agent's algorithm."""
    return {name: other for name, other in TEST_AGENTS.items() if type(other) is type(agent)}
