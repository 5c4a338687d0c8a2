"""`goalward sweep`."""

import contextlib
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from goalward.cli.output import command_line, print_table, score_text

if TYPE_CHECKING:
    from goalward.experiments.survey import Entry
    from goalward.experiments.sweeping import Sweep

_SECONDS_BETWEEN_LINES = 60


def run(
    file: Path,
    /,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    dry_run: bool = False,
) -> int:
    """Train a grid of runs. Run it again to go on: finished runs are skipped, and partial ones resumed.

    Args:
        file: A TOML file of settings, with lists to cross under grid.
        workers: How many processes train at once on this machine. Unset: one a core.
        scheduler: The address of a Dask scheduler, whose workers train instead.
        out: The sweep's folder, in place of the file's.
        dry_run: Check the grid and list its runs, but write nothing.
    """
    from goalward.experiments.sweeping import sweep

    if dry_run:
        done = sweep(file, out=out, workers=workers, scheduler=scheduler, dry_run=True)
        print_table([(e.state, f"{e.point.settings.steps:,} steps", e.name) for e in done.entries])
        print(_outline(done))
    else:
        display = _Display()
        with _stopping_politely(), display.bar:
            done = sweep(file, out=out, workers=workers, scheduler=scheduler, on_progress=display.show)
        print(f"{len(done.runs):,} of {len(done.entries):,} runs are finished.")
        if done.runs:
            print(f"To compare them: {command_line('report', done.out)}")
    for name, problem in done.problems.items():
        print(f"goalward: {name}: {' '.join(problem.splitlines())}", file=sys.stderr)
    if any(entry.state == "conflict" for entry in done.entries):
        print("goalward: runs in conflict were left alone; move them, or choose another out", file=sys.stderr)
    return 1 if done.problems else 0


def _outline(sweep: "Sweep") -> str:
    states = ", ".join(
        f"{count:,} {state}" for state, count in Counter(e.state for e in sweep.entries).items()
    )
    steps = sum(entry.point.settings.steps - entry.steps for entry in sweep.entries if entry.due)
    return f"Runs in {sweep.out}: {states}; {steps:,} steps to go."


@contextlib.contextmanager
def _stopping_politely() -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does, so that the runs are saved."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print("The same command goes on from here.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)


class _Display:
    """A line as each run ends. Between them, a bar on a terminal, and elsewhere a line a minute."""

    def __init__(self) -> None:
        from rich import progress as rich

        columns = (rich.BarColumn(None), rich.TextColumn("{task.description}"), rich.TimeRemainingColumn())
        self.bar = rich.Progress(
            *columns,
            transient=True,
            expand=True,
            refresh_per_second=2,
            speed_estimate_period=600,
            disable=not sys.stdout.isatty(),
        )
        self._task = self.bar.add_task("checking the grid", total=None)
        self._due: list[Entry] | None = None
        self._printed = time.monotonic()

    def show(self, sweep: "Sweep") -> None:
        steps = sum(e.steps if e.due else e.point.settings.steps for e in sweep.entries)
        total = sum(entry.point.settings.steps for entry in sweep.entries)
        if self._due is None:
            self._print(_outline(sweep))
            for name, problem in sweep.problems.items():
                self._print(f"{name}  skipped: {problem}")
            self.bar.reset(self._task, total=total, completed=steps)
        if sweep.waiting:
            self._print("Waiting for a worker to join the scheduler.")
        count = f"{len(sweep.runs):,}/{len(sweep.entries):,}"
        for entry in self._due or []:
            if entry.state == "failed":
                self._print(f"{count}  {entry.name}  failed: {entry.problem}")
            elif entry.state == "finished":
                self._print(f"{count}  {entry.name}  {score_text(entry.run.metrics[-1])}")
        self._due = [entry for entry in sweep.entries if entry.due]
        status = f"{count} finished, {len(sweep.running)} running, {steps / total:.0%} of the steps"
        self.bar.update(self._task, completed=steps, description=status)
        if self.bar.disable and time.monotonic() - self._printed > _SECONDS_BETWEEN_LINES:
            self._print(status)

    def _print(self, line: str) -> None:
        print(line, flush=True)
        self._printed = time.monotonic()
