"""The Fetch tasks look the same in a mirror through the robot, so each step teaches two."""

import numpy as np

from goalward.envs.interface import Steps

_PLANE = 0.749  # m: the y of the robot's base, where the gripper starts

# For each width of observation: the entries that are a y position; those that change sign (y offsets and
# velocities, rotations about x and z); and the left fingers' entries, each of which the right one's follows.
_ENTRIES = {10: ([1], [6], [3, 8]), 25: ([1, 4], [7, 11, 13, 15, 17, 19, 21], [9, 23])}


def _reflected(values: np.ndarray, positions: list[int], signed: list[int], fingers: list[int]) -> np.ndarray:
    order = np.arange(values.shape[-1])
    order[fingers] += 1
    order[[finger + 1 for finger in fingers]] -= 1
    values = values.take(order, axis=-1)
    values[..., positions] = 2 * _PLANE - values[..., positions]
    values[..., signed] *= -1
    return values


def mirrored(steps: Steps) -> Steps:
    entries = _ENTRIES[steps.state.shape[-1]]
    goals = ("achieved", "goal", "next_achieved", "next_goal")
    return steps._replace(
        state=_reflected(steps.state, *entries),
        next_state=_reflected(steps.next_state, *entries),
        action=_reflected(steps.action, [], [1], []),
        **{name: _reflected(getattr(steps, name), [1], [], []) for name in goals},
    )
