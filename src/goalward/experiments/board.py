"""A scratch folder through which a sweep and its workers hear of each other, wherever the workers are.

Workers post their step counts there. That they can is the proof of a shared file system, and the folder's
removal is their signal to stop.
"""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock

from goalward.errors import GoalwardError

_PREFIX = ".sweep-board-"


@dataclass(frozen=True)
class Board:
    path: Path

    @property
    def is_open(self) -> bool:
        return self.path.is_dir()

    def post(self, number: int, steps: int) -> bool:
        """Say how far a run has come, and return whether that was possible."""
        try:
            (self.path / str(number)).write_text(str(steps))
        except OSError:
            return False
        return True

    def withdraw(self, number: int) -> None:
        (self.path / str(number)).unlink(missing_ok=True)

    def read(self) -> dict[int, int]:
        steps = {}
        for file in self.path.glob("[0-9]*"):
            with contextlib.suppress(OSError, ValueError):  # it is being written
                steps[int(file.name)] = int(file.read_text())
        return steps

    def close(self) -> None:
        # Renamed first, since a worker could post again between its emptying and its removal.
        with contextlib.suppress(OSError):
            shutil.rmtree(self.path.rename(f"{self.path}-closed"))


@contextlib.contextmanager
def open_board(out: Path) -> Iterator[Board]:
    """Hold `out` for one sweep."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(out / ".sweep.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise GoalwardError(f"another sweep is running in {out}") from None
    except OSError as error:
        raise GoalwardError(f"cannot write in {out}: {error.strerror}") from None
    with lock:
        for stale in list(out.glob(f"{_PREFIX}*")):
            Board(stale).close()
        board = Board(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=out)).absolute())
        board.path.chmod(out.stat().st_mode)  # a cluster's workers may be another user's
        try:
            yield board
        finally:
            board.close()
