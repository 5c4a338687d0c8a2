"""Rotations as batches of quaternions (w, x, y, z)."""

import numpy as np


def _relative_table() -> np.ndarray:
    table = np.zeros((4, 4, 4))
    for i in range(4):
        table[i, i, 0] = 1
    for i, j, k in ((1, 2, 3), (2, 3, 1), (3, 1, 2)):
        table[i, 0, i], table[0, i, i] = 1, -1
        table[i, j, k], table[j, i, k] = -1, 1
    return table


RELATIVE_ROTATION = _relative_table()
"""T, such that the Hamilton product of p with the conjugate of q is Σᵢⱼ pᵢ qⱼ Tᵢⱼ."""


def angle_between(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """2·arccos(p·q), in [0, 2π]. The Hand tasks count q and −q as a full turn apart."""
    return 2 * np.arccos(np.clip(np.einsum("...i,...i", p, q), -1, 1))


def with_z_angle_of(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The rotation with p's first two intrinsic x-y-z Euler angles and q's third."""
    half = np.concatenate([_euler_angles(p)[:2], _euler_angles(q)[2:]]) / 2
    (cx, cy, cz), (sx, sy, sz) = np.cos(half), np.sin(half)
    w = cx * cy * cz - sx * sy * sz
    x = sx * cy * cz + cx * sy * sz
    y = cx * sy * cz - sx * cy * sz
    z = cx * cy * sz + sx * sy * cz
    return np.stack([w, x, y, z], axis=-1)


def _euler_angles(q: np.ndarray) -> np.ndarray:
    """Intrinsic x-y-z angles, on the first axis. In gimbal lock the whole turn is put about z."""
    w, x, y, z = np.moveaxis(q / np.linalg.norm(q, axis=-1, keepdims=True), -1, 0)
    # mᵢⱼ are entries of the rotation matrix.
    m00, m01, m02 = 1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)
    m10, m11, m12 = 2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)
    m22 = 1 - 2 * (x * x + y * y)
    cos_y = np.hypot(m12, m22)
    free = cos_y > 4 * np.finfo(np.float64).eps
    about_x = np.where(free, np.arctan2(-m12, m22), 0)
    about_z = np.where(free, np.arctan2(-m01, m00), np.arctan2(m10, m11))
    return np.stack([about_x, np.arctan2(m02, cos_y), about_z])
