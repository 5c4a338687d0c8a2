"""`train` and `resume`: everything that comes before and after the loop."""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from goalward.envs.interface import Task
from goalward.envs.sources import EnvSource
from goalward.errors import GoalwardError, import_extra
from goalward.files import StrPath
from goalward.runs.folder import Row, Run, existing_run, fresh_run
from goalward.runs.progress import Progress, finished, reached_target, saved_progress, write_log
from goalward.runs.tensorboard_log import tensorboard_log
from goalward.runs.tensors import reading_tensors
from goalward.settings.custom import Custom
from goalward.settings.file import write_settings
from goalward.settings.resolve import read_values
from goalward.settings.schema import Settings
from goalward.training.loop import Hooks, Loop
from goalward.training.planning import plan, require_room
from goalward.training.process import Interrupted, deferred_signals, release_freed_memory
from goalward.training.reopening import reopen_task, require_same_parts
from goalward.training.student import Student

Callback = Callable[[Row], object]
ProgressHook = Callable[[Settings, Progress], None]


def train(
    env: EnvSource | None = None,
    *,
    out: StrPath | None = None,
    config: StrPath | None = None,
    start_from: StrPath | None = None,
    callback: Callback | None = None,
    on_progress: ProgressHook | None = None,
    **settings: Any,
) -> Run:
    """Train a policy, and return its run.

    Args:
        env: A task name, a Gymnasium id, "path/to/file.py:function", or a function that makes one.
        out: The run's folder, which must not hold a run. By default, a fresh one under `runs/`.
        config: A TOML file of settings, which keywords override.
        start_from: A run whose latest networks, their sizes and their input scaling this one starts with.
        callback: Gets each evaluation's row of `metrics.csv`, and stops the run by returning True.
        on_progress: Gets the settings and the counters after each cycle.
        **settings: The flags of `goalward train`, with underscores; and your own `head`, `critic`,
            `distance` or `potential`.
    """
    started = time.perf_counter()
    custom = Custom.taken_from(settings)
    if out is not None:
        Run(Path(out)).require_empty()
    source = None if start_from is None else existing_run(start_from)
    resolved, task = plan(env, config, settings, custom, source)
    student = _student(resolved, task, custom)
    if source is not None:
        with reading_tensors(source.checkpoint_file) as stored:
            student.restore_networks(*stored, str(source.path))
    run = fresh_run(resolved) if out is None else Run(Path(out))
    run.path.mkdir(parents=True, exist_ok=True)
    with run.locked():
        run.require_empty()
        write_settings(run.config_file, resolved)
        _run_loop(run, student, Progress(), callback, on_progress, started)
    return run


def resume(
    run: StrPath,
    *,
    env: EnvSource | None = None,
    steps: int | None = None,
    callback: Callback | None = None,
    on_progress: ProgressHook | None = None,
    **parts: Any,
) -> Run:
    """Continue a run from its last checkpoint. A finished run is left as it is.

    Args:
        run: The run's folder.
        env: The environment again, if opening it means running code.
        steps: A new total. A run that had reached its `stop_at` then trains on without one.
        callback: As for `train`.
        on_progress: As for `train`.
        **parts: The `head`, `critic`, `distance` or `potential` that the run was given.
    """
    started = time.perf_counter()
    custom, run = Custom.taken_from(parts), existing_run(run)
    if parts:
        raise GoalwardError(f"a resumed run keeps its settings, so {next(iter(parts))} cannot be given")
    with run.locked():
        settings, progress = run.settings, saved_progress(run)
        if steps is not None:
            settings = _with_total(settings, progress, read_values({"steps": steps})["steps"])
        if finished(settings, progress):
            _publish(run, settings, progress)  # in case it was killed between its last checkpoint and its log
            return run
        require_same_parts(run, custom)
        student = _student(settings, reopen_task(run, env, custom.distance), custom)
        write_settings(run.config_file, settings)
        _run_loop(run, student, progress, callback, on_progress, started)
    return run


def _student(settings: Settings, task: Task, custom: Custom) -> Student:
    require_room(settings, task)
    if settings.tensorboard:
        import_extra("tensorboardX", "tensorboard")
    return Student(settings, task, custom)


def _with_total(settings: Settings, progress: Progress, steps: int) -> Settings:
    if steps < progress.steps:
        raise GoalwardError(f"steps is the new total, and the run has already taken {progress.steps:,}")
    if any(reached_target(settings, row) for row in progress.rows[-1:]):
        settings = dataclasses.replace(settings, stop_at=None, stop_at_return=None)
    return dataclasses.replace(settings, steps=steps)


def _run_loop(
    run: Run,
    student: Student,
    progress: Progress,
    callback: Callback | None,
    on_progress: ProgressHook | None,
    started: float,
) -> None:
    settings = student.settings
    # NumPy's products here are small, and its idle threads would spin on the learner's core.
    with (
        deferred_signals() as signals,
        tensorboard_log(run, settings, progress) as log,
        threadpool_limits(1, "blas"),
    ):

        def evaluated(row: Row) -> bool:
            log(row)
            return bool(callback and callback(dict(row)))

        hooks = Hooks(on_progress or (lambda *_: None), evaluated, lambda: bool(signals))
        Loop(run, student, progress, hooks, started).run()
    release_freed_memory()
    _publish(run, settings, progress)
    if signals and not finished(settings, progress):
        raise Interrupted(run.path, signals[0])


def _publish(run: Run, settings: Settings, progress: Progress) -> None:
    write_log(run, progress)
    if progress.rows:
        from goalward.runs.curve import draw_curve  # importing Matplotlib would hold up the first step

        draw_curve(run, f"{settings.env}, seed {settings.seed}", progress.rows)
