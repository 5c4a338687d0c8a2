"""Print the targets of sweeps and reports beside what this machine measures.

python benchmarks/sweeps.py   # some minutes; needs the `cluster` extra and an otherwise idle machine

Every time is that of a whole `goalward` command, starting Python included.
"""

import contextlib
import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tomli_w
import tyro

import goalward
from goalward.cli.output import print_table
from goalward.envs.builtin import TASKS
from goalward.files import write_csv
from goalward.settings.file import write_settings

Row = tuple[str, str, str]
Part = Literal["workers", "grid", "report"]


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "goalward", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - started


def spread(values: Any, form: str) -> str:
    return (
        f"{form.format(statistics.median(values))} [{form.format(min(values))}, {form.format(max(values))}]"
    )


def sweep_file(folder: Path, description: dict[str, Any]) -> Path:
    (path := folder / "sweep.toml").write_text(tomli_w.dumps({"out": str(folder / "runs")} | description))
    return path


@contextlib.contextmanager
def two_dask_workers(folder: Path) -> Iterator[str]:
    """New ones each time, so that they pay for importing JAX as local workers do."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=folder,
    ) as cluster:
        yield cluster.scheduler_address


def workers(folder: Path, repeats: int, steps: int) -> Iterator[Row]:
    short = {"env": "FetchReach", "steps": steps}
    seconds("sweep", sweep_file(folder, short | {"grid": {"seed": [8]}}))  # fills the compilation cache
    file, times = sweep_file(folder, short | {"grid": {"seed": list(range(8))}}), []
    for repeat in range(repeats):
        local = [seconds("sweep", file, "--out", folder / f"{n}-{repeat}", "--workers", n) for n in (1, 2)]
        with two_dask_workers(folder) as address:
            times.append(
                [*local, seconds("sweep", file, "--out", folder / f"dask-{repeat}", "--scheduler", address)]
            )
    one, two, dask = np.array(times).T
    yield f"Eight FetchReach runs of {steps:,} steps: one worker, all cores", "", spread(one, "{:.1f} s")
    yield "  two local workers", "", spread(two, "{:.1f} s")
    yield "  two Dask workers, already started", "", spread(dask, "{:.1f} s")
    yield "Two workers against one after another", "≥ 1.3×", spread(one / two, "{:.2f}×")
    yield "Dask's overhead against local workers", "≤ 10%", spread(dask / two - 1, "{:+.1%}")
    logs = [
        {
            run.parent.name: [row | {"seconds": 0} for row in goalward.Run(run.parent).metrics]
            for run in folder.glob(f"{way}-0/*/config.toml")
        }
        for way in (1, 2, "dask")
    ]
    yield "The three ways give the same curves", "yes", "yes" if logs[0] == logs[1] == logs[2] else "no"


def ten_tasks(rates: int, seeds: int) -> dict[str, Any]:
    """A grid of 20 × rates × seeds runs."""
    axes = {"actor_lr": [(rate + 1) / 10_000 for rate in range(rates)], "seed": list(range(seeds))}
    return {"grid": {"env": list(TASKS)[:10], "shaping": ["none", "distance"], **axes}}


def grid(folder: Path, repeats: int) -> Iterator[Row]:
    file = sweep_file(folder, ten_tasks(rates=50, seeds=10))
    times = [seconds("sweep", file, "--dry-run") for _ in range(repeats)]
    yield "Validating a 10,000-run grid", "≤ 5 s", spread(times, "{:.1f} s")


def report(folder: Path, repeats: int) -> Iterator[Row]:
    """Ten tasks, twenty groups and five seeds, with made-up curves of 50 evaluations."""
    rng, shares = np.random.default_rng(0), np.arange(1, 51) / 50
    for entry in goalward.sweep(ten_tasks(rates=10, seeds=5), out=folder, dry_run=True).entries:
        entry.run.path.mkdir()
        write_settings(entry.run.config_file, entry.point.settings)
        curve = rng.binomial(100, 1 / (1 + np.exp(-10 * (shares - rng.uniform(0.2, 0.8))))) / 100
        rows = [
            {"steps": round(share * entry.point.settings.steps), "seconds": 300 * share + rng.random()}
            | {"episodes": 100, "success_rate": rate, "mean_return": 50 * (rate - 1)}
            for share, rate in zip(shares, curve, strict=True)
        ]
        write_csv(entry.run.metrics_file, rows)
    yield (
        "A report on 1,000 runs",
        "≤ 30 s",
        spread([seconds("report", folder) for _ in range(repeats)], "{:.1f} s"),
    )


def main(
    parts: tuple[Part, ...] = ("workers", "grid", "report"), repeats: int = 3, steps: int = 1000
) -> None:
    """Time sweeps and reports.

    Args:
        parts: What to time.
        repeats: How often.
        steps: The length of each of the eight short runs.
    """
    rows = [("Measure", "Target", f"Median [least, most] of {repeats}")]
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            measure = {"workers": functools.partial(workers, steps=steps), "grid": grid, "report": report}[
                part
            ]
            rows += measure(Path(folder), repeats)
    print_table(rows)


if __name__ == "__main__":
    tyro.cli(main)
