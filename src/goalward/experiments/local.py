"""Worker processes on this machine. Each does run after run, so it imports JAX once."""

import contextlib
import os
import queue
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import loky
import psutil

from goalward.experiments.board import Board
from goalward.experiments.grid import Point
from goalward.experiments.job import Ending, Job, Submit, perform
from goalward.machine import own_cores, pin, shared_out, usable_cores
from goalward.training.planning import buffer_sizes

ATTEMPTS = 3
_BYTES_BESIDE_BUFFERS = 1.4e9  # JAX, and the simulators of a Hand task
# loky restarts a worker that has grown by 300 MB, which a few runs do, and each restart imports JAX again.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
_working = threading.Lock()


def default_workers(points: Iterable[Point]) -> int:
    """One a core, or as many as fit in memory once each has filled the largest run's buffers.

    A run alone can use a second core, but not twice as well.
    """
    each = _BYTES_BESIDE_BUFFERS + max(sum(buffer_sizes(point.settings, point.task)) for point in points)
    return max(1, min(usable_cores(), int(psutil.virtual_memory().available / each)))


@contextlib.contextmanager
def local_workers(count: int, board: Board) -> Iterator[Submit]:
    workers = [_Worker(cores, board) for cores in shared_out(own_cores(), count)]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def on_an_idle_worker(job: Job) -> Ending:
        worker = idle.get()
        try:
            return worker.perform(job)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(on_an_idle_worker, job)
    finally:
        try:
            board.close()
            threads.shutdown(cancel_futures=True)  # waits while runs save, unless Ctrl-C comes again
        finally:
            for worker in workers:
                worker.close()


class _Worker:
    """A pool of one process, since the death of any process in a pool ends the jobs of all."""

    def __init__(self, cores: Sequence[int], board: Board) -> None:
        self._arguments = (cores, board, os.getpid())
        self._pool: loky.ProcessPoolExecutor | None = None

    def perform(self, job: Job) -> Ending:
        for _ in range(ATTEMPTS):
            if not job.board.is_open:
                return Ending(interrupted=True)
            self._pool = self._pool or loky.ProcessPoolExecutor(
                1, initializer=_set_up, initargs=self._arguments, env=_ENVIRONMENT
            )
            try:
                if not (ending := self._pool.submit(_perform, job).result()).interrupted:
                    return ending
            except BrokenExecutor:
                self.close()
        return Ending(error=f"its worker died {ATTEMPTS} times: the simulator crashes, or memory has run out")

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def _set_up(cores: Sequence[int], board: Board, parent: int) -> None:
    pin(cores)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # training takes it over while it has something to save
    threading.Thread(target=_outlive_briefly, args=(parent, board), daemon=True).start()


def _perform(job: Job) -> Ending:
    with _working:
        return perform(job)


def _outlive_briefly(parent: int, board: Board) -> None:
    """If the sweep is killed, save and leave."""
    while os.getppid() == parent:
        time.sleep(1)
    board.close()
    with _working:
        os._exit(1)
