"""How far a run has come, and whether that is far enough."""

from dataclasses import dataclass, field
from typing import Any

from goalward.files import write_csv
from goalward.runs.folder import Row, Run
from goalward.runs.tensors import reading_tensors
from goalward.settings.presets import STOP_AT_EPISODES
from goalward.settings.schema import Settings


@dataclass
class Progress:
    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    rows: list[Row] = field(default_factory=list)


def last_step(settings: Settings) -> int:
    """All copies step together, so the budget is rounded down to a multiple of them."""
    return settings.steps - settings.steps % settings.copies


def reached_target(settings: Settings, row: Row) -> bool:
    rate, least_return = settings.stop_at, settings.stop_at_return
    if rate is not None and row["episodes"] >= STOP_AT_EPISODES and (row["success_rate"] or 0) >= rate:
        return True
    return least_return is not None and row["mean_return"] >= least_return


def finished(settings: Settings, progress: Progress) -> bool:
    return progress.steps >= last_step(settings) or any(
        reached_target(settings, r) for r in progress.rows[-1:]
    )


def saved_progress(run: Run) -> Progress:
    """Where the last checkpoint stands, or the start if the run was stopped before its first."""
    if not run.checkpoint_file.exists() and not run.metrics_file.exists():
        return Progress()
    with reading_tensors(run.checkpoint_file) as (_, facts):
        fields: dict[str, Any] = facts["progress"]
        return Progress(**fields)


def write_log(run: Run, progress: Progress) -> None:
    if progress.rows:
        write_csv(run.metrics_file, progress.rows)
