"""What is stored and relabelled for users' environments, against what each would really have paid."""

import numpy as np
import pytest
import worlds
from gymnasium.spaces import Dict

from goalward.envs.copies import GymnasiumCopies
from goalward.envs.opening import open_task
from goalward.envs.workers import WorkerSimulators


@pytest.fixture
def relabelled(random_block):
    """Real steps, relabelled for other goals, and how far from those each step ended."""

    def relabel(make, length=400):
        task = open_task(make, {})
        steps = random_block(task, length).flat()
        task.goals.observe(steps)
        goals = np.roll(steps.next_achieved, -3, axis=0)
        return (
            task,
            steps,
            *task.goals.relabel(steps, goals),
            np.linalg.norm(steps.next_achieved - goals, axis=1),
        )

    return relabel


@pytest.mark.parametrize(
    ("make", "batches"),
    [
        (worlds.Point, True),
        (worlds.BatchesOnly, True),
        (worlds.Nested, True),
        (worlds.OneGoalOnly, False),
        (worlds.NormWithoutAxis, False),
        (worlds.RowForColumn, False),
        (worlds.MovingGoal, True),
    ],
)
def test_rewards_are_those_of_single_rows(relabelled, make, batches):
    task, _, reward, terminated, distance = relabelled(make)
    assert task.goals.takes_batches == batches
    np.testing.assert_array_equal(reward, (distance < 0.15) - 1.0)
    assert not terminated.any()


def test_each_step_keeps_the_info_that_its_reward_reads(relabelled):
    _, steps, reward, _, distance = relabelled(worlds.ReadsInfo)
    np.testing.assert_allclose(
        reward, (distance < 0.15) - 1 - 0.05 * np.abs(steps.action).sum(axis=1), atol=1e-6
    )
    assert {key for info in steps.info for key in info} == {"effort"}


def test_a_crash_keeps_its_penalty_and_its_ending(relabelled):
    task, steps, reward, terminated, distance = relabelled(worlds.Crashes)
    crashed = steps.next_achieved[:, 0] >= 1
    assert crashed.any()
    np.testing.assert_array_equal(reward, (distance < 0.15) - 1 - 5 * crashed)
    np.testing.assert_array_equal(terminated, crashed)
    assert not task.goals.levels.ends


@pytest.mark.parametrize(
    ("make", "hit", "miss"),
    [
        (worlds.EndsOnSuccess, 0, -1),
        (worlds.SaysWhenItEnds, 0, -1),
        (worlds.Bonus, 10, -1),
        (worlds.PaysOneAndEnds, 1, 0),
    ],
)
def test_an_ending_and_a_bonus_move_with_the_goal(relabelled, make, hit, miss):
    task, steps, reward, terminated, distance = relabelled(make)
    assert (steps.terminated & (distance >= 0.15)).any()
    np.testing.assert_array_equal(terminated, distance < 0.15)
    np.testing.assert_array_equal(reward, np.where(distance < 0.15, hit, miss))
    assert task.goals.levels == (hit, miss, True, True)


def test_a_dense_reward_ends_where_real_steps_did(relabelled):
    task, _, reward, terminated, distance = relabelled(worlds.DenseAndEnds, 2000)
    np.testing.assert_allclose(reward, -100 * distance, atol=1e-3)
    clear = np.abs(distance - 0.15) > 0.01
    np.testing.assert_array_equal(terminated[clear], distance[clear] < 0.15)
    assert task.geometry is None


def test_an_ending_first_seen_after_the_probe_is_learned(random_block):
    class Hard(worlds.EndsOnSuccess):
        tolerance = 0.01

    task = open_task(Hard, {})
    assert not task.goals.levels.ends
    task.goals.observe(steps := random_block(task, 6000).flat())
    assert steps.terminated.any()
    assert task.goals.relabel(steps, steps.next_achieved)[1].all()


def test_rewards_scaled_by_a_wrapper_are_relabelled_in_its_units(relabelled):
    *_, reward, _, distance = relabelled(worlds.wrapped)
    np.testing.assert_array_equal(reward, np.where(distance < 0.15, 0, -10))
    *_, reward, _, distance = relabelled(worlds.dense_wrapped)
    np.testing.assert_allclose(reward, 1 - 10 * distance, atol=1e-3)


@pytest.mark.parametrize(
    ("make", "unit"), [(worlds.Point, 1), (worlds.StartsAtGoal, 1), (worlds.Millimetres, 1000)]
)
def test_shaping_is_calibrated_in_the_tasks_own_units(make, unit):
    geometry = open_task(make, {}).geometry
    assert geometry.tolerance == pytest.approx(0.15 * unit, rel=0.03)
    assert 0.2 * unit < geometry.eta <= 0.2 * np.sqrt(2) * unit


def test_no_shaping_where_no_distance_explains_success():
    assert open_task(worlds.Angles, {}).geometry is None


@pytest.mark.parametrize("make", [worlds.Point, worlds.time_limited])
def test_a_time_limit_keeps_the_true_last_observation(random_block, make):
    block = random_block(open_task(make, {}), 45)
    assert np.flatnonzero(block.truncated[:, 0]).tolist() == [19, 39]
    assert not block.terminated.any()
    np.testing.assert_allclose(
        block.next_achieved, np.clip(block.achieved + 0.2 * block.action, -1, 1), atol=1e-6
    )


def test_each_step_keeps_the_goal_that_it_was_paid_for(random_block):
    block = random_block(open_task(worlds.MovingGoal, {}), 20)
    assert np.flatnonzero((block.goal != block.next_goal).any(axis=(1, 2))).tolist() == [4]
    np.testing.assert_array_equal(block.reward, block.goal_reward)


@pytest.mark.parametrize("make", [worlds.ReusesArrays, worlds.ReseedsItself, worlds.LopsidedActions])
def test_habits_that_must_not_matter(random_block, make):
    clean, habit = (random_block(open_task(each, {}), 45) for each in (worlds.Point, make))
    for name in ("state", "goal", "next_state", "next_achieved", "reward"):
        np.testing.assert_allclose(getattr(habit, name), getattr(clean, name), atol=1e-5)


def test_actions_at_their_limits_stay_inside_a_float64_space():
    actions = open_task(worlds.LopsidedActions, {}).layout.to_env_units(np.float32([[-1, -1], [1, 1]]))
    np.testing.assert_allclose(actions, [[0, -300], [0.1, 100]], rtol=1e-6)
    assert all(map(worlds.LopsidedActions.action_space.contains, actions))


def test_a_slow_environment_gives_the_same_steps_in_other_processes(random_block, monkeypatch):
    monkeypatch.setattr("goalward.envs.opening.usable_cores", lambda: 2)
    monkeypatch.setattr("goalward.envs.opening.WALK", 300)
    slow, quick = open_task(f"{worlds.__file__}:Slow", {}), open_task(worlds.Point, {})
    simulators = slow.simulators([1, 2])
    assert isinstance(simulators, WorkerSimulators)
    simulators.close()
    assert isinstance(quick.simulators([1, 2]), GymnasiumCopies)
    for theirs, ours in zip(random_block(slow, 25), random_block(quick, 25), strict=True):
        np.testing.assert_array_equal(theirs, ours)


def test_keywords_and_a_time_limit_reach_the_environment(random_block):
    task = open_task("Pendulum-v1", {"env_kwargs": {"g": 0.0}, "time_limit": 7})
    block = random_block(task, 7)
    assert block.truncated[6].all()
    np.testing.assert_allclose(
        block.next_state[..., 2] - block.state[..., 2], 0.3 * block.action[..., 0], atol=1e-5
    )


def test_falling_over_terminates_and_no_reset_is_a_step(random_block):
    pytest.importorskip("pybullet_envs_gymnasium")
    block = random_block(open_task("InvertedPendulumBulletEnv-v0", {}), 100)
    angle = np.abs(np.arctan2(block.next_state[..., 3], block.next_state[..., 2]))
    assert block.terminated.any()
    np.testing.assert_array_equal(block.terminated, angle > 0.2)


class EndsOnlyWhenSlowAlongX(worlds.IgnoresVelocity):
    def compute_terminated(self, achieved, goal, info):
        return self.near(achieved, goal) & (np.abs(achieved - goal)[..., 2] < 0.1)


class IgnoresAThousandEntries(worlds.Point):
    """Its goals are tried in blocks of four, and the first block holds the two entries that count."""

    observation_space = Dict(
        observation=worlds.box(2), achieved_goal=worlds.box(1024), desired_goal=worlds.box(1024)
    )

    def observe(self):
        plain = super().observe()
        return plain | {key: np.tile(plain[key], 512) for key in ("achieved_goal", "desired_goal")}

    def near(self, achieved, goal):
        return super().near(achieved[..., :2], goal[..., :2])

    def compute_reward(self, achieved, goal, info):
        return -np.abs(achieved - goal)[..., :2].sum(axis=-1)


class InsistsOnUnitGoals(worlds.Point):
    def observe(self):
        return {key: value / np.linalg.norm(value) for key, value in super().observe().items()}

    def compute_reward(self, achieved, goal, info):
        assert np.allclose(np.linalg.norm(goal, axis=-1), 1)
        return np.sum(achieved * goal, axis=-1) - 1


@pytest.mark.parametrize(
    ("make", "ignored"),
    [
        (worlds.IgnoresVelocity, (2, 3)),
        (EndsOnlyWhenSlowAlongX, (3,)),
        (IgnoresAThousandEntries, tuple(range(4, 1024))),
        (InsistsOnUnitGoals, ()),
        (worlds.Dense, ()),
        (worlds.Point, ()),
    ],
)
def test_entries_that_change_no_reward_or_ending_are_found(make, ignored):
    assert open_task(make, {}).traits.ignored == ignored
