"""What the runs under a folder have recorded. It reads only `config.toml` and `metrics.csv`."""

import dataclasses
import functools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from goalward.errors import GoalwardError
from goalward.experiments.naming import task_name
from goalward.runs.folder import Row, Run
from goalward.runs.progress import Progress, finished
from goalward.settings.file import read_settings
from goalward.settings.schema import FIELDS, Settings

MOST_RUNS = 20_000
_DEFAULTS = {name: None if f.default is dataclasses.MISSING else f.default for name, f in FIELDS.items()}


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    """The run's path within the folder."""
    settings: Mapping[str, Any]
    rows: list[Row]

    @functools.cached_property
    def task(self) -> str:
        return task_name(self.settings)

    @property
    def steps(self) -> int:
        return self.rows[-1]["steps"] if self.rows else 0

    @functools.cached_property
    def finished(self) -> bool:
        return finished(Settings(**self.settings), Progress(self.steps, rows=self.rows))

    def column(self, name: str) -> np.ndarray:
        """An empty cell is NaN."""
        return np.array([row.get(name) for row in self.rows], dtype=float)


def read_result(run: Run, name: str) -> Result:
    # A run from before a setting existed had that setting's default.
    settings = _DEFAULTS | {"copies": 1} | read_settings(run.config_file)
    if missing := [setting for setting in ("env", "steps") if settings[setting] is None]:
        raise GoalwardError(f"{run.config_file} lacks {missing[0]}")
    try:
        result = Result(name, settings, run.metrics)
    except OSError as error:
        raise GoalwardError(f"cannot read {run.metrics_file}: {error.strerror}") from None
    for column in (
        "steps",
        "seconds",
        "mean_return",
        *(("episodes", "success_rate") if settings["stop_at"] else ()),
    ):
        if not np.isfinite(result.column(column)).all():
            raise GoalwardError(f"{run.metrics_file} is damaged: a row has no number for {column}")
    if (np.diff(result.column("steps"), prepend=-1) <= 0).any():
        raise GoalwardError(f"{run.metrics_file} is damaged: its steps do not increase")
    return result


def read_results(folder: Path) -> tuple[list[Result], list[str]]:
    """Every run at any depth, and why each of the others was left out."""
    if not folder.is_dir():
        raise GoalwardError(f"there is no folder {folder}")
    runs = list(runs_under(folder))
    if len(runs) > MOST_RUNS:
        raise GoalwardError(f"{folder} holds {len(runs):,} runs, and a report takes at most {MOST_RUNS:,}")
    results, left_out = [], []
    for run in runs:
        try:
            results.append(read_result(run, run.path.relative_to(folder).as_posix()))
        except GoalwardError as error:
            left_out.append(str(error).replace(f"{folder}{os.sep}", "", 1))
    if not results:
        raise GoalwardError(
            f"no run under {folder} can be read: {left_out[0]}"
            if runs
            else f"there are no runs under {folder}"
        )
    return results, left_out


def runs_under(folder: Path) -> Iterator[Run]:
    seen = set()
    for parent, children, _ in os.walk(folder, followlinks=True):
        # Links let a user gather runs without copying them, and may also form a loop.
        if (real := Path(parent).resolve()) in seen:
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(child for child in children if not child.startswith("."))
        if (run := Run(Path(parent))).config_file.is_file():
            yield run
