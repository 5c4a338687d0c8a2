"""How settings are spelled in a run's folder name and in a report's labels."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

from goalward.envs.builtin import TASKS
from goalward.runs.folder import folder_name
from goalward.settings.schema import FIELDS

TASK_SETTINGS = ("env", "env_kwargs", "time_limit", "task_revision")
"""These make the task. The others, but for the seed, make the method."""
_IN_NAMES = (*(name for name in FIELDS if name != "seed"), "seed")
_LONGEST_NAME = 160  # bytes; file systems allow 255


def spelled(value: object) -> str:
    """A setting's value much as its flag takes it."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={spelled(value[name])}" for name in sorted(value))
    if isinstance(value, list | tuple):
        return ",".join(map(spelled, value)) or "none"
    return str(value).lower() if isinstance(value, bool) else "unset" if value is None else str(value)


def task_name(settings: Mapping[str, Any]) -> str:
    env, limit = settings["env"], settings.get("time_limit")
    details = [spelled(settings.get("env_kwargs") or {}), f"time_limit={limit}" if limit else ""]
    if env in TASKS and (revision := settings.get("task_revision")) not in (None, TASKS[env].traits.revision):
        details.append(f"task_revision={revision}")
    return env + (f" ({', '.join(filter(None, details))})" if any(details) else "")


def identity(settings: Mapping[str, Any]) -> tuple[object, ...]:
    """Equal for two sets of resolved settings if they give the same run. Logging changes nothing."""
    kwargs = settings["env_kwargs"]
    return (
        json.dumps(kwargs, sort_keys=True, default=str) if kwargs else None,
        *(settings[name] for name in FIELDS if name not in ("env_kwargs", "tensorboard")),
    )


def run_name(values: Mapping[str, Any]) -> str:
    """Such as `FetchPush,shaping=none,seed=0`. The order of a file's axes does not change it."""
    terms = (
        values[name].rpartition(":")[2] if name == "env" else f"{name}={spelled(values[name])}"
        for name in _IN_NAMES
        if name in values
    )
    name = ",".join(map(folder_name, terms))
    return name if len(name.encode()) <= _LONGEST_NAME else with_checksum(name, name)


def with_checksum(name: str, content: object) -> str:
    short = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    return f"{short},{zlib.crc32(repr(content).encode()):08x}"
