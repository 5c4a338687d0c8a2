"""A stored run's critic, to be asked about observations and actions."""

from typing import Any

import equinox as eqx
import jax
import numpy as np

from goalward.agents.losses import least_value
from goalward.envs.layout import Observation
from goalward.envs.sources import EnvSource
from goalward.errors import GoalwardError, unknown_name
from goalward.files import StrPath
from goalward.runs.folder import existing_run
from goalward.runs.tensors import reading_tensors
from goalward.settings.custom import Custom
from goalward.shaping.potential import steps_costing
from goalward.training.reopening import reopen_task, require_same_parts
from goalward.training.student import Student

_values = eqx.filter_jit(lambda critics, *batch: jax.vmap(lambda *row: least_value(critics, *row))(*batch))


class TrainedCritic:
    """The critic of a run's last checkpoint, and the `policy` that was trained with it."""

    def __init__(self, student: Student) -> None:
        self.student = student
        self.policy = student.policy(student.learner.average_actor, student.scaling)

    def value(self, observation: Any, action: Any = None) -> np.ndarray:
        """Q for one observation or a batch, at the policy's action or at one in the environment's units.

        On a task with goals, a step away from the goal counts −1, whatever the environment pays.
        """
        layout = self.policy.layout
        flat = layout.flatten(observation)
        rows = Observation(*(part.reshape(flat.state[..., 0].size, part.shape[-1]) for part in flat))
        actions = self.policy.act(rows) if action is None else layout.from_env_units(action, len(rows.state))
        return self.flat_value(rows, actions, rows.achieved).reshape(flat.state.shape[:-1])

    def steps_to_go(self, observation: Any, action: Any = None) -> np.ndarray:
        """How many steps the critic expects to miss the goal for: the k with Q = −(1 − γᵏ)/(1 − γ)."""
        if not self.student.objective.counts_steps:
            raise GoalwardError("a value counts steps only on a task with goals and a sparse reward")
        return steps_costing(-self.value(observation, action), self.student.objective.gamma)

    def flat_value(self, rows: Observation, actions: np.ndarray, achieved_after: np.ndarray) -> np.ndarray:
        """Unshaped values. Undoing `arccos` takes the goal achieved after the step, or a guess at it."""
        values = _values(self.student.learner.online.critics, self.student.situation(rows), actions)
        return np.asarray(values, np.float64) + self.student.objective.action_potential(
            achieved_after, rows.goal
        )


def load_critic(run: StrPath, *, env: EnvSource | None = None, **parts: Any) -> TrainedCritic:
    """A run's latest critic. Unlike its policy, that needs the run's task and any custom parts.

    Args:
        run: The run's folder.
        env: The environment again, if opening it means running code.
        **parts: The `head`, `critic`, `distance` or `potential` that the run was given.
    """
    run, custom = existing_run(run), Custom.taken_from(parts)
    if parts:
        raise unknown_name("part", next(iter(parts)), Custom._fields)
    require_same_parts(run, custom)
    student = Student(run.settings, reopen_task(run, env, custom.distance), custom)
    with reading_tensors(run.checkpoint_file) as stored:
        student.restore(*stored, str(run.path))
    return TrainedCritic(student)
