"""The picture of an audit."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from goalward.figures import COLOURS, new_figure, save_figure

_MOST_POINTS = 4000


@dataclasses.dataclass
class Samples:
    """What lies behind the findings. A check that does not apply leaves its arrays unset."""

    steps_needed: np.ndarray | None = None
    steps_claimed: np.ndarray | None = None
    earned: np.ndarray | None = None
    value: np.ndarray | None = None
    progress: np.ndarray | None = None
    slack: np.ndarray | None = None
    allowance: float = 0.0


def draw_audit(samples: Samples, path: Path) -> None:
    figure, ((potential, value), (triangle, progress)) = new_figure(2, 2)
    _against_diagonal(potential, samples.steps_needed, samples.steps_claimed)
    potential.set(
        title="Potential: admissible below the line", xlabel="steps really missed", ylabel="steps claimed"
    )
    _against_diagonal(value, samples.earned, samples.value)
    value.set(title="Critic: optimistic above the line", xlabel="return earned", ylabel="learned value")
    _histogram(triangle, samples.slack, -samples.allowance)
    triangle.set(
        title="Triangle: violated left of the line", xlabel="D(x, y) + D(y, z) − D(x, z)", ylabel="triples"
    )
    _histogram(progress, samples.progress, 0)
    progress.set(title="Progress: right of the line", xlabel="Q(s′, a′) − Q(s, a)", ylabel="steps")
    save_figure(figure, path)


def _against_diagonal(panel: Any, x: np.ndarray | None, y: np.ndarray | None) -> None:
    if x is None or y is None:
        panel.text(0.5, 0.5, "nothing to measure", ha="center", transform=panel.transAxes)
        return
    every = len(x) // _MOST_POINTS + 1
    panel.scatter(x[::every], y[::every], s=6, alpha=0.25, linewidths=0)
    panel.axline((0, 0), slope=1, color=COLOURS[1], linewidth=1)


def _histogram(panel: Any, values: np.ndarray | None, limit: float) -> None:
    if values is not None:
        panel.hist(values, bins=50, log=True)
    panel.axvline(limit, color=COLOURS[1], linewidth=1)
