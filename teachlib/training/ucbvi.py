"""UCBVI (Azar, Osband and Munos, 2017) in the small teaching game: plan on what has been seen.

The principal knows what an adjustment costs, and what it adds to the agent's history. It does not
know what follows a history: the chances of the agent's reward, and Y. It counts those as it
teaches, and takes each history to be worth a little more than the counts say, the more the rarer.
"""

import numpy as np

from teachlib.arrays import Floats
from teachlib.games.teaching_exact import ExactTeaching


class UCBVI:
    """One principal for each of the environments of `exact`.

    A history that n of m agents have had gets a bonus of `bonus * sqrt(ln(1 + m) / n)`. A proof of
    regret needs a bonus of this form, but with a far larger constant.
    """

    def __init__(self, exact: ExactTeaching, bonus: float) -> None:
        self.exact = exact
        self.bonus = bonus
        self.taught = 0
        # For each step: how often each reward followed each memory, and the sum of Y there.
        shapes = [(len(exact.environments), len(stage.arm)) for stage in exact.stages]
        self.seen = [np.zeros((*shape, 2)) for shape in shapes]
        self.earned = [np.zeros(shape) for shape in shapes]

    def plan(self) -> list[Floats]:
        """Optimistic value iteration on the counts. The policy is as `ExactTeaching` takes it."""
        policy: list[Floats] = []
        values = self.exact.final_values
        for t, stage in reversed(list(enumerate(self.exact.stages))):
            options = values[:, stage.following] - self.exact.costs
            policy.insert(0, np.eye(3)[options.argmax(axis=3)])
            n = self.seen[t].sum(axis=2)
            total = self.earned[t] + (self.seen[t] * options.max(axis=3)).sum(axis=2)
            hope = (total + self.bonus * np.sqrt(n * np.log1p(self.taught))) / np.maximum(n, 1)
            most = len(policy)  # Each step that is left can earn 1 at best.
            values = np.where(n, np.minimum(hope, most), most)
        return policy

    def teach(self, policy: list[Floats], n_agents: int) -> None:
        """Play `policy` with that many new agents in each environment, and count what happens."""
        bandits = self.exact.environments
        dice = bandits.dice.fork("UCBVI", self.taught).spawn(n_agents)
        home = np.arange(len(bandits)).repeat(n_agents)
        memory = np.zeros_like(home)
        for t, stage in enumerate(self.exact.stages):
            arm = stage.arm[memory]
            reward = 1 * (dice.uniform() < bandits.means[home, arm])
            np.add.at(self.seen[t], (home, memory, reward), 1)
            np.add.at(self.earned[t], (home, memory), arm == bandits.targets[home])
            memory = stage.following[memory, reward, policy[t][home, memory, reward].argmax(axis=1)]
        self.taught += n_agents
