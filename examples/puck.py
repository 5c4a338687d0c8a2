"""A goal environment of your own: steer a sliding puck onto a target. See docs/tutorial.md."""

import gymnasium as gym
import numpy as np


class Puck(gym.Env):
    def __init__(self, friction=0.3):
        self.friction = friction
        pair = gym.spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.observation_space = gym.spaces.Dict(observation=pair, achieved_goal=pair, desired_goal=pair)
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.target = self.np_random.uniform(-1, 1, (2, 2))
        self.velocity = np.zeros(2)
        return self.observe(), {}

    def step(self, action):
        self.velocity = (1 - self.friction) * self.velocity + 0.05 * action
        self.position = np.clip(self.position + self.velocity, -1, 1)
        reward = self.compute_reward(self.position, self.target, {})
        return self.observe(), reward, False, False, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) < 0.1) - 1.0

    def observe(self):
        return {"observation": self.velocity, "achieved_goal": self.position, "desired_goal": self.target}


def make_env(friction=0.3):
    return gym.wrappers.TimeLimit(Puck(friction), 40)
