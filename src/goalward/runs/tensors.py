"""The one file format of a run's arrays: safetensors, with a format version and JSON in its header."""

import contextlib
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from goalward.errors import GoalwardError
from goalward.files import replace_file

FORMAT_VERSION = 1


def write_tensors(path: Path, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(facts)
    header = {"format_version": str(FORMAT_VERSION), "facts": text, "crc32": _checksum(arrays, text)}
    replace_file(path, safetensors.numpy.save(arrays, metadata=header))


@contextlib.contextmanager
def reading_tensors(path: Path) -> Iterator[tuple[dict[str, np.ndarray], dict[str, Any]]]:
    """The arrays and facts of a file. Whatever the body then finds missing or misshapen counts as damage."""
    if not path.is_file():
        raise GoalwardError(f"{path} is missing")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            if (version := int(header["format_version"])) > FORMAT_VERSION:
                raise GoalwardError(
                    f"{path} has format version {version}, newer than this goalward's "
                    f"{FORMAT_VERSION}; upgrade goalward"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(arrays, header["facts"]) != header["crc32"]:
            raise GoalwardError(f"{path} is damaged: its checksum does not match")
        yield arrays, json.loads(header["facts"])
    except GoalwardError:
        raise
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise GoalwardError(f"{path} is damaged, or is not goalward's ({error})") from error


def _checksum(arrays: Mapping[str, np.ndarray], facts: str) -> str:
    checksum = zlib.crc32(facts.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)
