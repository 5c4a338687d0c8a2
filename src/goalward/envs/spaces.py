"""Reading a `Layout` from Gymnasium spaces, and refusing those that cannot be trained on."""

from collections.abc import Iterator

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from goalward.envs.layout import Entry, Layout
from goalward.errors import GoalwardError

MOST_OBSERVED = 20_000
MOST_ACTIONS = 1_000


def layout_of(env: gym.Env) -> Layout:
    """The state is every entry but the desired goal, the achieved one included."""
    entries = tuple(_entries(env.observation_space, ()))
    achieved, goal = (
        tuple(entry for entry in entries if entry.path[:1] == (key,))
        for key in ("achieved_goal", "desired_goal")
    )
    if not (achieved and goal):
        achieved = goal = ()
    if [entry.shape for entry in achieved] != [entry.shape for entry in goal]:
        raise GoalwardError(
            "achieved_goal and desired_goal must have the same shape, as one replaces the other"
        )
    if not 0 < (size := sum(entry.size for entry in entries)) <= MOST_OBSERVED:
        raise GoalwardError(f"an observation must hold 1 to {MOST_OBSERVED:,} numbers, not {size:,}")
    action = _bounded_box(env.action_space)
    low, high = _in_float32(action.low, towards=action.high), _in_float32(action.high, towards=action.low)
    state = tuple(entry for entry in entries if entry not in goal)
    return Layout(state, achieved, goal, action.shape, low, high)


def _entries(space: gym.Space, path: tuple[str | int, ...]) -> Iterator[Entry]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _entries(part, (*path, key))
        return
    whole = np.issubdtype(space.dtype, np.integer) or space.dtype == bool
    entry = Entry(path, space.shape or (), str(space.dtype) if whole else "float64")
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiBinary | spaces.MultiDiscrete):
        raise GoalwardError(
            f"{entry.name!r} is a {type(space).__name__} space; give it as an array of numbers"
        )
    if _is_image(space):
        raise GoalwardError(
            f"{entry.name!r} is an image of shape {space.shape}, and goalward learns from state vectors; "
            "drop it (gymnasium.wrappers.FilterObservation) or encode it as features"
        )
    yield entry


def _is_image(space: gym.Space) -> bool:
    if not isinstance(space, spaces.Box) or len(space.shape) < 2:
        return False
    pixels = space.dtype == np.uint8 and space.high.max() == 255
    return bool(pixels or sorted(space.shape)[-2] >= (16 if len(space.shape) > 2 else 64))


def _in_float32(bound: np.ndarray, towards: np.ndarray) -> tuple[float, ...]:
    """Actions are float32, so a bound is rounded inwards, lest an action at it fall outside the space."""
    rounded = bound.astype(np.float32)
    outside = (rounded - bound) * (towards - bound) < 0
    return tuple(
        np.where(outside, np.nextafter(rounded, towards.astype(np.float32)), rounded).ravel().tolist()
    )


def _bounded_box(space: gym.Space) -> spaces.Box:
    if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.floating):
        raise GoalwardError(
            f"the actions are discrete or composite ({space}), and goalward needs continuous ones: "
            "a Box of floats with finite bounds"
        )
    # Some environments write "unbounded" as the largest float.
    if not np.all(np.abs([space.low, space.high]) < 1e30):
        raise GoalwardError(f"the actions are unbounded ({space}); give the action space finite bounds")
    if not 0 < space.low.size <= MOST_ACTIONS:
        raise GoalwardError(f"an action must hold 1 to {MOST_ACTIONS:,} numbers, not {space.low.size:,}")
    return space
