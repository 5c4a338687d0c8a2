"""Train goal-reaching robot policies in minutes on a laptop."""

import importlib
from typing import TYPE_CHECKING, Any

from goalward.errors import GoalwardError

if TYPE_CHECKING:
    from goalward.networks.policy import Policy
    from goalward.runs.folder import Run, load
    from goalward.training.starting import resume, train

__all__ = ["GoalwardError", "Policy", "Run", "load", "resume", "train"]

# Imported on first use, so that `goalward --help` and `goalward.load` never import JAX.
_HOMES = {
    "Policy": "networks.policy",
    "Run": "runs.folder",
    "load": "runs.folder",
    "resume": "training.starting",
    "train": "training.starting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goalward' has no attribute {name!r}")
    return getattr(importlib.import_module(f"goalward.{_HOMES[name]}"), name)
