import sys

import gymnasium as gym
import numpy as np
import pytest
import worlds
from gymnasium import spaces

import goalward
from goalward import GoalwardError


def point(**members):
    return type("Changed", (worlds.Point,), members)


def rescaled(factor):
    def scale(observation):
        return {key: factor * value for key, value in observation.items()}

    return lambda: gym.wrappers.TransformObservation(worlds.Point(), scale, None)


class OldGym:
    def step(self, action):
        return None, 0, False, {}


class NoComputeReward(worlds.Centre):
    observation_space = worlds.Point.observation_space


class ReadsItsOwnState(worlds.Point):
    def compute_reward(self, achieved, goal, info):
        return -np.linalg.norm(self.position - goal, axis=-1)


def not_a_number(self, action):
    self.position = self.position + (np.nan if self.time == 6 else 0)


SHARED = worlds.Point()
CAMERA = spaces.Dict(camera=spaces.Box(0, 255, (32, 32, 3), np.uint8), **worlds.Point.observation_space)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("FetchPsh", "did you mean 'FetchPush'"),
        ("Pendulm-v1", "did you mean 'Pendulum-v1'"),
        ("no_such_package:Env-v0", "no_such_package"),
        ("missing.py:make", "there is no file"),
        (worlds.__file__, "name the function"),
        (f"{worlds.__file__}:Piont", "did you mean 'Point'"),
        (SHARED, "a function that returns a new environment"),
        ("CartPole-v1", "discrete"),
        (point(action_space=worlds.box(2)), "unbounded"),
        (point(observation_space=CAMERA), "'camera' is an image"),
        (worlds.Endless, "--time-limit"),
        (OldGym, "old Gym API"),
        (point(reset=lambda self: self.observation_space.sample()), "old Gym API"),
        (point(step=lambda self, action: (self.observe(), 0, False, {})), "old Gym API"),
        (NoComputeReward, "no compute_reward"),
        (rescaled(1000), "contradicts"),
        (rescaled(0.001), "contradicts"),
        (point(compute_reward=lambda self, a, g, info: info["is_success"] - 1), "same for every goal"),
        (ReadsItsOwnState, "reads the environment's state"),
        (point(move=not_a_number), "step 7 gave NaN or infinity in 'observation'"),
        (point(extra=lambda self, success: np.inf), "step 1 gave NaN or infinity in 'reward'"),
        (point(move=lambda self, action: 1 / 0), "step 1 failed with ZeroDivisionError"),
        (point(observe=lambda self: {"observation": np.zeros(3)}), r"shape \(3,\)"),
    ],
)
def test_refused_before_anything_is_written(tmp_path, env, message):
    with pytest.raises(GoalwardError, match=message):
        goalward.train(env, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_one_environment_cannot_be_several_copies(tmp_path):
    with pytest.raises(GoalwardError, match="same environment twice"):
        goalward.train(lambda: SHARED, out=tmp_path, **worlds.TINY_GOALS)


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet_envs_gymnasium", None)
    with pytest.raises(GoalwardError, match=r"pip install '\.\[bullet\]'"):
        goalward.check("HopperBulletEnv-v0")


def test_a_buffer_too_large_for_memory_is_refused():
    with pytest.raises(GoalwardError, match="lower buffer_steps"):
        goalward.check("HandManipulateEggFull", steps=10**9, buffer_steps=10**9)


def test_check_says_what_it_found():
    findings = goalward.check(worlds.SaysWhenItEnds)
    assert findings["reward"].startswith("sparse: 0 at the goal")
    assert findings["episodes"] == "end at a time limit of 20 steps, or on success"
    assert findings["shaping"].startswith("distance (euclidean; tolerance 0.15")
    assert goalward.check(worlds.OneGoalOnly)["compute_reward"] == "is called row by row"
