"""What a run remembers, and the batches that it learns from."""

import dataclasses
import functools

import jax
import numpy as np

from goalward.agents.state import Batch
from goalward.envs.interface import Geometry, Steps
from goalward.envs.symmetries import MIRROR
from goalward.networks.critics import Situation
from goalward.replay.hindsight import Hindsight
from goalward.replay.store import Store
from goalward.training.student import Student

_MOVED = 0.4  # of the tolerance


@dataclasses.dataclass
class Memory:
    """Replay, and the batches that a student draws from it."""

    student: Student
    rng: np.random.Generator

    def __post_init__(self) -> None:
        settings, task = self.student.settings, self.student.task
        moved = functools.partial(_moved, task.geometry) if settings.moved_share and task.geometry else None
        self.store = Store(task.layout, settings.copies * (1 + settings.mirror), settings.replay_rows, moved)
        kept = task.traits.ignored if settings.keep_ignored else ()
        self._hindsight = Hindsight(self.store, task.goals, settings, self.rng, kept)

    def add(self, block: Steps) -> None:
        student, start = self.student, self.store.now
        student.objective.steps_taken += block.reward.size
        if student.task.goals:
            student.task.goals.observe(block.flat())
        if student.settings.mirror:
            # The images are stored as the steps of further copies.
            block = Steps(
                *(np.concatenate(pair, axis=1) for pair in zip(block, MIRROR.of(block), strict=True))
            )
        self.store.add(block)
        if student.settings.scale_inputs:
            # The networks see relabelled goals, so the statistics are of those.
            steps, _ = self._replayed(self.store.positions_since(start))
            student.moments = student.moments.including(student.scaling.features(steps.observation))

    def draw(self) -> Batch:
        """The batches of a whole cycle, relabelled as one block."""
        student, settings = self.student, self.student.settings
        shape = (settings.updates, settings.batch_size)
        positions = self._hindsight.positions(shape[0] * shape[1])
        steps, achieved_next = self._replayed(positions)
        reward, *bounds = student.objective.lesson(steps, achieved_next)
        reward, discount, lowest, highest = (
            np.broadcast_to(column, len(positions)).astype(np.float32)
            for column in (reward, student.objective.gamma * ~steps.terminated, *bounds)
        )
        before, after = student.situation(steps.observation), student.situation(steps.next_observation)
        batch = Batch(before, steps.action, reward, discount, after, lowest, highest)
        return jax.device_put(jax.tree.map(lambda column: column.reshape(*shape, *column.shape[1:]), batch))

    def _replayed(self, positions: np.ndarray) -> tuple[Steps, np.ndarray]:
        """Those steps as the networks see them, and the goals achieved one step later."""
        steps, achieved_next = self._hindsight.relabelled(positions), self._hindsight.achieved_next(positions)
        symmetry = self.student.task.symmetry
        if symmetry is None or not self.student.settings.symmetry:
            return steps, achieved_next
        image = symmetry(len(positions), self.rng, self.student.objective.youth)
        return image.of(steps), image.goal(achieved_next)

    def blank(self) -> Batch:
        """Batches of the shapes and types that `draw` gives, before there is anything to draw."""
        student, settings = self.student, self.student.settings

        def zeros(*width: int, kind: type = np.float32) -> np.ndarray:
            return np.broadcast_to(kind(0), (settings.updates, settings.batch_size, *width))

        number, action = zeros(), zeros(student.task.layout.action_size)
        situation = Situation(zeros(len(student.moments.mean)), number, zeros(kind=bool))
        return Batch(situation, action, number, number, situation, number, number)


def _moved(geometry: Geometry, first: np.ndarray, later: np.ndarray) -> np.ndarray:
    return geometry.distance(later, first) > _MOVED * geometry.tolerance
