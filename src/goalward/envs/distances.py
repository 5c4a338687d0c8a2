"""How far a goal is on the Fetch and Shadow Hand tasks, for whole batches."""

import functools

import numpy as np

from goalward.envs.interface import Geometry
from goalward.envs.rotations import angle_between, with_z_angle_of
from goalward.shaping.potential import steps_left

_FETCH_TOLERANCE = 0.05  # m
_GRIPPER_STEP = 0.04  # m that the gripper covers in a step
_TOUCHING, _HOLDING = 0.06, 0.01  # m between the centres of the gripper and the object
_HAND_TOLERANCE = 0.1  # rad
_HAND_STEP = 0.3  # rad


def euclidean(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    difference = achieved - goal
    return np.sqrt(np.einsum("...i,...i", difference, difference))


def _gripper_to_object(state: np.ndarray, reach: float = _TOUCHING) -> np.ndarray:
    return steps_left(euclidean(state[..., 0:3], state[..., 3:6]), reach, _GRIPPER_STEP)


def _gripper_to_resting_puck(state: np.ndarray) -> np.ndarray:
    """A sliding puck may reach its goal with no help."""
    # The observation holds the puck's move in a step relative to the gripper, and the gripper's own.
    resting = np.linalg.norm(state[..., 14:17] + state[..., 20:23], axis=-1) < 1e-3
    return resting * _gripper_to_object(state)


REACH = Geometry(euclidean, _FETCH_TOLERANCE, _GRIPPER_STEP)
PUSH = REACH._replace(approach=_gripper_to_object)
CARRY = REACH._replace(approach=functools.partial(_gripper_to_object, reach=_HOLDING))
SLIDE = REACH._replace(eta=0.1, approach=_gripper_to_resting_puck)


def hand(*, position_tolerance: float = np.inf, pen: bool = False) -> Geometry:
    """The angle to the goal, or the distance to it if that is more tolerances away, in radians."""

    def distance(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
        rotation = with_z_angle_of(achieved[..., 3:], goal[..., 3:]) if pen else achieved[..., 3:]
        offset = euclidean(achieved[..., :3], goal[..., :3]) * (_HAND_TOLERANCE / position_tolerance)
        return np.maximum(angle_between(rotation, goal[..., 3:]), offset)

    return Geometry(distance, _HAND_TOLERANCE, _HAND_STEP)
