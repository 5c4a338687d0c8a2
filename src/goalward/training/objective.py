"""From relabelled steps to what the critic is taught: rewards, potentials and the range of values."""

import dataclasses
from typing import NamedTuple

import numpy as np

from goalward.envs.interface import Steps, Task
from goalward.envs.layout import Observation
from goalward.errors import GoalwardError, blamed_on
from goalward.settings.custom import Custom
from goalward.settings.schema import Settings
from goalward.shaping.potential import (
    arccos_potential,
    distance_potential,
    lowest_value,
    shaping_term,
    steps_left,
)

PAPER_ETA = 0.02


class Lesson(NamedTuple):
    reward: np.ndarray
    lowest: np.ndarray | float
    highest: float


@dataclasses.dataclass
class Objective:
    settings: Settings
    task: Task
    custom: Custom
    reward_range: tuple[float, float] = (-1.0, 0.0)
    """Of all the standardised rewards so far. Only what they allow bounds a value."""
    steps_taken: int = 0

    @property
    def youth(self) -> float:
        """1 for a run's `early_steps`, then falling: to a half at twice as many."""
        return min(self.settings.early_steps / max(self.steps_taken, 1), 1)

    @property
    def gamma(self) -> float:
        """The discount in force. A short horizon is learned sooner, and lengthens as the steps grow."""
        settings = self.settings
        if settings.early_gamma is None:
            return settings.gamma
        return min(settings.gamma, 1 - self.youth * (1 - settings.early_gamma))

    @property
    def capped(self) -> bool:
        """Whether no value can exceed 0."""
        return self.task.goals is not None and self.reward_range[1] < 1e-4

    @property
    def counts_steps(self) -> bool:
        """Whether a value is a discounted count of the steps that miss the goal."""
        goals = self.task.goals
        return goals is not None and goals.levels.sparse and not self.settings.distance_reward

    @property
    def eta(self) -> float:
        if self.settings.shaping == "arccos" or self.task.geometry is None:
            return self.settings.eta or PAPER_ETA
        return self.settings.eta or self.task.geometry.eta

    def rewards(self, steps: Steps) -> np.ndarray:
        """On a task with goals, in the units in which a miss pays −1 and a hit 0."""
        if self.task.goals is None:
            return steps.reward
        if self.settings.distance_reward and self.task.geometry:
            return -self.task.geometry.distance(steps.next_achieved, steps.goal)
        return self.task.goals.levels.standardise(steps.reward, steps.terminated, self.gamma)

    def lesson(self, steps: Steps, achieved_next: np.ndarray) -> Lesson:
        reward, gamma = self.rewards(steps), self.gamma
        if self.task.goals is None:
            return Lesson(reward, -np.inf, np.inf)
        least, most = self.reward_range
        least, most = self.reward_range = min(least, float(reward.min())), max(most, float(reward.max()))
        highest = 0.0 if self.capped else np.inf
        before = self.action_potential(steps.next_achieved, steps.goal)
        after = self.action_potential(achieved_next, steps.next_goal)
        shaped = reward + shaping_term(before, after, steps.terminated, gamma)
        return Lesson(shaped, lowest_value(before, gamma, least), highest)

    def action_potential(self, achieved_after: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The paper's φ(s, a, g), which enters through the reward."""
        if self.settings.shaping != "arccos":
            return np.zeros(len(goal))
        return arccos_potential(achieved_after, goal, self.eta, self.gamma)

    def potential(self, observation: Observation) -> np.ndarray:
        """φ(s, g), which the critic adds to its output. That equals adding Eq. 6 to the reward."""
        if self.settings.shaping != "distance":
            return np.zeros(len(observation.state))
        if self.custom.potential is None:
            return distance_potential(self.least_steps(observation), self.gamma)
        with blamed_on("the potential"):
            values = np.asarray(self.custom.potential(*observation), dtype=np.float64)
        if values.shape != (len(observation.state),) or not np.all((values <= 0) & np.isfinite(values)):
            raise GoalwardError("the potential must give one finite number, at most 0, for each row")
        return values

    def least_steps(self, observation: Observation) -> np.ndarray:
        """k, the lower bound on the steps left."""
        geometry = self.task.geometry
        assert geometry is not None
        steps = steps_left(
            geometry.distance(observation.achieved, observation.goal), geometry.tolerance, self.eta
        )
        if self.settings.gripper_term and geometry.approach is not None:
            steps += (steps > 0) * geometry.approach(observation.state)
        return steps
