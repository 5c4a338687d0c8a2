"""What a worker does, on this machine or another. It imports JAX late, once the worker has been set up."""

import contextlib
import itertools
import signal
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from goalward.errors import GoalwardError
from goalward.experiments.board import Board
from goalward.experiments.naming import identity
from goalward.machine import share_gpu
from goalward.runs.folder import Run
from goalward.runs.progress import Progress
from goalward.settings.schema import Settings

_SECONDS_BETWEEN_POSTS = 0.5
_SECONDS_FOR_A_LOCK = 60
_JOBS_A_CLEARING = 8
_jobs_begun = itertools.count(1)


@dataclass(frozen=True)
class Job:
    number: int
    run: Run
    settings: Settings
    env: str | Callable[..., Any]
    board: Board


class Ending(NamedTuple):
    steps: int = 0
    error: str | None = None
    interrupted: bool = False
    """It was stopped from outside, and can go on."""


Submit = Callable[[Job], Future[Ending]]


def perform(job: Job) -> Ending:
    """Train or resume. Doing so twice is harmless, so a lost worker's job can simply be given to another."""
    if not job.board.post(job.number, 0):
        return Ending(error=f"its worker cannot write in {job.board.path.parent}")
    share_gpu()
    error_file = job.run.path / "error.txt"
    try:
        _train_or_resume(job)
        error_file.unlink(missing_ok=True)
        return Ending(job.run.metrics[-1]["steps"])
    except KeyboardInterrupt:
        return Ending(interrupted=True)
    except (Exception, SystemExit) as error:
        with contextlib.suppress(OSError):
            job.run.path.mkdir(exist_ok=True)
            error_file.write_text(traceback.format_exc(), encoding="utf-8")
        return Ending(
            error=str(error) if isinstance(error, GoalwardError) else f"{type(error).__name__}: {error}"
        )


def _train_or_resume(job: Job) -> None:
    import jax

    from goalward.training.starting import resume, train

    if next(_jobs_begun) % _JOBS_A_CLEARING == 0:
        jax.clear_caches()  # each run leaves a little there, and a worker may do thousands
    if not job.run.config_file.exists():
        keywords: dict[str, Any] = vars(job.settings) | {"env": job.env}
        train(out=job.run, on_progress=_reporter(job), **keywords)
        return
    if identity(vars(job.run.settings)) != identity(vars(job.settings)):
        raise GoalwardError("a run with other settings has appeared in its folder")
    _wait_until_free(job)
    resume(job.run, env=job.env, on_progress=_reporter(job))


def _wait_until_free(job: Job) -> None:
    """The worker that had this run before may still be saving it."""
    deadline = time.monotonic() + _SECONDS_FOR_A_LOCK
    while time.monotonic() < deadline and job.board.is_open:
        with contextlib.suppress(GoalwardError), job.run.locked():
            return
        time.sleep(0.5)


def _reporter(job: Job) -> Callable[[Settings, Progress], None]:
    posted, closed = 0.0, False

    def on_progress(settings: Settings, progress: Progress) -> None:
        nonlocal posted, closed
        # One cycle late: Ctrl-C reaches the workers too, and a second signal would stop them without saving.
        if closed and threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGTERM)
        elif closed:
            raise KeyboardInterrupt  # only the main thread has signals; the last checkpoint stands
        elif time.monotonic() - posted > _SECONDS_BETWEEN_POSTS:
            posted = time.monotonic()
            closed = not (job.board.post(job.number, progress.steps) or job.board.is_open)

    return on_progress
