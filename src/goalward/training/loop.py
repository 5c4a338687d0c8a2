"""The one training loop: collect, replay, update, and now and then evaluate and save."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np

from goalward.agents.state import Batch, Learner
from goalward.agents.update import Cycle
from goalward.envs.rollout import Rollout, uniform_actions
from goalward.errors import GoalwardError
from goalward.networks.scaling import Scaling
from goalward.runs.folder import Row, Run
from goalward.runs.policy_file import SavedPolicy, read_policy, write_policy
from goalward.runs.progress import Progress, last_step, reached_target
from goalward.seeds import Stream, derive_seeds
from goalward.settings.schema import Settings
from goalward.training.checkpoint import Checkpoints
from goalward.training.evaluation import evaluate_policy, evaluation_rollout
from goalward.training.exploration import exploring
from goalward.training.memory import Memory
from goalward.training.student import Student

_Updated = tuple[Learner, jax.Array, Scaling]
"""The learner after a cycle, its critic's loss, and the scaling of the inputs that it learned from."""


class Hooks(NamedTuple):
    cycle_done: Callable[[Settings, Progress], None]
    evaluated: Callable[[Row], bool]
    """Returns whether to stop."""
    interrupted: Callable[[], bool]


def merit(row: Row) -> tuple[float, float]:
    return row["success_rate"] or 0, row["mean_return"]


class Loop:
    """The update runs in a thread of its own, where compiled code holds no GIL; acting is NumPy.

    With `overlap`, cycle k + 1 is collected by the policy from before update k. That lag is fixed, so the
    run does not depend on which of the two finishes first.
    """

    def __init__(self, run: Run, student: Student, progress: Progress, hooks: Hooks, started: float) -> None:
        self._run, self._student, self._progress, self._hooks = run, student, progress, hooks
        self._settings = settings = student.settings
        self._rng = np.random.default_rng(derive_seeds(settings.seed, Stream.SAMPLING, 4))
        self._memory = Memory(student, self._rng)
        self._checkpoints = Checkpoints(run, student, self._memory)
        if progress.steps:
            self._checkpoints.restore()
        self._cycle = Cycle(settings, soft=student.task.goals is None, learner=student.learner)
        self._started = started - progress.seconds
        self._scaling = student.scaling
        """The scaling that the networks were last trained with."""
        self._acting = student.policy(student.learner.online.actor, self._scaling)
        self._pending: Future[_Updated] | None = None
        self._loss: float | None = None
        self._best = merit(read_policy(run.policy_file).metrics) if run.policy_file.exists() else None

    def run(self) -> None:
        settings, task, progress = self._settings, self._student.task, self._progress
        seeds = derive_seeds(settings.seed, Stream.TRAINING_COPIES, settings.copies, progress.steps)
        testing = (task, settings.eval_episodes, settings.seed, Stream.EVALUATION_COPIES, progress.steps)
        with contextlib.ExitStack() as opened:
            # The slow parts of starting overlap: compiling with building the collector's simulators, and the
            # first update with building the tester's. If compiling fails, that update raises the error again.
            learner = opened.enter_context(ThreadPoolExecutor(1, "learner"))
            first_update = max(progress.steps + settings.steps_a_cycle, settings.warmup_steps)
            blank = (self._student.learner, self._memory.blank(), first_update >= settings.actor_warmup_steps)
            learner.submit(self._cycle.compile, *blank)
            collector, tester = opened.enter_context(Rollout(task.simulators(seeds))), None
            while progress.steps < last_step(settings):
                before = progress.steps
                try:
                    self._collect(collector)
                except GoalwardError:
                    self._save()  # the environment failed, and all that came before this cycle is sound
                    raise
                if progress.steps >= settings.warmup_steps:
                    self._learn(learner)
                self._hooks.cycle_done(settings, progress)
                tester = tester or opened.enter_context(evaluation_rollout(*testing))
                due = progress.steps // settings.eval_every > before // settings.eval_every
                if (due or progress.steps == last_step(settings)) and self._evaluate(tester):
                    return
                if self._hooks.interrupted():
                    self._save()
                    return

    def _collect(self, collector: Rollout) -> None:
        settings, student, progress = self._settings, self._student, self._progress
        if progress.steps < settings.warmup_steps:
            act = uniform_actions(student.task.layout.action_size, self._rng)
        else:
            act = exploring(self._acting, settings, self._rng)
        steps = min(settings.cycle_steps, (last_step(settings) - progress.steps) // settings.copies)
        self._memory.add(collector.advance(act, steps))
        progress.steps += steps * settings.copies

    def _learn(self, learner: ThreadPoolExecutor) -> None:
        batches = self._memory.draw()
        self._finish_update()
        student, act = self._student, self._progress.steps >= self._settings.actor_warmup_steps
        self._pending = learner.submit(self._update, student.learner, batches, act, student.scaling)
        if not self._settings.overlap:
            self._finish_update()
        # Chosen here alone, so that an evaluation, which waits for the update, does not shorten the lag.
        self._acting = student.policy(student.learner.online.actor, self._scaling)

    def _update(self, learner: Learner, batches: Batch, act: bool, scaling: Scaling) -> _Updated:
        return *self._cycle(learner, batches, act), scaling

    def _finish_update(self) -> None:
        if self._pending is None:
            return
        (learner, loss, scaling), self._pending = self._pending.result(), None
        self._loss = float(loss)
        if not math.isfinite(self._loss):
            raise GoalwardError(
                f"the loss diverged by step {self._progress.steps:,}; the last checkpoint and the best "
                "policy are kept. Try lower learning rates, or smaller rewards"
            )
        self._student.learner, self._scaling = learner, scaling
        self._progress.updates += self._settings.updates

    def _evaluate(self, tester: Rollout) -> bool:
        """Score the newest policy, save, and say whether to stop."""
        self._finish_update()
        settings, student, progress = self._settings, self._student, self._progress
        policy = student.policy(student.learner.average_actor, self._scaling)
        wanted = None if progress.steps == last_step(settings) else settings.stop_at
        score = evaluate_policy(tester, student.task, policy.act, settings.eval_episodes, wanted)
        seconds = round(time.perf_counter() - self._started, 3)
        row: Row = {"steps": progress.steps, "updates": progress.updates, "seconds": seconds}
        row |= dataclasses.asdict(score) | {"critic_loss": self._loss}
        progress.rows.append(row)
        if self._best is None or merit(row) >= self._best:
            write_policy(self._run.policy_file, SavedPolicy(policy, row))
            self._best = merit(row)
        self._save()
        return self._hooks.evaluated(row) or reached_target(settings, row)

    def _save(self) -> None:
        self._finish_update()
        self._progress.seconds = time.perf_counter() - self._started
        self._checkpoints.save(self._progress)
