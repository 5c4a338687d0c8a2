"""A run's last whole state on disk.

Replacing `state.safetensors` is the one step that commits a checkpoint. It lists the replay chunks that
belong to it and holds the log, so whatever a crash leaves beside it can be put right from it.
"""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from goalward.files import write_csv
from goalward.runs.folder import Row, Run
from goalward.runs.replay_log import Chunk, ReplayLog
from goalward.runs.tensors import reading_tensors, write_tensors
from goalward.training.memory import Memory
from goalward.training.student import Student


@dataclass
class Progress:
    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    rows: list[Row] = field(default_factory=list)


class Checkpoints:
    def __init__(self, run: Run, student: Student, memory: Memory) -> None:
        self._run, self._student, self._rng = run, student, memory.rng
        self._replay = ReplayLog(run.checkpoint_file.parent, memory.store)

    def save(self, progress: Progress) -> None:
        self._run.checkpoint_file.parent.mkdir(exist_ok=True)
        self._replay.append(progress.steps)
        arrays, facts = self._student.saved()
        facts |= {
            "progress": dataclasses.asdict(progress),
            "rng": self._rng.bit_generator.state,
            "chunks": self._replay.chunks,
        }
        write_tensors(self._run.checkpoint_file, arrays, facts)
        write_log(self._run, progress)
        self._replay.delete_unlisted()

    def restore(self) -> None:
        with reading_tensors(self._run.checkpoint_file) as (arrays, facts):
            self._student.restore(arrays, facts, str(self._run.path))
            self._rng.bit_generator.state = facts["rng"]
            self._replay.restore([Chunk(*chunk) for chunk in facts["chunks"]])


def saved_progress(run: Run) -> Progress:
    """Where the last checkpoint stands, or the start if the run was stopped before its first."""
    if not run.checkpoint_file.exists() and not run.metrics_file.exists():
        return Progress()
    with reading_tensors(run.checkpoint_file) as (_, facts):
        fields: dict[str, Any] = facts["progress"]
        return Progress(**fields)


def write_log(run: Run, progress: Progress) -> None:
    if progress.rows:
        write_csv(run.metrics_file, progress.rows)
