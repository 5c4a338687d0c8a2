"""The desired goal as seen from the achieved one: an extra input that makes networks learn sooner."""

import numpy as np

from goalward.envs.rotations import RELATIVE_ROTATION


def _difference(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    return goal - achieved


def _pose(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """For a position and a quaternion: the difference of positions, and the rotation still to make."""
    products = goal[..., 3:, None] * achieved[..., None, 3:]
    rotation = products.reshape(*goal.shape[:-1], 16) @ RELATIVE_ROTATION.reshape(16, 4)
    return np.concatenate([goal[..., :3] - achieved[..., :3], rotation], axis=-1)


RELATIVE = {"difference": _difference, "pose": _pose}
