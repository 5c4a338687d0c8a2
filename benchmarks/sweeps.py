"""Eight short runs, one after another, on two local workers and on Dask; and a large grid.

python benchmarks/sweeps.py [workers] [grid]   # about 12 minutes; needs the `cluster` extra
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import Row, command, print_sections, scratch, spread, sweep_file, train

import goalward
from goalward.envs.builtin import TASKS

REPEATS = range(3)
SHORT = {"env": "FetchReach", "steps": 1000}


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


def workers() -> Iterator[Row]:
    folder = scratch()
    command("sweep", sweep_file(folder, SHORT | {"grid": {"seed": [8]}}))  # fills the compilation cache
    file, times = sweep_file(folder, SHORT | {"grid": {"seed": list(range(8))}}), []
    for repeat in REPEATS:
        local = [command("sweep", file, "--out", folder / f"{n}-{repeat}", "--workers", n) for n in (1, 2)]
        with two_dask_workers(folder) as address:
            dask = command("sweep", file, "--out", folder / f"dask-{repeat}", "--scheduler", address)
        commands = sum(train(seed=seed, **SHORT).seconds for seed in range(8))
        times.append([commands, *(each.seconds for each in (*local, dask))])
    commands, one, two, on_dask = np.array(times).T
    yield "Eight runs on two local workers, seconds", "", spread(two, ".1f")
    yield "Times as fast as eight `train` commands, one after another", "≥ 1.3", spread(commands / two, ".2f")
    yield "Times as fast as one worker with both cores", "≥ 1.3", spread(one / two, ".2f")
    yield "Two Dask workers, already started, against local ones", "≤ +10%", spread(on_dask / two - 1, "+.0%")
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


def grid() -> Iterator[Row]:
    file = sweep_file(scratch(), ten_tasks(rates=50, seeds=10))
    times = (command("sweep", file, "--dry-run").seconds for _ in REPEATS)
    yield "Checking a new grid of 10,000 runs, seconds", "≤ 5", spread(times, ".1f")


if __name__ == "__main__":
    print_sections([workers, grid])
