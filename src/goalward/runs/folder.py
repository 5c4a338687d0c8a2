"""A run's folder: where its files are, and who may write there."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from goalward.errors import GoalwardError
from goalward.files import StrPath
from goalward.networks.policy import Policy
from goalward.runs.policy_file import read_policy
from goalward.settings.file import read_settings
from goalward.settings.schema import Settings

Row = dict[str, Any]
"""One evaluation: a row of `metrics.csv`."""


@dataclass(frozen=True)
class Run:
    """A run's folder. Every property reads it afresh."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config_file(self) -> Path:
        return self.path / "config.toml"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def policy_file(self) -> Path:
        return self.path / "policy.safetensors"

    @property
    def curve_file(self) -> Path:
        return self.path / "curve.png"

    @property
    def checkpoint_file(self) -> Path:
        return self.path / "checkpoint" / "state.safetensors"

    @property
    def settings(self) -> Settings:
        values = read_settings(self.config_file)
        try:
            return Settings(**values)
        except TypeError as error:
            raise GoalwardError(f"{self.config_file} is damaged: {str(error).partition(') ')[2]}") from None

    @property
    def policy(self) -> Policy:
        """The best policy so far."""
        return read_policy(self.policy_file).policy

    @property
    def metrics(self) -> list[Row]:
        """A row for each evaluation so far. An empty cell is `None`."""
        if not self.metrics_file.exists():
            return []
        try:
            with self.metrics_file.open(encoding="utf-8-sig", newline="") as file:
                return [{name: _number(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
        except (csv.Error, TypeError, ValueError) as error:
            raise GoalwardError(f"{self.metrics_file} is damaged ({error})") from None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The system frees the lock when its process dies, however it dies."""
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise GoalwardError(f"another process is training in {self.path}") from None
        with lock:
            yield

    def require_empty(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise GoalwardError(f"{self.path} is a file; out must name a folder")
        files = (self.config_file, self.metrics_file, self.policy_file, self.curve_file, self.checkpoint_file)
        if found := next((file for file in files if file.exists()), None):
            raise GoalwardError(
                f"{self.path} already holds a run ({found.name}); choose another out, or resume that one"
            )


def _number(cell: str) -> int | float | None:
    return int(cell) if re.fullmatch(r"-?\d+", cell) else float(cell) if cell else None


def existing_run(path: StrPath) -> Run:
    run = Run(Path(path))
    if not (run.config_file.exists() or run.policy_file.exists()):
        raise GoalwardError(
            f"there is no run in {run.path}" + ("" if run.path.exists() else ": no such folder")
        )
    return run


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.=+-]+", "_", text).strip("._") or "run"


def fresh_run(settings: Settings) -> Run:
    """A new folder under `runs/`, named after the task."""
    stem = folder_name(settings.env.rpartition(":")[2])
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (path := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
            return Run(path)
    raise AssertionError


def load(run: StrPath) -> Policy:
    """The best policy of a run, or a copy of its `policy.safetensors`. It needs NumPy, and no simulator."""
    return read_policy(Path(run)).policy if Path(run).is_file() else existing_run(run).policy
