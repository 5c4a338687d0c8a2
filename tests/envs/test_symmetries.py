"""Each image of a step against what Gymnasium-Robotics does from the image of its start."""

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from goalward.envs.builtin import TASKS, builtin_task, simulator_id
from goalward.envs.symmetries import MIRROR, moved_scene


def upstream(name):
    return gym.make(f"gymnasium_robotics:{simulator_id(name)}").unwrapped


def fetch_episode(env, block, actions):
    env.reset(seed=0)
    if env.has_object:
        env.data.joint("object0:joint").qpos[:2] = block[:2]
    observations = [env.step(action)[0] for action in actions]
    return [np.array([each[key] for each in observations]) for key in ("observation", "achieved_goal")]


def turned(angle):
    return moved_scene(np.array([np.exp(1j * angle)]), np.zeros(1))


@pytest.mark.parametrize(
    ("name", "image", "metres"),
    [
        ("FetchReach", MIRROR, 0.003),
        ("FetchPickAndPlace", MIRROR, 0.003),
        ("FetchReach", turned(1), 0.005),
        ("FetchPickAndPlace", turned(np.pi), 0.005),
    ],
    ids=["reach-mirrored", "block-mirrored", "reach-turned", "block-turned"],
)
def test_a_fetch_image_is_what_the_simulator_does(name, image, metres):
    """The gripper is steered into the block's side."""
    env = upstream(name)
    block = env.initial_gripper_xpos + np.array([[0.05, 0.085, 0]])
    actions = np.array([[0, 0, -0.8, -1]] * 5 + [[0.15, 0.4, 0, -1]] * 7)
    states, achieved = fetch_episode(env, block[0], actions)
    real_states, real_achieved = fetch_episode(env, image.goal(block)[0], image.action(actions))

    assert np.ptp(achieved[:, 1]) > 0.02
    np.testing.assert_allclose(image.goal(achieved), real_achieved, atol=metres)
    np.testing.assert_allclose(image.state(states)[:, :9], real_states[:, :9], atol=metres)
    # Contact is chaotic in its details, so each entry that moves need only go the same way.
    moving = np.abs(real_states).max(axis=0) > 1e-3
    moving[17:19] = False  # the block's rates of roll and pitch are only its rattling on the table
    assert np.all(np.sum(image.state(states) * real_states, axis=0)[moving] > 0)


def test_the_mirror_exchanges_left_and_right():
    np.testing.assert_array_equal(MIRROR.action(np.array([0.15, 0.4, -0.8, -1])), [0.15, -0.4, -0.8, -1])


@pytest.mark.parametrize("shape", ["BlockRotateZ", "BlockFull", "EggFull"])
def test_a_hand_image_is_what_the_simulator_does(shape):
    name, rng = f"HandManipulate{shape}", np.random.default_rng(0)
    env, symmetry = upstream(name), builtin_task(name).symmetry

    def after_a_step(state, action):
        env.reset(seed=0)
        env.data.qpos[:24], env.data.qvel[:30], env.data.qpos[24:31] = np.split(state, [24, 54])
        mujoco.mj_forward(env.model, env.data)
        return env.step(action)[0]["observation"]

    env.reset(seed=1)
    errors, differences = [], []
    for state in [env.step(rng.uniform(-1, 1, 20))[0]["observation"] for _ in range(15)]:
        image, action = symmetry(1, rng, 1), rng.uniform(-1, 1, 20)
        following, real = after_a_step(state, action), after_a_step(image.state(state[None])[0], action)
        errors.append(np.abs(image.state(following[None])[0] - real))
        differences.append(np.abs(following - real))
    assert np.median(errors, axis=0).max() < 0.02
    assert np.median(differences, axis=0)[[51, 52, 57, 60]].min() > 0.1


@pytest.mark.parametrize("name", [name for name, task in TASKS.items() if task.symmetry])
def test_an_image_keeps_distances_and_the_achieved_goal_within_the_state(name, random_block):
    task = builtin_task(name)
    steps = random_block(task, 20).flat()
    image = task.symmetry(len(steps.state), np.random.default_rng(0), 1).of(steps)

    distances = (task.geometry.distance(each.next_achieved, each.goal) for each in (steps, image))
    np.testing.assert_allclose(*distances, atol=1e-5)
    if approach := task.geometry.approach:
        np.testing.assert_allclose(approach(image.state), approach(steps.state), atol=1e-4)
    within = {10: slice(0, 3), 25: slice(3, 6), 61: slice(54, 61)}[steps.state.shape[1]]
    np.testing.assert_allclose(image.next_state[:, within], image.next_achieved, atol=1e-6)
    assert np.mean(np.abs(image.goal - steps.goal).max(axis=1) > 0.01) > 0.7
