"""`sweep`: check a grid of runs, see what is left of it, and hand that to workers."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from goalward.errors import GoalwardError
from goalward.experiments.board import Board, open_board
from goalward.experiments.cluster import dask_workers
from goalward.experiments.grid import Point, read_grid
from goalward.experiments.job import Ending, Job, Submit
from goalward.experiments.local import default_workers, local_workers
from goalward.experiments.survey import Entry, survey
from goalward.files import StrPath
from goalward.runs.folder import Run, folder_name
from goalward.settings.file import read_toml
from goalward.settings.values import Integer, Text
from goalward.training.planning import require_room

MOST_WORKERS = 1024


@dataclass
class Sweep:
    out: Path
    entries: list[Entry]
    running: list[Entry] = field(default_factory=list)
    waiting: bool = False
    """The Dask scheduler has no worker yet."""

    @property
    def runs(self) -> list[Run]:
        """The finished runs."""
        return [entry.run for entry in self.entries if entry.state == "finished"]

    @property
    def problems(self) -> dict[str, str]:
        """By name, each run that failed, or whose folder holds a run with other settings."""
        return {entry.name: entry.problem for entry in self.entries if entry.problem}


def sweep(
    grid: StrPath | Mapping[str, Any],
    *,
    out: StrPath | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    dry_run: bool = False,
    on_progress: Callable[[Sweep], None] | None = None,
) -> Sweep:
    """Train what is left of a grid of runs. A run that fails raises nothing: see the result's `problems`.

    Args:
        grid: A sweep file, or a dict of the same shape, in which an `env` may be a function.
        out: The sweep's folder, in place of the file's.
        workers: How many processes train at once on this machine. By default, one a core.
        scheduler: The address of a Dask scheduler, or a Dask cluster, whose workers train instead.
        dry_run: Check the grid and find each run's state, but write nothing.
        on_progress: Gets the sweep before it starts, about once a second, and whenever a run ends.
    """
    if workers is not None:
        workers = Integer(1, MOST_WORKERS).read("workers", workers)
        if scheduler is not None:
            raise GoalwardError("workers is for this machine; with a scheduler, start as many Dask workers")
    folder, points = _read(grid, out)
    if dry_run:
        return Sweep(folder, survey(folder, points))
    notify = on_progress or (lambda _: None)
    if scheduler is None:
        for point in points:
            require_room(point.settings, point.task)
    with open_board(folder) as board:
        state = Sweep(folder, survey(folder, points))
        notify(state)
        if due := [entry.point for entry in state.entries if entry.due]:
            if scheduler is None:
                pool = local_workers(min(workers or default_workers(due), len(due)), board)
            else:
                pool = dask_workers(scheduler, board, lambda: notify(replace(state, waiting=True)))
            with pool as submit:
                _follow(state, submit, board, notify)
    return state


def _read(grid: StrPath | Mapping[str, Any], out: StrPath | None) -> tuple[Path, list[Point]]:
    if isinstance(grid, Mapping):
        description, stem, prefix = grid, "sweep", ""
    else:
        description, stem, prefix = read_toml(Path(grid)), Path(grid).stem, f"{os.fspath(grid)}: "
    try:
        folder = description.get("out", Path("runs", folder_name(stem))) if out is None else out
        if not isinstance(folder, os.PathLike):
            folder = Text().read("out", folder)
        return Path(folder).expanduser(), read_grid(description)
    except GoalwardError as error:
        raise GoalwardError(f"{prefix}{error}") from None


def _follow(state: Sweep, submit: Submit, board: Board, notify: Callable[[Sweep], None]) -> None:
    entries = state.entries
    jobs = (
        Job(number, Run(entry.run.path.absolute()), entry.point.settings, entry.point.env, board)
        for number, entry in enumerate(entries)
        if entry.due
    )
    pending = {submit(job): job.number for job in jobs}
    while pending:
        for future in wait(pending, timeout=1, return_when=FIRST_COMPLETED).done:
            number, ending = pending.pop(future), _ending(future)
            board.withdraw(number)
            entry = entries[number]
            entry.problem = "it was interrupted" if ending.interrupted else ending.error
            entry.state = "finished" if entry.problem is None else "failed"
            entry.steps = max(entry.steps, ending.steps)
        posts = {number: steps for number, steps in board.read().items() if entries[number].due}
        for number, steps in posts.items():
            entries[number].steps = max(entries[number].steps, steps)
        state.running = [entries[number] for number in sorted(posts)]
        notify(state)


def _ending(future: Future[Ending]) -> Ending:
    """A job reports its own errors, so what is raised here is about its worker or the scheduler."""
    if future.cancelled():
        return Ending(error="the scheduler dropped it, or was lost")
    if error := future.exception():
        return Ending(error=f"{type(error).__name__}: {error}")
    return future.result()
