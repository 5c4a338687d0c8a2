"""How an environment's observations and actions map to the flat arrays that the learner sees."""

import functools
import math
import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goalward.errors import GoalwardError


class Observation(NamedTuple):
    """Flat arrays. Both goals have width 0 on a task without goals."""

    state: np.ndarray
    achieved: np.ndarray
    goal: np.ndarray


class Entry(NamedTuple):
    """One array in an observation, and the keys that lead to it."""

    path: tuple[str | int, ...]
    shape: tuple[int, ...]
    dtype: str = "float64"

    @property
    def name(self) -> str:
        return ".".join(map(str, self.path)) or "observation"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, observation: Any) -> np.ndarray:
        """This entry of one observation or a batch, as a fresh array that is flat after the batch axes."""
        try:
            value = np.array(functools.reduce(operator.getitem, self.path, observation), dtype=np.float64)
        except (LookupError, TypeError, ValueError):
            raise GoalwardError(f"the observation has no array of numbers for {self.name!r}") from None
        batch = value.ndim - len(self.shape)
        if batch < 0 or value.shape[batch:] != self.shape:
            raise GoalwardError(f"{self.name!r} has shape {value.shape}, where {self.shape} was expected")
        return value.reshape(*value.shape[:batch], self.size)


@dataclass(frozen=True)
class Layout:
    """The entries that make up each part of an `Observation`, and the action's bounds."""

    state: tuple[Entry, ...]
    achieved: tuple[Entry, ...]
    goal: tuple[Entry, ...]
    action_shape: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def state_size(self) -> int:
        return sum(entry.size for entry in self.state)

    @property
    def goal_size(self) -> int:
        return sum(entry.size for entry in self.goal)

    @property
    def action_size(self) -> int:
        return len(self.low)

    def flatten(self, observation: Any) -> Observation:
        parts = [
            [entry.read(observation) for entry in part] for part in (self.state, self.achieved, self.goal)
        ]
        batches = {array.shape[:-1] for part in parts for array in part}
        if len(batches) > 1:
            raise GoalwardError(f"the observation's entries have different batch shapes: {sorted(batches)}")
        empty = np.empty((*batches.pop(), 0))
        return Observation(*(np.concatenate([empty, *part], axis=-1) for part in parts))

    def unflatten_goal(self, flat: np.ndarray) -> Any:
        """Flat goals in the shape, nesting and integer type in which the environment gave them."""
        root: dict[str | int, Any] = {}
        start = 0
        for entry in self.goal:
            parent = functools.reduce(lambda node, key: node.setdefault(key, {}), entry.path[:-1], root)
            value = flat[..., start : start + entry.size].reshape(flat.shape[:-1] + entry.shape)
            parent[entry.path[-1]] = value.astype(entry.dtype)
            start += entry.size
        return root["desired_goal"]

    @functools.cached_property
    def _bounds(self) -> np.ndarray:
        return np.array([self.low, self.high])

    def to_env_units(self, action: np.ndarray) -> np.ndarray:
        """Flat actions in [−1, 1], in the environment's own bounds and shape."""
        low, high = self._bounds
        scaled = np.minimum(low + (action + 1) * ((high - low) / 2), high)
        return scaled.astype(np.float32).reshape(action.shape[:-1] + self.action_shape)

    def from_env_units(self, action: Any, rows: int) -> np.ndarray:
        """The inverse of `to_env_units`, for `rows` actions."""
        if np.size(action) != rows * self.action_size:
            raise GoalwardError(
                f"expected {rows} actions of shape {self.action_shape}, not {np.shape(action)}"
            )
        low, high = self._bounds
        share = (np.reshape(action, (rows, -1)) - low) / np.where(high > low, high - low, 1)
        return (2 * share - 1).astype(np.float32)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Layout":
        """The inverse of `dataclasses.asdict` followed by JSON, which turns tuples into lists."""

        def entries(part: str) -> tuple[Entry, ...]:
            return tuple(Entry(tuple(path), tuple(shape), dtype) for path, shape, dtype in fields[part])

        action = (tuple(fields[name]) for name in ("action_shape", "low", "high"))
        return cls(entries("state"), entries("achieved"), entries("goal"), *action)
