"""A user's `compute_reward` or `compute_terminated`, called safely on one step or on many."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from goalward.envs.layout import Layout
from goalward.errors import blamed_on


class WatchedInfo(dict[str, Any]):
    """A step's `info` that adds each key that is asked for to `read`."""

    def __init__(self, info: dict[str, Any], read: set[str]) -> None:
        super().__init__(info)
        self._read = read

    def __getitem__(self, key: str) -> Any:
        self._read.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: Any) -> bool:
        self._read.add(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._read.add(key)
        return super().get(key, default)

    def __iter__(self) -> Iterator[str]:
        self._read.update(self.keys())
        return super().__iter__()

    def items(self) -> Any:
        return [(key, self[key]) for key in self]

    def values(self) -> Any:
        return [self[key] for key in self]

    def kept(self) -> dict[str, Any] | None:
        """A copy of the entries that were read, in this step or an earlier one."""
        return {key: copy.deepcopy(self[key]) for key in self._read if key in self} or None


class GoalFunction:
    """(achieved goal, desired goal, info) ↦ a number, for flat goals."""

    def __init__(self, name: str, function: Callable[..., Any], layout: Layout) -> None:
        self.name = name
        self.takes_batches = False
        self._function = function
        self._unflatten = layout.unflatten_goal
        self._nested = len(layout.goal[0].path) > 1

    @classmethod
    def of(cls, env: gym.Env, name: str, layout: Layout) -> "GoalFunction | None":
        """The outermost wrapper's function of that name, or the environment's own."""
        return cls(name, env.get_wrapper_attr(name), layout) if env.has_wrapper_attr(name) else None

    def one(self, achieved: Any, goal: Any, info: dict[str, Any]) -> float:
        """For goals as the environment gives them."""
        try:
            value = self._function(achieved, goal, info)
        except (IndexError, TypeError, ValueError):
            if self._nested:
                raise
            # Some are written for batches alone.
            value = self._function(np.asarray(achieved)[None], np.asarray(goal)[None], np.array([info]))
        return float(np.asarray(value).item())

    def __call__(self, achieved: np.ndarray, goals: np.ndarray, infos: np.ndarray) -> np.ndarray:
        with blamed_on(f"{self.name} for a relabelled goal"):
            if self.takes_batches and not infos.any():
                return self._batched(achieved, goals)
            return self._row_by_row(achieved, goals, infos)

    def try_batches(self, achieved: np.ndarray, goals: np.ndarray, infos: np.ndarray) -> np.ndarray:
        """Call it row by row, and use batches from now on if a batch gives the same values."""
        values = self(achieved, goals, infos)
        try:
            self.takes_batches = not infos.any() and np.allclose(self._batched(achieved, goals), values)
        except Exception:  # whatever a batch raises, single rows still work
            self.takes_batches = False
        return values

    def _batched(self, achieved: np.ndarray, goals: np.ndarray) -> np.ndarray:
        values = self._function(self._unflatten(achieved), self._unflatten(goals), {})
        return np.asarray(values, dtype=np.float64).reshape(len(goals))

    def _row_by_row(self, achieved: np.ndarray, goals: np.ndarray, infos: np.ndarray) -> np.ndarray:
        pair = (
            map(self._unflatten, flat) if self._nested else self._unflatten(flat)
            for flat in (achieved, goals)
        )
        return np.array([self.one(a, g, info or {}) for a, g, info in zip(*pair, infos, strict=True)])
