"""What training asks of the process that it runs in."""

import contextlib
import ctypes
import os
import platform
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

import jax


def cache_compilations() -> None:
    """Keep compiled updates between runs, unless the user has chosen a cache of their own."""
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "goalward" / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def release_freed_memory() -> None:
    """glibc keeps what each thread's simulators freed, so a process would grow with every run it trained."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped a run, which was saved first."""

    def __init__(self, path: Path, signal_number: int) -> None:
        super().__init__(f"the run in {path} was interrupted and saved; resume continues it")
        self.path, self.signal_number = path, signal_number


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Note a first Ctrl-C or SIGTERM in the list, so that the loop can save. A second one acts at once."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def note(number: int, frame: FrameType | None) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
