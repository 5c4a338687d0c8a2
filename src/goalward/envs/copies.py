"""Copies of a Gymnasium environment, stepped in this process."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from goalward.envs.goal_function import GoalFunction, WatchedInfo
from goalward.envs.interface import Outcome
from goalward.envs.layout import Layout, Observation
from goalward.envs.sources import OLD_API
from goalward.errors import GoalwardError, blamed_on


class _Copy:
    """One environment: its seeds, its checks, and its steps as flat rows."""

    def __init__(self, env: gym.Env, layout: Layout, seed: int) -> None:
        self.env = env
        self._layout = layout
        self._seeds = np.random.default_rng(seed)
        self._steps = 0
        self._goal: Any = None
        self._info_keys: set[str] = set()
        names = ("compute_reward", "compute_terminated") if layout.goal else ()
        self._goal_functions = [f for name in names if (f := working_function(env, name, layout))]

    def reset(self) -> Observation:
        # Some environments reseed themselves from entropy when they are given no seed.
        seed = int(self._seeds.integers(2**31))
        with blamed_on(f"the environment's reset after its step {self._steps}"):
            try:
                result = self.env.reset(seed=seed)
            except TypeError as error:
                if "unexpected keyword argument 'seed'" not in str(error):
                    raise
                result = None
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise GoalwardError(f"the environment {OLD_API}")
        return self._observe(result[0])

    def step(self, action: np.ndarray) -> tuple[tuple[Any, ...], Observation]:
        """A row of `Outcome`, and what to act on next."""
        self._steps += 1
        with blamed_on(f"the environment's step {self._steps}"):
            result = self.env.step(action)
            if len(result) == 4:
                raise GoalwardError(f"the environment {OLD_API}")
            raw, reward, terminated, truncated, info = result
            goal_before = self._goal
            observation = self._observe(raw)
            reward = float(np.asarray(reward).item())
            goal_reward, kept = (
                self._goal_reward(raw, goal_before, info) if self._layout.goal else (reward, None)
            )
            success = info.get("is_success", info.get("success"))
            success = math.nan if success is None else float(bool(success))
        if not math.isfinite(reward + goal_reward):
            raise self._not_finite("reward")
        row = (*observation, reward, bool(terminated), bool(truncated), success, goal_reward, kept)
        return row, self.reset() if terminated or truncated else observation

    def _observe(self, raw: Any) -> Observation:
        observation = self._layout.flatten(raw)
        if observation.state.ndim > 1:
            raise GoalwardError("the environment returned a batch of observations; give it as a single copy")
        if not math.isfinite(observation.state.sum() + observation.goal.sum()):
            entries = (*self._layout.state, *self._layout.goal)
            raise self._not_finite(next(e.name for e in entries if not np.isfinite(e.read(raw).sum())))
        if self._layout.goal:
            self._goal = copy.deepcopy(raw["desired_goal"])  # the environment may reuse its array
        return observation

    def _goal_reward(self, raw: Any, goal: Any, info: dict[str, Any]) -> tuple[float, dict[str, Any] | None]:
        achieved, watched = raw["achieved_goal"], WatchedInfo(info, self._info_keys)
        values = [function.one(achieved, goal, watched) for function in self._goal_functions]
        for function in self._goal_functions:
            function.one(achieved, achieved, watched)  # a success may read other keys
        return values[0], watched.kept()

    def _not_finite(self, field: str) -> GoalwardError:
        return GoalwardError(f"the environment's step {self._steps} gave NaN or infinity in {field!r}")


def working_function(env: gym.Env, name: str, layout: Layout) -> GoalFunction | None:
    """A goal function, unless it is missing or left abstract. `compute_reward` must be there."""
    function = GoalFunction.of(env, name, layout)
    if function is not None and not getattr(env.get_wrapper_attr(name), "__isabstractmethod__", False):
        return function
    if name == "compute_reward":
        raise GoalwardError(
            "the environment has goals but no compute_reward(achieved_goal, desired_goal, info), "
            "which hindsight relabelling needs; add that method"
        )
    return None


class GymnasiumCopies:
    def __init__(self, make: Callable[[], gym.Env], layout: Layout, seeds: Sequence[int]) -> None:
        self._layout = layout
        self._copies = [_Copy(make(), layout, seed) for seed in seeds]
        self._latest: list[Any] = [None] * len(seeds)
        if len({id(each.env.unwrapped) for each in self._copies}) < len(seeds):
            raise GoalwardError("the function returned the same environment twice; it must make a new one")

    def reset(self) -> Observation:
        return _stacked([each.reset() for each in self._copies])

    def step(self, actions: np.ndarray, active: np.ndarray | None = None) -> tuple[Outcome, Observation]:
        actions = self._layout.to_env_units(actions)
        for i, each in enumerate(self._copies):
            if active is None or active[i]:
                self._latest[i] = each.step(actions[i])
        rows, observations = zip(*self._latest, strict=True)
        return Outcome(*map(np.array, zip(*rows, strict=True))), _stacked(observations)

    def close(self) -> None:
        for each in self._copies:
            each.env.close()


def _stacked(observations: Sequence[Observation]) -> Observation:
    return Observation(*map(np.array, zip(*observations, strict=True)))
