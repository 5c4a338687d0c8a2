"""The twelve tasks against Gymnasium-Robotics, one row at a time."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from goalward.envs.builtin import TASKS, builtin_task, simulator_id
from goalward.envs.relative import RELATIVE
from goalward.shaping.potential import distance_potential, steps_left


def rotation(quaternions):
    return Rotation.from_quat(quaternions, scalar_first=True)


def goals_near(achieved, rng):
    """Offsets on both sides of each tolerance: 0.01 m, 0.05 m and 0.1 rad."""

    def offsets(lengths):
        direction = rng.normal(size=(len(achieved), 3))
        length = rng.choice(lengths, len(achieved)) * rng.uniform(0.97, 1.03, len(achieved))
        return direction * (length / np.linalg.norm(direction, axis=1))[:, None]

    if achieved.shape[1] == 3:
        return achieved + offsets([0.05])
    turned = rotation(achieved[:, 3:]) * Rotation.from_rotvec(offsets([0.02, 0.1, 0.1, 0.13]))
    return np.hstack(
        [achieved[:, :3] + offsets([0.001, 0.001, 0.01, 0.05]), turned.as_quat(scalar_first=True)]
    )


@pytest.mark.parametrize("name", TASKS)
def test_rewards_distances_and_potentials_match_upstream(name, random_block):
    task, rng = builtin_task(name), np.random.default_rng(0)
    upstream = gym.make(f"gymnasium_robotics:{simulator_id(name)}").unwrapped
    horizon, geometry = task.traits.episode_steps, task.geometry
    block = random_block(task, horizon + 2)
    steps = block.flat()

    assert gym.spec(simulator_id(name)).max_episode_steps == horizon
    assert np.flatnonzero(block.ended.all(axis=1)).tolist() == [horizon - 1]
    assert not block.terminated.any()
    np.testing.assert_array_equal(block.state[1:horizon], block.next_state[: horizon - 1])
    np.testing.assert_array_equal(block.goal, block.next_goal)  # a reset would show here as a new goal
    np.testing.assert_array_equal(task.goals.relabel(steps, steps.goal)[0], steps.reward)

    near = goals_near(steps.next_achieved, rng)
    for goals in (steps.goal, steps.next_achieved, rng.permutation(steps.next_achieved), near):
        pairs = list(zip(steps.next_achieved, goals, strict=True))
        expected = np.array([upstream.compute_reward(a, g, {}) for a, g in pairs])
        np.testing.assert_array_equal(task.goals.relabel(steps, goals)[0], expected)
        distance = geometry.distance(steps.next_achieved, goals)
        np.testing.assert_allclose(
            distance, [upstream_distance(upstream, *pair) for pair in pairs], atol=1e-6
        )
        potential = distance_potential(steps_left(distance, geometry.tolerance, geometry.eta), 0.98)
        assert np.all(potential[expected == 0] == 0)
    assert 0.1 < np.mean(expected == 0) < 0.9

    changed = [near + np.eye(near.shape[1])[entry] for entry in range(near.shape[1])]
    rewards = [
        [upstream.compute_reward(a, g, {}) for a, g in zip(steps.next_achieved, goals, strict=True)]
        for goals in changed
    ]
    assert task.traits.ignored == tuple(np.flatnonzero(np.all(rewards == expected, axis=1)))


def upstream_distance(env, achieved, goal):
    if len(goal) == 3:
        return np.linalg.norm(achieved - goal)
    position, angle = env._goal_distance(achieved, goal)
    return max(angle, position * env.rotation_threshold / env.distance_threshold)


@pytest.mark.parametrize("name", TASKS)
def test_scenes_start_and_robots_move_as_upstream(name):
    task, env = builtin_task(name), gym.make(f"gymnasium_robotics:{simulator_id(name)}")
    simulators, resets = task.simulators([0]), range(40)
    ours = [simulators.reset() for _ in resets]
    theirs = [task.layout.flatten(env.reset(seed=seed)[0]) for seed in resets]

    def scenes(starts):
        """The object's place, the goal's, and the distance between them."""
        _, achieved, goal = (np.vstack(part) for part in zip(*starts, strict=True))
        return np.column_stack([achieved[:, :3], goal[:, :3], task.geometry.distance(achieved, goal)])

    ours, theirs = scenes(ours), scenes(theirs)
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / len(resets))
    # The two have different versions of MuJoCo, in which Fetch's gripper settles up to 2 cm apart.
    assert np.all(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.025 + 3 * error)
    np.testing.assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.4, atol=0.005)

    # The gripper's place, or the fingers' joints, of which a few touch objects in different poses.
    robot, gaps = slice(3) if task.traits.family == "fetch" else slice(24), []
    for action in np.random.default_rng(0).uniform(-1, 1, (8, task.traits.actions)).astype(np.float32):
        gaps.append(
            simulators.step(action[None])[1].state[0, robot] - env.step(action)[0]["observation"][robot]
        )
    assert np.median(np.abs(gaps)) < 0.01


def test_a_copy_depends_on_its_own_seed_alone(random_block):
    task = builtin_task("FetchReach")
    first, second = (random_block(task, 1, seeds).goal[0] for seeds in ([5, 9], [9, 6]))
    np.testing.assert_array_equal(first[1], second[0])
    assert not np.allclose(first[0], second[1])


def test_the_relative_pose_turns_the_achieved_one_into_the_goal():
    achieved, goal = np.random.default_rng(0).normal(size=(2, 50, 7))
    relative = RELATIVE["pose"](achieved, goal)
    np.testing.assert_allclose(achieved[:, :3] + relative[:, :3], goal[:, :3])
    assert (rotation(relative[:, 3:]) * rotation(achieved[:, 3:])).approx_equal(rotation(goal[:, 3:])).all()
