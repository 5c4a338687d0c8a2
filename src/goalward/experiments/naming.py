"""How settings are spelled in a run's folder name and in a report's labels."""

from collections.abc import Mapping
from typing import Any

TASK_SETTINGS = ("env", "env_kwargs", "time_limit")
"""These make the task. The others, but for the seed, make the method."""


def spelled(value: object) -> str:
    """A setting's value much as its flag takes it."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={spelled(value[name])}" for name in sorted(value))
    if isinstance(value, list | tuple):
        return ",".join(map(spelled, value))
    return str(value).lower() if isinstance(value, bool) else "unset" if value is None else str(value)


def task_name(settings: Mapping[str, Any]) -> str:
    limit = settings.get("time_limit")
    details = [spelled(settings.get("env_kwargs") or {}), f"time_limit={limit}" if limit else ""]
    return settings["env"] + (f" ({', '.join(filter(None, details))})" if any(details) else "")
