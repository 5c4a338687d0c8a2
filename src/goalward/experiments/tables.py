"""A comparison as the rows of `summary.csv` and `across-tasks.csv`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from goalward.experiments import statistics
from goalward.experiments.comparison import SCORES, Cell, Comparison
from goalward.experiments.statistics import Estimate
from goalward.files import write_csv

Record = dict[str, Any]


def summary_rows(comparison: Comparison) -> list[Record]:
    """A row for each group on each task."""
    return [
        _own_columns(cell) | _threshold_columns(cell) | _baseline_columns(comparison, cell)
        for cell in comparison.every_cell()
    ]


def overall_rows(comparison: Comparison) -> list[Record]:
    return [
        {"group": row.group.label, "score": row.score, "tasks": row.tasks}
        | _columns("iqm", row.interquartile_mean)
        | {"baseline": comparison.baseline.label}
        | _columns("improvement", row.improvement)
        for row in comparison.overall
    ]


def _columns(name: str, estimate: Estimate | None) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))


def _own_columns(cell: Cell) -> Record:
    row: Record = {
        "task": cell.task,
        "group": cell.group.label,
        "measure": cell.measure,
        "runs": len(cell.results),
        "finished": len(cell.finished),
        "least_steps": min(cell.lengths, default=None),
        "most_steps": max(cell.lengths, default=None),
    }
    for name, scores in cell.scores.items():
        estimate = statistics.mean(scores) if len(scores) else None
        if estimate and cell.measure == "success_rate":
            estimate = estimate.within_unit()
        row |= _columns(name, estimate) | {
            f"{name}_sd": float(scores.std(ddof=1)) if len(scores) > 1 else None
        }
    return row


def _threshold_columns(cell: Cell) -> Record:
    """The medians count a run that never got there as infinitely slow, and are empty if they fall on one."""
    row: Record = {"threshold": cell.threshold, "reached": None, "never_reached": None}
    for clock in ("steps", "seconds"):
        median = math.inf
        if cell.threshold is not None and cell.finished:
            times = cell.time_to_threshold(clock)
            row |= {"reached": int(np.isfinite(times).sum()), "never_reached": int(np.isinf(times).sum())}
            median = float(np.median(times))
        row[f"{clock}_to_threshold"] = median if math.isfinite(median) else None
    return row


def _baseline_columns(comparison: Comparison, cell: Cell) -> Record:
    rival = comparison.rival(cell)
    row: Record = {
        "baseline": comparison.baseline.label,
        "equal_lengths": len(cell.lengths | rival.lengths) == 1 if rival else None,
    }
    for name in SCORES:
        gap = comparison.difference(cell, name)
        row |= _columns(f"{name}_difference", gap) | {f"{name}_verdict": gap and statistics.verdict(gap)}
    return row


def write_table(path: Path, rows: Sequence[Record]) -> None:
    write_csv(path, [{name: _cell(value) for name, value in row.items()} for row in rows])


def _cell(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.6g}")
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
