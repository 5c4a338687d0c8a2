"""Replay on disk: append-only chunks, so that a checkpoint writes only the steps that are new."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goalward.envs.interface import Steps
from goalward.errors import GoalwardError
from goalward.replay.store import Store
from goalward.runs.tensors import reading_tensors, write_tensors


class Chunk(NamedTuple):
    steps: int
    """The run's step count when it was written, which names its file."""
    length: int
    continues: bool
    """Whether its first steps follow the last ones of the chunk before."""


class ReplayLog:
    """A chunk counts only once a checkpoint lists it, and is deleted only once none does."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.chunks: list[Chunk] = []
        self._folder = folder
        self._store = store
        self._written_to = 0
        self._continues = False

    def append(self, steps: int) -> None:
        store = self._store
        positions = store.positions_since(self._written_to)
        if not len(positions):
            return
        chunk = Chunk(
            steps, len(positions) // store.copies, self._continues and self._written_to >= store.oldest
        )
        columns = store.steps(positions)._asdict()
        text = json.dumps(columns["info"].tolist(), default=_encode_array)
        columns["info"] = np.frombuffer(text.encode(), np.uint8)
        write_tensors(self._file(chunk), columns, {})
        self.chunks.append(chunk)
        self._written_to, self._continues = store.now, True
        while sum(chunk.length for chunk in self.chunks[1:]) >= store.length:
            del self.chunks[0]

    def delete_unlisted(self) -> None:
        for file in set(self._folder.glob("*replay-*.safetensors")) - set(map(self._file, self.chunks)):
            file.unlink()

    def restore(self, chunks: list[Chunk]) -> None:
        store = self._store
        for chunk in chunks:
            if not chunk.continues:
                store.end_episodes()
            with reading_tensors(self._file(chunk)) as (columns, _):
                infos = json.loads(columns.pop("info").tobytes(), object_hook=_decode_array)
                rows = Steps(**columns, info=np.array(infos, dtype=object))
                block = (column.reshape(chunk.length, store.copies, *column.shape[1:]) for column in rows)
                store.add(Steps(*(column[-store.length :] for column in block)))
        store.end_episodes()
        self.chunks, self._written_to = chunks, store.now

    def _file(self, chunk: Chunk) -> Path:
        return self._folder / f"replay-{chunk.steps:011d}.safetensors"


def _encode_array(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return {"__array__": value.tolist(), "dtype": value.dtype.name}
    raise GoalwardError(
        f"compute_reward reads a {type(value).__name__} from info, which a checkpoint cannot hold; "
        "use numbers, arrays, text, lists and dicts"
    )


def _decode_array(fields: dict[str, Any]) -> Any:
    return np.array(fields["__array__"], fields["dtype"]) if "__array__" in fields else fields
