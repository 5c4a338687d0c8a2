"""Train goal-reaching robot policies in minutes on a laptop."""

import importlib
from typing import TYPE_CHECKING, Any

from goalward.errors import GoalwardError

if TYPE_CHECKING:
    from goalward.experiments.reporting import report
    from goalward.experiments.sweeping import sweep
    from goalward.networks.policy import Policy
    from goalward.runs.folder import Run, load
    from goalward.runs.onnx_export import export
    from goalward.studies.audit import audit
    from goalward.training.planning import check
    from goalward.training.scoring import evaluate
    from goalward.training.starting import resume, train
    from goalward.training.trained_critic import load_critic
    from goalward.training.video import record

__all__ = [
    "GoalwardError",
    "Policy",
    "Run",
    "audit",
    "check",
    "evaluate",
    "export",
    "load",
    "load_critic",
    "record",
    "report",
    "resume",
    "sweep",
    "train",
]

# Imported on first use, so that `goalward --help` and `goalward.load` never import JAX.
_HOMES = {
    "Policy": "networks.policy",
    "Run": "runs.folder",
    "audit": "studies.audit",
    "check": "training.planning",
    "evaluate": "training.scoring",
    "export": "runs.onnx_export",
    "load": "runs.folder",
    "load_critic": "training.trained_critic",
    "record": "training.video",
    "report": "experiments.reporting",
    "resume": "training.starting",
    "sweep": "experiments.sweeping",
    "train": "training.starting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goalward' has no attribute {name!r}")
    return getattr(importlib.import_module(f"goalward.{_HOMES[name]}"), name)
