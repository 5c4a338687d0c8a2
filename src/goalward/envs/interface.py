"""What the learner asks of any task, built in or a user's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from goalward.envs.layout import Layout, Observation
from goalward.settings.presets import Traits
from goalward.shaping.levels import RewardLevels

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(achieved goals, desired goals) ↦ a distance for each row."""


class Outcome(NamedTuple):
    """What came of one step in each copy. The observation is the true one, never that after a reset."""

    next_state: np.ndarray
    next_achieved: np.ndarray
    next_goal: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    success: np.ndarray
    """1 or 0, or NaN where the environment did not say."""
    goal_reward: np.ndarray
    """`compute_reward` for the goal in force before the step."""
    info: np.ndarray
    """Objects: the part of each step's `info` that the goal functions read, or `None`."""


class Steps(NamedTuple):
    """Columns of whole transitions: an `Observation`, the action in [−1, 1], and an `Outcome`."""

    state: np.ndarray
    achieved: np.ndarray
    goal: np.ndarray
    action: np.ndarray
    next_state: np.ndarray
    next_achieved: np.ndarray
    next_goal: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    success: np.ndarray
    goal_reward: np.ndarray
    info: np.ndarray

    @property
    def observation(self) -> Observation:
        return Observation(self.state, self.achieved, self.goal)

    @property
    def next_observation(self) -> Observation:
        return Observation(self.next_state, self.next_achieved, self.next_goal)

    @property
    def ended(self) -> np.ndarray:
        return self.terminated | self.truncated

    @staticmethod
    def joined(parts: Iterable["Steps"]) -> "Steps":
        return Steps(*map(np.concatenate, zip(*parts, strict=True)))

    def flat(self) -> "Steps":
        """A block of time × copies, as one axis of rows."""
        return Steps(*(column.reshape(self.reward.size, *column.shape[2:]) for column in self))

    def take(self, rows: np.ndarray) -> "Steps":
        return Steps(*(column.take(rows, axis=0) for column in self))


class Image(NamedTuple):
    """What a symmetry of a task does to rows of each kind. It changes no reward."""

    state: Callable[[np.ndarray], np.ndarray]
    goal: Callable[[np.ndarray], np.ndarray]
    action: Callable[[np.ndarray], np.ndarray]

    def of(self, steps: Steps) -> Steps:
        goals = ("achieved", "goal", "next_achieved", "next_goal")
        return steps._replace(
            state=self.state(steps.state),
            next_state=self.state(steps.next_state),
            action=self.action(steps.action),
            **{name: self.goal(getattr(steps, name)) for name in goals},
        )


Symmetry = Callable[[int, np.random.Generator, float], Image]
"""(rows, a generator, the share of rows that an inexact image may change) ↦ a random image for each row."""


class Simulators(Protocol):
    """Copies of one environment that step together. A copy whose episode ends starts another at once."""

    def reset(self) -> Observation: ...

    def step(self, actions: np.ndarray, active: np.ndarray | None = None) -> tuple[Outcome, Observation]:
        """Take actions in [−1, 1]. Return their outcome, and what to act on next.

        A copy that is not `active` may wait, and repeat what it returned last.
        """

    def close(self) -> None: ...


class Geometry(NamedTuple):
    """A distance that explains a task's successes."""

    distance: Distance
    tolerance: float
    eta: float
    """How far one step can shrink the distance."""
    approach: Callable[[np.ndarray], np.ndarray] | None = None
    """States ↦ the steps needed before the achieved goal can move at all."""


class GoalRules(Protocol):
    """What a step would have paid, and whether it would have ended the episode, for another goal."""

    @property
    def levels(self) -> RewardLevels: ...

    def hits(self, steps: Steps, goals: np.ndarray) -> np.ndarray:
        """Whether each step would have reached that row of `goals`. For sparse rewards only."""

    def relabel(self, steps: Steps, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each step's reward and termination, had its goal been that row of `goals`."""

    def observe(self, steps: Steps) -> None:
        """Learn what can be learned of these rules from rows of real steps."""

    def evidence(self) -> dict[str, Any]:
        """What `observe` has learned, as JSON for a checkpoint."""

    def restore(self, evidence: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Task:
    layout: Layout
    traits: Traits
    simulators: Callable[[Sequence[int]], Simulators]
    """Seeds ↦ a copy for each."""
    findings: dict[str, str]
    """What is known of it, in words, for `goalward check`."""
    goals: GoalRules | None = None
    geometry: Geometry | None = None
    relative: str = "difference"
    """How to express one goal relative to another: a key of `relative.RELATIVE`."""
    symmetry: Symmetry | None = None
