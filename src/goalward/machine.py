"""What this machine offers. It decides where work runs, never what a run does."""

import contextlib
import os
from collections.abc import Sequence

import psutil

from goalward.errors import GoalwardError


def own_cores() -> tuple[int, ...]:
    """Empty where the system cannot pin a process, as on macOS."""
    return tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()


def usable_cores() -> int:
    return len(own_cores()) or os.cpu_count() or 1


def shared_out(cores: Sequence[int], workers: int) -> list[Sequence[int]]:
    """A block of cores for each worker. Blocks overlap only where there are more workers than cores."""
    edges = [i * len(cores) // workers for i in range(workers + 1)]
    return [cores[edges[i] : max(edges[i + 1], edges[i] + 1)] for i in range(workers)]


def pin(cores: Sequence[int]) -> None:
    """Keep this process on those cores. JAX and the simulators size their thread pools by them."""
    for thread in psutil.Process().threads() if cores else ():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)


def share_gpu() -> None:
    """Call before JAX first computes. It would otherwise take most of a GPU's memory for this one process."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def require_memory(size: int, what: str, remedy: str) -> None:
    """Refuse `size` bytes that would not fit, now and not when they are first written, hours later."""
    available = psutil.virtual_memory().available
    if size > available:
        raise GoalwardError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free; {remedy}"
        )
