"""Ways to change a step of a built-in task into another that the simulator might have given."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goalward.envs.interface import Image
from goalward.envs.rotations import RELATIVE_ROTATION

_MIDDLE = 1.342 + 0.749j  # m: x + iy of the middle of a Fetch scene, straight ahead of the robot's base
_SHIFT = 0.5  # m along each axis: so far beyond the table that positions count only relative to each other

_SPIN = slice(51, 54)  # of a Hand observation: the object's angular velocity, in its own frame


class _Entries(NamedTuple):
    """Where a row of Fetch's holds each kind of number. Of a pair, it is the first."""

    positions: tuple[int, ...] = ()
    """x and y."""
    vectors: tuple[int, ...] = ()
    """Those of offsets and velocities."""
    rotations: tuple[int, ...] = ()
    """Angles, or their rates, about x, y and z."""
    fingers: tuple[int, ...] = ()
    """The right finger's and the left's."""


_GOAL, _ACTION = _Entries(positions=(0,)), _Entries(vectors=(0,))
_STATE_OF_WIDTH = {10: _Entries((0,), (5,), (), (3, 8)), 25: _Entries((0, 3), (6, 14, 20), (11, 17), (9, 23))}


def _on_fetch(change: Callable[[np.ndarray, _Entries], np.ndarray]) -> Image:
    return Image(
        state=lambda state: change(state, _STATE_OF_WIDTH[state.shape[-1]]),
        goal=lambda goal: change(goal, _GOAL),
        action=lambda action: change(action, _ACTION),
    )


def _fingers_exchanged(values: np.ndarray, entries: _Entries, where: np.ndarray | bool = True) -> np.ndarray:
    changed = values.copy()
    for right in entries.fingers:
        np.copyto(changed[..., right], values[..., right + 1], where=where)
        np.copyto(changed[..., right + 1], values[..., right], where=where)
    return changed


def _reflected(values: np.ndarray, entries: _Entries) -> np.ndarray:
    values = _fingers_exchanged(values, entries)
    for x in entries.positions:
        values[..., x + 1] = 2 * _MIDDLE.imag - values[..., x + 1]
    for x in entries.vectors:
        values[..., x + 1] *= -1
    for x in entries.rotations:
        values[..., [x, x + 2]] *= -1
    return values


MIRROR = _on_fetch(_reflected)
"""A Fetch scene with left and right exchanged."""


def moved_scene(turn: np.ndarray, shift: np.ndarray) -> Image:
    """Each row's Fetch scene, turned about its middle and shifted. Both are complex numbers x + iy.

    The gripper and a block keep their headings, since a gripper cannot turn. So where they touch, this is
    exact only for a half turn.
    """
    offset = _MIDDLE * (1 - turn) + shift

    def moved(values: np.ndarray, entries: _Entries) -> np.ndarray:
        values = _fingers_exchanged(values, entries, where=turn.real < 0)
        for x in entries.positions + entries.vectors + entries.rotations:
            pair = values[:, x : x + 2].view(np.result_type(values, np.complex64))[:, 0]
            pair[:] = pair * turn + offset if x in entries.positions else pair * turn
        return values

    return _on_fetch(moved)


def turned_scenes(rows: int, rng: np.random.Generator, inexact_share: float) -> Image:
    chosen = rng.random(rows) < inexact_share
    shift = rng.uniform(-_SHIFT, _SHIFT, 2 * rows).view(complex)
    return moved_scene(np.exp(2j * np.pi * rng.random(rows) * chosen), shift * chosen)


def turned_objects(group: str, rows: int, rng: np.random.Generator, inexact_share: float) -> Image:
    """Each row's Hand object and goal, turned in their own frames so that the shape stays as it is.

    `group` is SciPy's name for such rotations. Neither the hand nor the distance to the goal can tell.
    """
    products, matrices = _elements(group)
    chosen = rng.integers(len(products), size=rows)
    products, matrices = products[chosen], matrices[chosen]

    def pose(values: np.ndarray) -> np.ndarray:
        values = values.copy()
        values[:, -4:] = np.einsum("ri,rij->rj", values[:, -4:], products)
        return values

    def state(values: np.ndarray) -> np.ndarray:
        values = pose(values)
        values[:, _SPIN] = np.einsum("ri,rij->rj", values[:, _SPIN], matrices)
        return values

    return Image(state, pose, lambda action: action)


@functools.cache
def _elements(group: str) -> tuple[np.ndarray, np.ndarray]:
    """For each quaternion s of the group, in both signs: the matrix of q ↦ q·s⁻¹, and the rotation by s⁻¹."""
    from scipy.spatial.transform import Rotation  # which only the Hand tasks should wait for

    rotations = Rotation.create_group(group)
    products = np.einsum("ijk,sj->sik", RELATIVE_ROTATION, rotations.as_quat(scalar_first=True))
    return np.concatenate([products, -products]), np.tile(rotations.inv().as_matrix(), (2, 1, 1))
