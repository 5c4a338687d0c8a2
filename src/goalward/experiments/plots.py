"""A report's figures."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from goalward.experiments import statistics
from goalward.experiments.comparison import SCORES, Cell, Comparison
from goalward.experiments.grouping import Group
from goalward.experiments.statistics import Estimate
from goalward.figures import COLOURS, new_figure

Band = Literal["interval", "std"]
# Bands have no dashes, so the first colour, which is usually the baseline's, is the last to be used again.
_AGAIN = (*COLOURS[1:], COLOURS[0])
_STYLES = [
    {"color": colour, "linestyle": dashes}
    for dashes, colours in (("-", COLOURS), ("--", _AGAIN), ("-.", _AGAIN))
    for colour in colours
]
MOST_DRAWN = len(_STYLES)
_MOST_POINTS = 400
_CLOCKS = {"steps": "environment steps", "seconds": "seconds"}
Styles = dict[Group, dict[str, Any]]


def drawn_groups(comparison: Comparison) -> Styles:
    """A style for each group. Past `MOST_DRAWN` they could not be told apart, so the best are drawn."""
    merit = {row.group: row.interquartile_mean.value for row in comparison.overall if row.score == "area"}
    merit[comparison.baseline] = math.inf
    best = sorted(comparison.groups, key=lambda group: -merit.get(group, -math.inf))[:MOST_DRAWN]
    return dict(zip((group for group in comparison.groups if group in best), _STYLES, strict=False))


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def _task_panels(tasks: Sequence[str]) -> tuple[Figure, dict[str, Any]]:
    rows = math.ceil(len(tasks) / 4)
    figure, axes = new_figure(rows, math.ceil(len(tasks) / rows))
    figure.set_figwidth(max(figure.get_figwidth(), 6.4))
    for spare in axes.flat[len(tasks) :]:
        spare.remove()
    panels = dict(zip(tasks, axes.flat, strict=False))
    for task, panel in panels.items():
        panel.set_title(_wrapped(task, 36), fontsize="medium", parse_math=False)
    return figure, panels


def _add_legend(figure: Figure, entries: dict[str, dict[str, Any]]) -> None:
    labels = [_wrapped(label, 70) for label in entries]
    longest = max(len(line) for label in labels for line in label.splitlines())
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (0.7 + 0.075 * longest))))
    lines = [Line2D([], [], **style) for style in entries.values()]
    legend = figure.legend(
        lines, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    height = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * height)


def curves(comparison: Comparison, styles: Styles, clock: str, band: Band) -> Figure:
    figure, panels = _task_panels(list(comparison.cells))
    for task, panel in panels.items():
        for group, cell in comparison.cells[task].items():
            if group in styles:
                _draw_cell(panel, cell, clock, band, styles[group])
        panel.set(xlabel=_CLOCKS[clock], xlim=(0, None), ylabel=comparison.measures[task].replace("_", " "))
        if clock == "steps":
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        if comparison.measures[task] == "success_rate":
            panel.set_ylim(-0.02, 1.02)
        elif seen := [line.get_ydata() for line in panel.lines if len(line.get_ydata())]:
            # The interval of two or three seeds can be wide enough to flatten every curve.
            low, high = min(map(np.min, seen)), max(map(np.max, seen))
            room = 0.25 * (high - low) or 1.0
            panel.set_ylim(max(panel.get_ylim()[0], low - room), min(panel.get_ylim()[1], high + room))
    entries = {group.label: style for group, style in styles.items()}
    if any(result.rows and not result.finished for group in styles for result in group.results):
        entries["an unfinished run"] = {"color": "grey", "linestyle": ":"}
    _add_legend(figure, entries)
    return figure


def _draw_cell(panel: Any, cell: Cell, clock: str, band: Band, style: dict[str, Any]) -> None:
    """The mean where every finished run has data. Outside that, runs are drawn singly and never extended."""
    colour = style["color"]
    for result in cell.results:
        if not result.finished:
            curve = result.column(clock), result.column(cell.measure)
            panel.plot(*curve, ":.", color=colour, linewidth=1, markevery=slice(-1, None), markersize=4)
    runs = [(result.column(clock), result.column(cell.measure)) for result in cell.finished]
    if not runs:
        return
    start, end = max(x[0] for x, _ in runs), min(x[-1] for x, _ in runs)
    for x, y in runs:
        if x[-1] > end or start > end:
            tail = np.unique([max(end, x[0]), *x[x > end]])
            marker = "." if len(tail) == 1 else ""
            panel.plot(tail, np.interp(tail, x, y), color=colour, linewidth=0.7, alpha=0.6, marker=marker)
    if start > end:
        return
    grid = np.unique(np.concatenate([x for x, _ in runs]).clip(start, end))
    if len(grid) > _MOST_POINTS:
        grid = np.linspace(start, end, _MOST_POINTS)
    heights = np.array([np.interp(grid, x, y) for x, y in runs])
    mean = heights.mean(axis=0)
    panel.plot(grid, mean, marker="o" if len(grid) == 1 else "", **style)
    if len(runs) > 1:
        margin = heights.std(axis=0, ddof=1) if band == "std" else statistics.mean_margin(heights)
        panel.fill_between(grid, mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0)


def _draw_estimates(panel: Any, estimates: dict[Group, Estimate | None], styles: Styles) -> None:
    """A row for each group. A hollow point has no interval."""
    for row, (group, estimate) in enumerate(estimates.items()):
        if estimate is not None:
            colour = styles[group]["color"]
            panel.plot(
                estimate.value, row, "o", color=colour, fillstyle="none" if estimate.low is None else "full"
            )
            if estimate.low is not None:
                panel.plot([estimate.low, estimate.high], [row, row], color=colour, linewidth=2)
    labels = [_wrapped(group.label, 40) for group in estimates]
    panel.set_yticks(range(len(labels)), labels, parse_math=False, fontsize=9)
    panel.set_ylim(len(labels) - 0.5, -0.5)
    panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())


def _rows_figure(row_counts: Sequence[int]) -> tuple[Figure, Any]:
    """Two panels side by side for each count, tall enough for that many labels."""
    figure, axes = new_figure(len(row_counts), 2, height_ratios=row_counts)
    figure.set_size_inches(10, sum(1.1 + 0.32 * count for count in row_counts))
    return figure, axes


def across_tasks(comparison: Comparison, styles: Styles) -> Figure:
    """Only groups that have every task are drawn, since the others' means are of something else."""
    count = len(comparison.shared_tasks)
    whole = [row for row in comparison.overall if row.tasks == count and row.group in styles]
    figure, axes = _rows_figure([len(whole) // len(SCORES)] * len(SCORES))
    for (left, right), (score, words) in zip(axes, SCORES.items(), strict=True):
        rows = [row for row in whole if row.score == score]
        _draw_estimates(left, {row.group: row.interquartile_mean for row in rows}, styles)
        _draw_estimates(right, {row.group: row.improvement for row in rows}, styles)
        left.set(xlabel=f"interquartile mean of the {words}", xlim=(-0.02, 1.02))
        right.set(xlabel=f"probability of improving the {words}", xlim=(-0.02, 1.02))
        right.axvline(0.5, color="grey", linewidth=1)
    return figure


def differences(comparison: Comparison, styles: Styles) -> Figure | None:
    compared = {
        task: drawn
        for task, cells in comparison.cells.items()
        if (drawn := [cell for cell in cells.values() if cell.group in styles and comparison.rival(cell)])
    }
    if not compared:
        return None
    figure, axes = _rows_figure(list(map(len, compared.values())))
    for panels, (task, cells) in zip(axes, compared.items(), strict=True):
        for panel, (score, words) in zip(panels, SCORES.items(), strict=True):
            _draw_estimates(panel, {cell.group: comparison.difference(cell, score) for cell in cells}, styles)
            panel.axvline(0, color="grey", linewidth=1)
            panel.set_title(_wrapped(task, 40), fontsize=10, parse_math=False)
            panel.set_xlabel(f"difference in {words}")
            panel.locator_params("x", nbins=5)
    figure.supxlabel(
        f"The baseline is {_wrapped(comparison.baseline.label, 90)}", fontsize=10, parse_math=False
    )
    return figure
