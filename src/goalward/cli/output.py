"""What the commands print."""

import contextlib
import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from goalward.text import aligned

if TYPE_CHECKING:
    from goalward.runs.folder import Row
    from goalward.runs.progress import Progress
    from goalward.settings.schema import Settings


def reserve_stdout_for_json() -> Callable[[object], None]:
    """Send all else that this process and its children print, C code included, to standard error.

    It is never undone, as C flushes its buffers at exit. The function returned prints the one object.
    """
    sys.stdout.flush()
    reserved = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return lambda result: print(json.dumps(result), file=reserved, flush=True)


def command_line(command: str, folder: os.PathLike[str], env: str = "") -> str:
    """A command that can be pasted, with `--env` where a run's `env` needs it."""
    from goalward.envs.sources import env_flag

    path, flag = os.fspath(folder), env_flag(env)
    path = f"./{path}" if path.startswith("-") else path
    return shlex.join(["goalward", command, path, *(["--env", flag] if flag else [])])


def _scores(row: "Row") -> list[str]:
    success = [] if row["success_rate"] is None else [f"success {row['success_rate']:.0%}"]
    return [*success, f"return {row['mean_return']:.1f}"]


def score_text(row: "Row") -> str:
    return f"{', '.join(_scores(row))} over {row['episodes']} episodes"


def print_table(rows: list[tuple[str, ...]]) -> None:
    print(aligned(rows))


@contextlib.contextmanager
def training_display() -> Iterator[dict[str, Any]]:
    """The hooks of `train` and `resume` that show progress: a line an evaluation, and a bar on a terminal."""

    def callback(row: "Row") -> None:
        print(f"{row['steps']:>11,} steps {row['seconds']:7.1f} s  {score_text(row)}", flush=True)

    if not sys.stdout.isatty():
        yield {"callback": callback}
        return
    from rich import progress as rich

    columns = (rich.BarColumn(None), rich.TextColumn("{task.description}"), rich.TimeRemainingColumn())
    with rich.Progress(*columns, transient=True, refresh_per_second=4, expand=True) as bar:
        task = bar.add_task("starting", total=None)
        first: list[tuple[float, int]] = []

        def on_progress(settings: "Settings", progress: "Progress") -> None:
            now, parts = time.perf_counter(), [f"{progress.steps:,}/{settings.steps:,} steps"]
            if first:
                parts.append(f"{(progress.steps - first[0][1]) / (now - first[0][0]):,.0f} steps/s")
            else:
                first.append((now, progress.steps))
                bar.reset(task, total=settings.steps, completed=progress.steps)
            if progress.rows:
                parts.append(_scores(progress.rows[-1])[0])
            bar.update(task, completed=progress.steps, description="  ".join(parts))

        yield {"callback": callback, "on_progress": on_progress}
