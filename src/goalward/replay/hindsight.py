"""Drawing steps from the store, with most of their goals replaced in hindsight."""

from dataclasses import dataclass

import numpy as np

from goalward.envs.interface import GoalRules, Steps
from goalward.replay.store import Store
from goalward.settings.schema import Settings


@dataclass(frozen=True)
class Hindsight:
    store: Store
    rules: GoalRules | None
    settings: Settings
    rng: np.random.Generator
    kept: tuple[int, ...] = ()
    """The entries of a step's own goal that relabelling leaves as they are."""

    def positions(self, count: int) -> np.ndarray:
        """Uniform over stored steps, but for the share that comes from episodes that moved."""
        positions = self.store.random_positions(count, self.rng)
        if self.settings.moved_share:
            chosen = self.rng.random(count) < self.settings.moved_share
            positions[chosen] = self.store.random_moved_positions(int(chosen.sum()), self.rng)
        return positions

    def relabelled(self, positions: np.ndarray) -> Steps:
        """Those steps, with their rewards and endings computed again wherever the goal was replaced."""
        store, steps = self.store, self.store.steps(positions)
        future, other = self.settings.future_goals, self.settings.other_goals
        if self.rules is None or future + other == 0:
            return steps
        goals = store.achieved_after(positions, self.rng.integers(store.steps_after(positions) + 1))
        lot = self.rng.random(len(positions))
        borrowed = np.flatnonzero(lot < other)
        goals[borrowed] = store.desired(store.random_positions(len(borrowed), self.rng))
        goals[:, self.kept] = steps.goal[:, self.kept]
        reward, terminated = self.rules.relabel(steps, goals)
        replaced = lot < other + future
        return steps._replace(
            goal=np.where(replaced[:, None], goals, steps.goal),
            next_goal=np.where(replaced[:, None], goals, steps.next_goal),
            reward=np.where(replaced, reward, steps.reward),
            terminated=np.where(replaced, terminated, steps.terminated),
        )

    def achieved_next(self, positions: np.ndarray) -> np.ndarray:
        """M(s′, a′), the goal achieved one step later. An episode's last step reuses its own."""
        return self.store.achieved_after(positions, np.minimum(self.store.steps_after(positions), 1))
