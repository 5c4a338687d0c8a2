"""From groups of runs to the numbers of a report. Only finished runs are scored; the others are counted."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goalward.errors import GoalwardError
from goalward.experiments import statistics
from goalward.experiments.grouping import Group, gathered, grouped, named_group
from goalward.experiments.results import Result
from goalward.experiments.statistics import Estimate

MOST_TASKS, MOST_GROUPS = 50, 1000
SCORES = {"final": "final score", "area": "area under the curve"}


@dataclass(frozen=True, eq=False)
class Cell:
    """One group's runs on one task."""

    task: str
    group: Group
    results: Sequence[Result]
    measure: str
    """The column that is scored: `success_rate`, or `mean_return` on a task without one."""
    threshold: float | None

    @functools.cached_property
    def finished(self) -> list[Result]:
        return [result for result in self.results if result.finished]

    @functools.cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """Each of `SCORES`, for each finished run."""
        curves = [(result.column("steps"), result.column(self.measure)) for result in self.finished]
        return {
            "final": np.array([heights[-1] for _, heights in curves]),
            "area": np.array([_mean_height(*curve) for curve in curves]),
        }

    @property
    def lengths(self) -> set[int]:
        return {result.steps for result in self.finished}

    def time_to_threshold(self, clock: str) -> np.ndarray:
        """The steps or seconds at each finished run's first evaluation there, or infinity if it had none."""
        times = (r.column(clock)[r.column(self.measure) >= self.threshold] for r in self.finished)
        return np.array([each.min(initial=math.inf) for each in times])


def _mean_height(steps: np.ndarray, heights: np.ndarray) -> float:
    """The area under a curve over its length. Nothing is known before the first evaluation, so it is flat."""
    return float(
        (heights[0] * steps[0] + np.trapezoid(heights, steps)) / steps[-1] if steps[-1] else heights[0]
    )


class Overall(NamedTuple):
    """One group's score across the tasks that it shares with the baseline."""

    group: Group
    score: str
    tasks: int
    interquartile_mean: Estimate
    improvement: Estimate | None


class Comparison:
    def __init__(
        self,
        results: Sequence[Result],
        baseline: str | None,
        threshold: float,
        return_threshold: float | None,
    ) -> None:
        self.groups = grouped(results)
        by_task = dict(sorted(gathered(results, lambda result: result.task).items()))
        for kind, count, most in (
            ("tasks", len(by_task), MOST_TASKS),
            ("groups", len(self.groups), MOST_GROUPS),
        ):
            if count > most:
                raise GoalwardError(
                    f"a report takes at most {most:,} {kind}, not {count:,}; name a subfolder"
                )
        self.baseline = self.groups[0] if baseline is None else named_group(self.groups, baseline)
        self.cells: dict[str, dict[Group, Cell]] = {task: {} for task in by_task}
        self.measures = {task: _measure(runs) for task, runs in by_task.items()}
        for group in self.groups:
            for task, runs in gathered(group.results, lambda result: result.task).items():
                level = threshold if self.measures[task] == "success_rate" else return_threshold
                self.cells[task][group] = Cell(task, group, runs, self.measures[task], level)

    def every_cell(self) -> list[Cell]:
        return [cell for cells in self.cells.values() for cell in cells.values()]

    def rival(self, cell: Cell) -> Cell | None:
        """The baseline's runs on the same task, if there is anything to compare."""
        rival = self.cells[cell.task].get(self.baseline)
        return rival if rival and rival is not cell and rival.finished and cell.finished else None

    def difference(self, cell: Cell, score: str) -> Estimate | None:
        rival = self.rival(cell)
        return statistics.difference(cell.scores[score], rival.scores[score]) if rival else None

    @functools.cached_property
    def shared_tasks(self) -> list[str]:
        """The tasks with a comparison or, if there are none, those of the baseline."""
        compared = [task for task, cells in self.cells.items() if any(map(self.rival, cells.values()))]
        return compared or [task for task in self.cells if self._has_scores(self.baseline, task)]

    @functools.cached_property
    def overall(self) -> list[Overall]:
        rows = []
        for score in SCORES:
            scaled = {task: self._on_unit_scale(task, score) for task in self.shared_tasks}
            for group in self.groups:
                if tasks := [task for task in scaled if group in scaled[task]]:
                    ours, theirs = ([scaled[task][g] for task in tasks] for g in (group, self.baseline))
                    middle = statistics.interquartile_mean(ours).within_unit()
                    compared = group is not self.baseline
                    chance = statistics.probability_of_improvement(ours, theirs) if compared else None
                    rows.append(Overall(group, score, len(tasks), middle, chance))
        return rows

    def _has_scores(self, group: Group, task: str) -> bool:
        return group in self.cells[task] and bool(self.cells[task][group].finished)

    def _on_unit_scale(self, task: str, score: str) -> dict[Group, np.ndarray]:
        """Returns have no common scale, so a task's worst evaluation becomes 0 and its best 1."""
        cells = [cell for cell in self.cells[task].values() if cell.finished]
        low, span = 0.0, 1.0
        if self.measures[task] == "mean_return":
            seen = np.concatenate(
                [result.column("mean_return") for cell in cells for result in cell.finished]
            )
            low, span = seen.min(), np.ptp(seen) or 1.0
        return {cell.group: (cell.scores[score] - low) / span for cell in cells}


def _measure(results: Sequence[Result]) -> str:
    has_rates = all(np.isfinite(result.column("success_rate")).all() for result in results)
    return "success_rate" if has_rates else "mean_return"
