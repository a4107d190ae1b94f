"""RL2RL's Algorithm 1 in the grid world."""

from dataclasses import dataclass, field

from teachlib.arrays import Array
from teachlib.dice import Dice
from teachlib.games.grid import GridWorld
from teachlib.games.grid_mdp import GridMDP
from teachlib.runs.policy import TestAgents
from teachlib.runs.tabular import WorldRun
from teachlib.training.experience import Policy, evaluate
from teachlib.training.ppo import PPO

GRID_PPO = PPO(
    updates=60,
    agents_per_update=16,
    epochs=3,
    minibatches=4,
    learning_rate=3e-3,
    discount=0.99,
    entropy=0.03,
    reward_scale=0.02,
)


@dataclass(frozen=True)
class GridRun(WorldRun):
    """Trains one principal, then teaches fresh agents.

    Its record holds the `curve` `(updates,)`; for each fresh agent its `outcome` and the `share` of
    its late episodes that ended at the system goal; and the mean `visits` to each cell, in
    a whole life and in its last fifth (`late_visits`).
    """

    kind = "rl2rl_grid"

    game: GridWorld = field(default_factory=GridWorld)
    learner: PPO = GRID_PPO
    hidden: tuple[int, ...] = (32, 32)
    seed: int = 11
    test_agents: TestAgents = 200

    def task(self) -> tuple[GridMDP, Dice]:
        return GridMDP(self.game, standardised=True), Dice.seeded(self.seed, 1, "grid", "train")

    def test(self, mdp: GridMDP, actor: Policy) -> dict[str, Array]:
        mdp.standardised = False
        outcome = evaluate(mdp, actor, 1, self.agents)[0]
        journeys = mdp.lives.journeys
        late = journeys.late()
        return {
            "outcome": outcome,
            "share": late.share_at_system_goal(),
            "visits": journeys.visits(),
            "late_visits": late.visits(),
        }

    def estimate_seconds(self) -> float:
        each_step = 6e-4 + self.learner.agents_per_update * self.game.size**2 * 5e-7
        return self.learner.updates * self.game.horizon * each_step
