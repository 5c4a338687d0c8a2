"""Results over seeds, by estimator: their quartiles as a table's cells, a figure's bands and a summary."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goalward.figures import COLOURS
from goalward.text import aligned

# Each estimator has the same name and colour in every figure.
STYLES = {
    "reparam": {"label": "Reparameterisation", "color": COLOURS[1]},
    "score": {"label": "Score function", "color": COLOURS[2]},
    "mvd": {"label": "MVD", "color": COLOURS[0]},
    "mvd-compact": {"label": "MVD, compact (5 evaluations)", "color": COLOURS[3]},
}


def quartiles(by_seed: np.ndarray) -> np.ndarray:
    """The lower quartile, median and upper quartile over the first axis.

    Each is one seed's own value, so a diverged seed can be ranked as infinitely bad and not be dropped.
    """
    return np.quantile(by_seed, [0.25, 0.5, 0.75], axis=0, method="nearest")


def cells(name: str, by_seed: np.ndarray) -> dict[str, float | None]:
    """A measure's quartiles as CSV columns. One that falls on a diverged seed is empty."""
    columns = (f"{name}_q25", f"{name}_median", f"{name}_q75")
    return {
        column: float(value) if np.isfinite(value) else None
        for column, value in zip(columns, quartiles(by_seed), strict=True)
    }


def describe(by_seed: np.ndarray, digits: str = ".3g") -> str:
    """`median [lower quartile, upper quartile]`, and how many seeds diverged, if any did."""
    diverged = np.isinf(by_seed).sum()
    low, median, high = (format(value, digits) if np.isfinite(value) else "-" for value in quartiles(by_seed))
    return f"{median} [{low}, {high}]" + (f", {diverged} diverged" if diverged else "")


def draw_band(panel: Any, x: Any, by_seed: np.ndarray, estimator: str, **line: Any) -> None:
    """The median as a line, in a band between the quartiles."""
    low, median, high = quartiles(by_seed)
    panel.plot(x, median, **STYLES[estimator] | line)
    panel.fill_between(x, low, high, color=STYLES[estimator]["color"], alpha=0.15, linewidth=0)


def note_divergence(panel: Any, finals: Mapping[str, np.ndarray], height: float) -> None:
    """Write on the panel how many of each estimator's seeds ended at infinity."""
    counts = {estimator: np.isinf(final).sum() for estimator, final in finals.items()}
    lines = [f"{name}: {count} of {len(finals[name])} diverged" for name, count in counts.items() if count]
    panel.text(0.97, height, "\n".join(lines), transform=panel.transAxes, ha="right", va="center")


def add_legend(figure: Any, panel: Any) -> None:
    """One legend for the whole figure, from one panel's lines."""
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)


def table(heading: str, rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns under a heading."""
    return f"{heading}\n{aligned(rows)}"
