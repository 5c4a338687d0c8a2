"""Tiny environments that are learned in seconds, written as users really write theirs."""

import ctypes
import time

import gymnasium as gym
import numpy as np
from gymnasium import spaces

# Small enough to compile and learn quickly.
TINY = {
    "actor_layers": (32, 32),
    "critic_layers": (32, 32),
    "batch_size": 64,
    "updates": 60,
    "copies": 5,
    "cycle_steps": 20,
    "eval_every": 1000,
    "eval_episodes": 20,
}
TINY_GOALS = TINY | {"head_width": 32}


def box(*shape, bound=np.inf, dtype=np.float32):
    return spaces.Box(-bound, bound, shape, dtype)


class Point(gym.Env):
    """Move a point in [−1, 1]² to within 0.15 of a goal. Each subclass changes one habit."""

    tolerance, speed, horizon = 0.15, 0.2, 20
    action_space = box(2, bound=1)
    observation_space = spaces.Dict(observation=box(2), achieved_goal=box(2), desired_goal=box(2))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform(-1, 1, (2, 2))
        self.time = 0
        return self.observe(), {}

    def observe(self):
        position = self.position.astype(np.float32)
        return {
            "observation": position,
            "achieved_goal": position,
            "desired_goal": self.goal.astype(np.float32),
        }

    def near(self, achieved, goal):
        return np.linalg.norm(achieved - goal, axis=-1) < self.tolerance

    def compute_reward(self, achieved, goal, info):
        return self.near(achieved, goal) - 1.0

    def move(self, action):
        self.position = np.clip(self.position + self.speed * action, -1, 1)

    def describe(self, action, success):
        return {"is_success": success}

    def step(self, action):
        self.move(action)
        self.time += 1
        observation = self.observe()
        goals = observation["achieved_goal"], observation["desired_goal"]
        success = bool(self.near(*goals))
        info = self.describe(action, success)
        reward = float(self.compute_reward(*goals, info)) + self.extra(success)
        return observation, reward, self.ends(success), self.time >= self.horizon, info

    def extra(self, success):
        return 0.0

    def ends(self, success):
        return False


class OneGoalOnly(Point):
    def compute_reward(self, achieved, goal, info):
        return 0.0 if self.near(achieved, goal) else -1.0


class NormWithoutAxis(Point):
    def compute_reward(self, achieved, goal, info):
        return (np.linalg.norm(achieved - goal) < self.tolerance) - np.ones(np.shape(goal)[:-1])


class RowForColumn(Point):
    def compute_reward(self, achieved, goal, info):
        near = np.hypot(achieved[0] - goal[0], achieved[1] - goal[1]) < self.tolerance
        return np.resize(near, np.shape(goal)[:-1]) - 1.0


class BatchesOnly(Point):
    def compute_reward(self, achieved, goal, info):
        return (np.linalg.norm(achieved - goal, axis=1) < self.tolerance) - 1.0

    def step(self, action):
        self.move(action)
        self.time += 1
        observation = self.observe()
        reward = self.compute_reward(
            observation["achieved_goal"][None], observation["desired_goal"][None], [{}]
        )
        return observation, reward[0], False, self.time >= self.horizon, {}


class ReadsInfo(Point):
    def describe(self, action, success):
        return {"is_success": success, "effort": np.abs(action), "simulator": self}

    def compute_reward(self, achieved, goal, info):
        return super().compute_reward(achieved, goal, info) - 0.05 * info["effort"].sum()


class Crashes(Point):
    """The right wall costs 5, in `step` alone, and ends the episode. Goals keep clear of it."""

    def reset(self, **arguments):
        super().reset(**arguments)
        self.position, self.goal = 0.8 * self.position, 0.7 * self.goal
        return self.observe(), {}

    def extra(self, success):
        return -5.0 * self.ends(success)

    def ends(self, success):
        return bool(self.position[0] >= 1)


class EndsOnSuccess(Point):
    def ends(self, success):
        return success


class SaysWhenItEnds(EndsOnSuccess):
    def compute_terminated(self, achieved, goal, info):
        return bool(self.near(achieved, goal))


class Bonus(EndsOnSuccess):
    def extra(self, success):
        return 10.0 * success


class PaysOne(Point):
    def compute_reward(self, achieved, goal, info):
        return self.near(achieved, goal) * 1.0


class PaysOneAndEnds(PaysOne, EndsOnSuccess):
    def describe(self, action, success):
        return {}


class Scaled(Point):
    def compute_reward(self, achieved, goal, info):
        return np.where(self.near(achieved, goal), 250.0, -50.0)


class Dense(Point):
    def compute_reward(self, achieved, goal, info):
        return -100 * np.linalg.norm(achieved - goal, axis=-1)


class DenseAndEnds(Dense, EndsOnSuccess):
    def describe(self, action, success):
        return {"success": success}


class DenseAndSilent(Dense):
    def describe(self, action, success):
        return {}


class IgnoresVelocity(Point):
    """A goal also holds a velocity, always 0 in a real one, which the dense reward does not read."""

    observation_space = spaces.Dict(observation=box(2), achieved_goal=box(4), desired_goal=box(4))
    velocity = np.zeros(2)

    def move(self, action):
        super().move(action)
        self.velocity = action

    def observe(self):
        plain = super().observe()
        extras = {"achieved_goal": self.velocity, "desired_goal": np.zeros(2)}
        return plain | {key: np.append(plain[key], extra).astype(np.float32) for key, extra in extras.items()}

    def near(self, achieved, goal):
        return super().near(achieved[..., :2], goal[..., :2])

    def compute_reward(self, achieved, goal, info):
        return -np.abs(achieved - goal) @ [1, 0.3, 0, 0]


class StartsAtGoal(Point):
    def reset(self, **arguments):
        super().reset(**arguments)
        if self.np_random.random() < 0.3:
            self.goal = self.position.copy()
        return self.observe(), {}


class ReseedsItself(Point):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=np.random.SeedSequence(seed).entropy)


class PrintsFromC(Point):
    def reset(self, **arguments):
        ctypes.CDLL(None).printf(b"noise from C\n")
        return super().reset(**arguments)


class AnyLength(Point):
    """Episodes of 1 to 40 steps."""

    def reset(self, **arguments):
        super().reset(**arguments)
        self.horizon = self.np_random.choice([1, *[40] * 11, 15])
        return self.observe(), {}


class MovingGoal(Point):
    def step(self, action):
        _, *rest = super().step(action)
        if self.time == 5:
            self.goal = self.np_random.uniform(-1, 1, 2)
        return self.observe(), *rest


class Endless(Point):
    horizon = np.inf


class ReusesArrays(Point):
    def __init__(self):
        self.arrays = {key: np.zeros(2) for key in self.observation_space}

    def observe(self):
        for key, value in super().observe().items():
            self.arrays[key][:] = value
        return self.arrays


class Nested(Point):
    """The goal is a matrix, and only a nested entry says which way the controls are wired."""

    observation_space = spaces.Dict(
        sensors=spaces.Dict(wiring=spaces.Discrete(2), noise=box(2, 2)),
        achieved_goal=box(2, 1),
        desired_goal=box(2, 1),
    )
    wiring = 0

    def reset(self, **arguments):
        super().reset(**arguments)
        self.wiring = int(self.np_random.integers(2))
        return self.observe(), {}

    def move(self, action):
        super().move(action * (2 * self.wiring - 1))

    def observe(self):
        sensors = {"wiring": self.wiring, "noise": np.zeros((2, 2), np.float32)}
        return {
            "sensors": sensors,
            "achieved_goal": self.position[:, None],
            "desired_goal": self.goal[:, None],
        }

    def near(self, achieved, goal):
        return super().near(achieved[..., 0], goal[..., 0])


class Millimetres(Point):
    tolerance = 150.0

    def observe(self):
        return {key: 1000 * value + 50_000 for key, value in super().observe().items()}


class Angles(Point):
    """Two angles that wrap, so that a plain distance does not explain success."""

    def move(self, action):
        self.position = (self.position + self.speed * action + 1) % 2 - 1

    def near(self, achieved, goal):
        return np.linalg.norm((achieved - goal + 1) % 2 - 1, axis=-1) < self.tolerance


class Bits(Point):
    """Six bits, of which a step sets the one with the largest action to that action's sign."""

    action_space = box(6, bound=1)
    observation_space = spaces.Dict(achieved_goal=spaces.MultiBinary(6), desired_goal=spaces.MultiBinary(6))

    def reset(self, *, seed=None, options=None):
        gym.Env.reset(self, seed=seed)
        (self.position, self.goal), self.time = self.np_random.integers(2, size=(2, 6), dtype=np.int8), 0
        return self.observe(), {}

    def move(self, action):
        bit = np.abs(action).argmax()
        self.position[bit] = action[bit] > 0

    def observe(self):
        return {"achieved_goal": self.position.copy(), "desired_goal": self.goal}

    def near(self, achieved, goal):
        return ~(achieved ^ goal).any(axis=-1)


class LopsidedActions(Point):
    action_space = spaces.Box(np.array([0, -300]), np.array([0.1, 100]), dtype=np.float64)

    def move(self, action):
        assert self.action_space.contains(action)
        super().move((action - [0.05, -100]) / [0.05, 200])


class Slow(Point):
    def move(self, action):
        time.sleep(0.002)
        super().move(action)


def wrapped():
    return gym.wrappers.RecordEpisodeStatistics(
        gym.wrappers.TransformReward(Point(), lambda reward: 10 * reward)
    )


def dense_wrapped():
    return gym.wrappers.TransformReward(Dense(), lambda reward: 0.1 * reward + 1)


def time_limited():
    return gym.wrappers.TimeLimit(Endless(), 20)


class Centre(gym.Env):
    """No goals: bring a number to 0. Doing nothing returns about −5, and the best policy about −0.6."""

    action_space, observation_space = box(1, bound=2), box(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.time = self.np_random.uniform(-1, 1, 1), 0
        return self.x, {}

    def step(self, action):
        self.x, self.time = np.clip(self.x + 0.125 * action, -1, 1), self.time + 1
        return self.x, -abs(self.x[0]), False, self.time >= 10, {}


TRAINABLE = [
    *(Point, OneGoalOnly, NormWithoutAxis, RowForColumn, BatchesOnly, ReadsInfo, Crashes, EndsOnSuccess),
    *(
        SaysWhenItEnds,
        Bonus,
        PaysOne,
        PaysOneAndEnds,
        Scaled,
        Dense,
        DenseAndEnds,
        StartsAtGoal,
        ReseedsItself,
    ),
    *(AnyLength, MovingGoal, ReusesArrays, Nested, Millimetres, Angles, Bits, LopsidedActions),
    *(wrapped, dense_wrapped, time_limited),
]
