"""What this machine offers. It decides where work runs, never what a run does."""

import os

import psutil

from goalward.errors import GoalwardError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_memory(size: int, what: str, remedy: str) -> None:
    """Refuse `size` bytes that would not fit, now and not when they are first written, hours later."""
    available = psutil.virtual_memory().available
    if size > available:
        raise GoalwardError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free; {remedy}"
        )
