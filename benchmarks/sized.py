"""A goal environment of any size that costs next to nothing, so that goalward's own time shows."""

from typing import Any

import gymnasium as gym
import numpy as np


class Sized(gym.Env):
    """The first two actions move a point in the plane. The rest of the observation is fixed noise."""

    def __init__(self, observation: int = 10, actions: int = 2, episode: int = 50) -> None:
        state, goal = (gym.spaces.Box(-np.inf, np.inf, (size,), np.float32) for size in (observation, 2))
        self.observation_space = gym.spaces.Dict(observation=state, achieved_goal=goal, desired_goal=goal)
        self.action_space = gym.spaces.Box(-1, 1, (actions,), np.float32)
        self._size, self._episode = observation, episode

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._goal = (self.np_random.uniform(-1, 1, n).astype("f4") for n in (self._size, 2))
        self._time = 0
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._state[:2] = np.clip(self._state[:2] + 0.1 * action[:2], -1, 1)
        self._time += 1
        reward = float(self.compute_reward(self._state[:2], self._goal, {}))
        return self._observe(), reward, False, self._time == self._episode, {"is_success": reward == 0}

    def compute_reward(self, achieved: np.ndarray, goal: np.ndarray, info: Any) -> np.ndarray:
        return (np.linalg.norm(achieved - goal, axis=-1) < 0.1) - 1.0

    def _observe(self) -> dict[str, np.ndarray]:
        state = self._state.copy()
        return {"observation": state, "achieved_goal": state[:2], "desired_goal": self._goal}
