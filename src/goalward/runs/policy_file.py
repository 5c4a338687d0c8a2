"""`policy.safetensors`: the actor, its scaling and its layout, and nothing that could run code."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

from goalward.envs.layout import Layout
from goalward.networks.policy import Policy
from goalward.networks.scaling import Scaling
from goalward.runs.tensors import reading_tensors, write_tensors


class SavedPolicy(NamedTuple):
    policy: Policy
    metrics: dict[str, Any]
    """Its row of `metrics.csv`."""


def write_policy(path: Path, saved: SavedPolicy) -> None:
    policy = saved.policy.deterministic()
    scaling = dataclasses.asdict(policy.scaling)
    arrays = {name: scaling.pop(name) for name in ("mean", "std")}
    for i, (weight, bias) in enumerate(policy.layers):
        arrays |= {f"layer{i}.weight": weight, f"layer{i}.bias": bias}
    facts = {"layout": dataclasses.asdict(policy.layout), "scaling": scaling, "metrics": saved.metrics}
    write_tensors(path, arrays, facts)


def read_policy(path: Path) -> SavedPolicy:
    with reading_tensors(path) as (arrays, facts):
        scaling = Scaling(arrays.pop("mean"), arrays.pop("std"), **facts["scaling"])
        layers = tuple(
            (arrays[f"layer{i}.weight"], arrays[f"layer{i}.bias"]) for i in range(len(arrays) // 2)
        )
        return SavedPolicy(Policy(Layout.from_json(facts["layout"]), scaling, layers), facts["metrics"])
