"""`report`: a page, tables and figures for the runs under a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from goalward.errors import GoalwardError
from goalward.experiments import plots
from goalward.experiments.comparison import Comparison
from goalward.experiments.grouping import without_repeats
from goalward.experiments.page import page
from goalward.experiments.results import read_results
from goalward.experiments.tables import Record, overall_rows, summary_rows, write_table
from goalward.figures import save_figure
from goalward.files import StrPath, replace_file
from goalward.settings.values import Choice, Number


@dataclass(frozen=True)
class Report:
    page: Path
    summary: list[Record]
    """The rows of `summary.csv`."""
    across_tasks: list[Record]
    """The rows of `across-tasks.csv`."""
    left_out: list[str]
    """Why each damaged or repeated run was not used."""


def report(
    folder: StrPath,
    *,
    baseline: str | None = None,
    threshold: float = 0.9,
    return_threshold: float | None = None,
    band: plots.Band = "interval",
) -> Report:
    """Compare the runs under a folder, and write `report.html`, `summary.csv` and the figures there.

    Args:
        folder: Holds runs at any depth.
        baseline: The group that the others are compared with, such as "shaping=none". By default, the first.
        threshold: The success rate that steps and seconds are counted to.
        return_threshold: The mean return that they are counted to, on tasks without a success rate.
        band: Around each curve, a 95% "interval" for the mean, or ± one "std" as in the papers.
    """
    folder = Path(folder)
    Choice(get_args(plots.Band)).read("band", band)
    threshold = Number(0, 1).read("threshold", threshold)
    if return_threshold is not None:
        return_threshold = Number().read("return_threshold", return_threshold)
    results, damaged = read_results(folder)
    results, repeated = without_repeats(results)
    comparison = Comparison(results, baseline, threshold, return_threshold)
    made = Report(
        folder / "report.html", summary_rows(comparison), overall_rows(comparison), damaged + repeated
    )
    try:
        write_table(folder / "summary.csv", made.summary)
        if made.across_tasks:
            write_table(folder / "across-tasks.csv", made.across_tasks)
        else:
            (folder / "across-tasks.csv").unlink(missing_ok=True)
        pictures = _write_figures(folder, comparison, band)
        title = folder.resolve().name
        content = page(title, comparison, made.summary, made.across_tasks, made.left_out, pictures, band)
        replace_file(made.page, content)
    except OSError as error:
        raise GoalwardError(f"cannot write the report in {folder}: {error.strerror}") from None
    return made


def _write_figures(folder: Path, comparison: Comparison, band: plots.Band) -> dict[str, Path]:
    """Returns the PNG files by name."""
    styles = plots.drawn_groups(comparison)
    figures = {
        "curves-steps": plots.curves(comparison, styles, "steps", band),
        "curves-seconds": plots.curves(comparison, styles, "seconds", band),
        "differences": plots.differences(comparison, styles),
        "across-tasks": plots.across_tasks(comparison, styles) if len(comparison.shared_tasks) > 1 else None,
    }
    for name, figure in figures.items():
        for path in (folder / f"{name}.png", folder / f"{name}.pdf"):
            if figure is None:
                path.unlink(missing_ok=True)  # an earlier report's would pass for this one's
            else:
                save_figure(figure, path)
                figure.set_layout_engine("none")  # laying out is half the cost, and once serves both formats
    return {name: folder / f"{name}.png" for name, figure in figures.items() if figure is not None}
