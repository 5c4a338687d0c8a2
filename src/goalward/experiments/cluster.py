"""The workers of a Dask scheduler."""

import contextlib
import multiprocessing
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from goalward.errors import GoalwardError, blamed_on, import_extra
from goalward.experiments.board import Board
from goalward.experiments.job import Ending, Job, Submit, perform
from goalward.machine import own_cores, pin, shared_out

_SECONDS_TO_CONNECT = 10


@contextlib.contextmanager
def dask_workers(scheduler: Any, board: Board, on_waiting: Callable[[], None]) -> Iterator[Submit]:
    """`scheduler` is an address, or a cluster object such as dask-jobqueue's."""
    distributed = import_extra("distributed", "cluster")
    with blamed_on(f"connecting to the Dask scheduler {scheduler}"):
        client = distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    with client:
        if not client.nthreads():
            on_waiting()
            client.wait_for_workers(1)
        _require_shared_folder(client, board)
        # Not pure: Dask would otherwise answer a second sweep with the first one's results.
        executor, folder = client.get_executor(pure=False), Path.cwd()
        with _pinned(client):
            try:
                yield lambda job: executor.submit(_perform, job, folder)
            finally:
                board.close()
                executor.shutdown(wait=False)


def _require_shared_folder(client: Any, board: Board) -> None:
    """Workers that join later are checked by each job that they take."""

    def obstacle() -> str | None:  # nested, so it is sent whole and runs even where goalward is missing
        from importlib.util import find_spec

        if find_spec("goalward") is None:
            return "has no goalward; install it in the workers' Python"
        try:
            (path / "probe").touch()
        except OSError:
            return (
                f"cannot write in {path.parent}; out must be a folder that every worker has at the same path"
            )
        return None

    path = board.path
    with blamed_on("checking the Dask workers"):
        obstacles = client.run(obstacle)
    for worker, problem in obstacles.items():
        if problem:
            raise GoalwardError(f"the Dask worker {worker} {problem}")


@contextlib.contextmanager
def _pinned(client: Any) -> Iterator[None]:
    """Part the workers that share a host's cores, and give them back their own afterwards."""
    with blamed_on("importing goalward on the Dask workers"):
        before = client.run(own_cores)
    neighbours = defaultdict(list)
    for worker, cores in before.items():
        neighbours[worker.rpartition(":")[0], cores].append(worker)
    parted: dict[str, Sequence[int]] = {}
    for (_, cores), workers in neighbours.items():
        parted |= dict(zip(workers, shared_out(cores, len(workers)), strict=True))
    client.run(_pin_worker, parted, on_error="ignore")
    try:
        yield
    finally:
        if client.status == "running":
            client.run(_pin_worker, before, on_error="ignore")


def _pin_worker(cores: dict[str, Sequence[int]], dask_worker: Any) -> None:
    pin(cores.get(dask_worker.address, ()))


def _perform(job: Job, folder: Path) -> Ending:
    with contextlib.suppress(OSError):
        os.chdir(folder)  # an environment's file is named from where the sweep was started
    # Dask starts its workers as daemons, which may not have the child processes that slow simulators run in.
    multiprocessing.current_process().daemon = False
    return perform(job)
