"""A run's learning curve."""

from matplotlib.ticker import EngFormatter

from goalward.figures import new_figure, save_figure
from goalward.runs.folder import Row, Run


def draw_curve(run: Run, title: str, rows: list[Row]) -> None:
    """The success rate, or the return where there is none, against steps and against seconds."""
    measure = "mean_return" if rows[-1]["success_rate"] is None else "success_rate"
    figure, axes = new_figure(1, 2, sharey=True)
    for panel, clock, label in zip(
        axes[0], ("steps", "seconds"), ("environment steps", "seconds"), strict=True
    ):
        panel.plot([row[clock] for row in rows], [row[measure] for row in rows], marker="o", markersize=3)
        panel.set(xlabel=label, xlim=(0, None))
    axes[0, 0].xaxis.set_major_formatter(EngFormatter(sep=""))
    axes[0, 0].set_ylabel(measure.replace("_", " "))
    if measure == "success_rate":
        axes[0, 0].set_ylim(-0.02, 1.02)
    figure.suptitle(title, parse_math=False)
    save_figure(figure, run.curve_file)
