"""The twelve tasks of the quasimetric paper."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goalward.envs.distances import CARRY, PUSH, REACH, SLIDE, hand
from goalward.envs.interface import Geometry, Steps, Symmetry, Task
from goalward.envs.layout import Entry, Layout
from goalward.envs.pool import PoolSimulators, make_pool
from goalward.envs.symmetries import turned_objects, turned_scenes
from goalward.settings.presets import Traits
from goalward.shaping.levels import RewardLevels

_Corrections = tuple[tuple[str, Any], ...]


class BuiltIn(NamedTuple):
    version: str
    sizes: tuple[int, int]
    """Of the observation and of a goal."""
    geometry: Geometry
    traits: Traits
    symmetry: Symmetry | None
    corrections: _Corrections = ()
    """Options of EnvPool's whose defaults are not the task's. Revision n applies the first n."""


def _fetch(
    geometry: Geometry, *, steps: int, observation: int = 25, epochs: int = 50, corrections: _Corrections = ()
) -> BuiltIn:
    traits = Traits("fetch", 50, epochs, steps, 4, has_distance=True, symmetric=True)
    traits = traits._replace(offsets=(6, 7, 8) if geometry.approach else (), revision=len(corrections))
    return BuiltIn("v4", (observation, 3), geometry, traits, turned_scenes, corrections)


class _Shape(NamedTuple):
    rotations: str | None
    """SciPy's name for those that leave the object as it is, if its goals allow any."""
    pen: bool = False


def _hand(shape: _Shape, *, steps: int, epochs: int, position_tolerance: float = np.inf) -> BuiltIn:
    symmetry = functools.partial(turned_objects, shape.rotations) if shape.rotations else None
    ignored = (0, 1, 2) if np.isinf(position_tolerance) else ()
    traits = Traits(
        "hand", 100, epochs, steps, 20, has_distance=True, ignored=ignored, symmetric=bool(symmetry)
    )
    return BuiltIn(
        "v1", (61, 7), hand(position_tolerance=position_tolerance, pen=shape.pen), traits, symmetry
    )


# A block that only spins keeps the same face up. An egg has every turn about its axis: here, each 10°.
_SPUN_BLOCK, _BLOCK, _EGG, _PEN = _Shape("C4"), _Shape("O"), _Shape("D36"), _Shape(None, pen=True)

# `epochs` is the paper's budget, and `steps` that of `fast`.
TASKS = {
    "FetchReach": _fetch(REACH, steps=20_000, observation=10, epochs=25),
    "FetchPush": _fetch(PUSH, steps=100_000),
    # EnvPool stands this robot where the others stand, 35 cm too far forward: goals fall off the table.
    "FetchSlide": _fetch(SLIDE, steps=500_000, corrections=(("initial_slide0", 0.05),)),
    "FetchPickAndPlace": _fetch(CARRY, steps=200_000),
    "HandManipulateBlockRotateZ": _hand(_SPUN_BLOCK, steps=500_000, epochs=50),
    "HandManipulateBlockRotateParallel": _hand(_BLOCK, steps=2_000_000, epochs=100),
    "HandManipulateBlockRotateXYZ": _hand(_BLOCK, steps=2_000_000, epochs=100),
    "HandManipulateBlockFull": _hand(_BLOCK, steps=2_000_000, epochs=100, position_tolerance=0.01),
    "HandManipulateEggRotate": _hand(_EGG, steps=1_000_000, epochs=50),
    "HandManipulateEggFull": _hand(_EGG, steps=2_000_000, epochs=100, position_tolerance=0.01),
    "HandManipulatePenRotate": _hand(_PEN, steps=1_000_000, epochs=50),
    "HandManipulatePenFull": _hand(_PEN, steps=2_000_000, epochs=100, position_tolerance=0.05),
}


@dataclass
class KnownRules:
    """0 within the tolerance and −1 outside it; nothing but the time limit ends an episode."""

    geometry: Geometry
    levels = RewardLevels()

    def hits(self, steps: Steps, goals: np.ndarray) -> np.ndarray:
        return self.geometry.distance(steps.next_achieved, goals) < self.geometry.tolerance

    def relabel(self, steps: Steps, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.hits(steps, goals) - 1.0, steps.terminated

    def observe(self, steps: Steps) -> None:
        """There is nothing to learn."""

    def evidence(self) -> dict[str, Any]:
        return {}

    def restore(self, evidence: dict[str, Any]) -> None:
        """There is nothing to restore."""


def simulator_id(name: str) -> str:
    """The task's id in both EnvPool and Gymnasium-Robotics."""
    return f"{name}-{TASKS[name].version}"


def pool_maker(name: str, revision: int | None = None) -> Callable[..., Any]:
    """`make_pool` for that revision of the task, by default the latest."""
    return functools.partial(make_pool, simulator_id(name), **dict(TASKS[name].corrections[:revision]))


def builtin_task(name: str, revision: int | None = None) -> Task:
    _, (observation, goal), geometry, traits, symmetry, _ = TASKS[name]
    layout = Layout(
        state=(Entry(("observation",), (observation,)),),
        achieved=(Entry(("achieved_goal",), (goal,)),),
        goal=(Entry(("desired_goal",), (goal,)),),
        action_shape=(traits.actions,),
        low=(-1.0,) * traits.actions,
        high=(1.0,) * traits.actions,
    )
    findings = {
        "reward": "sparse: 0 at the goal, -1 elsewhere",
        "compute_reward": "built in; takes batches",
        "episodes": f"end at a time limit of {traits.episode_steps} steps",
    }
    simulators = functools.partial(PoolSimulators, pool_maker(name, revision), layout)
    relative = "pose" if traits.family == "hand" else "difference"
    return Task(layout, traits, simulators, findings, KnownRules(geometry), geometry, relative, symmetry)
