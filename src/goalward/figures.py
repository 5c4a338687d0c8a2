"""One look for every figure. Nothing here touches pyplot or needs a display."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from goalward.files import replace_file

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


def new_figure(rows: int = 1, columns: int = 1, **subplot_options: Any) -> tuple[Figure, Any]:
    """A figure and its `rows` × `columns` array of axes."""
    figure = Figure(figsize=(0.8 + 3.8 * columns, 0.5 + 2.8 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **subplot_options)
    for panel in axes.flat:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the path's suffix names."""
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix.lstrip("."), dpi=150)
    replace_file(path, content.getvalue())
