"""`goalward report`."""

import sys
from pathlib import Path
from typing import Literal

from goalward.text import counted


def run(
    folder: Path,
    /,
    *,
    baseline: str | None = None,
    threshold: float = 0.9,
    return_threshold: float | None = None,
    band: Literal["interval", "std"] = "interval",
) -> None:
    """Compare the runs under a folder, and write report.html, summary.csv and the figures there.

    Args:
        folder: Holds runs at any depth.
        baseline: The group that the others are compared with, such as shaping=none. Unset: the first.
        threshold: The success rate that steps and seconds are counted to.
        return_threshold: The mean return that they are counted to, on tasks without a success rate.
        band: Around each curve, a 95% interval for the mean, or ± one standard deviation as in the papers.
    """
    from goalward.experiments.reporting import report

    made = report(
        folder, baseline=baseline, threshold=threshold, return_threshold=return_threshold, band=band
    )
    for reason in made.left_out:
        print(f"left out: {reason}", file=sys.stderr)
    runs, finished = (sum(row[column] for row in made.summary) for column in ("runs", "finished"))
    tasks, groups = (
        counted(len({row[column] for row in made.summary}), column) for column in ("task", "group")
    )
    print(f"{counted(runs, 'run')} ({finished:,} finished) in {groups} on {tasks}")
    print(f"Wrote {made.page}, with summary.csv and the figures beside it")
