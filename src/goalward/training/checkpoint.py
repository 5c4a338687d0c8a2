"""A run's last whole state on disk.

Replacing `state.safetensors` is the one step that commits a checkpoint. It lists the replay chunks that
belong to it and holds the log, so whatever a crash leaves beside it can be put right from it.
"""

import dataclasses

from goalward.runs.folder import Run
from goalward.runs.progress import Progress, write_log
from goalward.runs.replay_log import Chunk, ReplayLog
from goalward.runs.tensors import reading_tensors, write_tensors
from goalward.training.memory import Memory
from goalward.training.student import Student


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
