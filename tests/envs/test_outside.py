"""Environments that were written elsewhere, whose tolerances are in their own source."""

import numpy as np
import pytest

from goalward.envs.opening import open_task


@pytest.mark.parametrize(
    ("env", "tolerance", "hit", "ends"),
    [("gymnasium_robotics:PointMaze_UMaze-v3", 0.45, 1, False), ("panda_gym:PandaReach-v3", 0.05, 0, True)],
)
def test_the_tolerance_and_the_ending_are_found(random_block, env, tolerance, hit, ends):
    pytest.importorskip(env.partition(":")[0])
    task = open_task(env, {})
    assert task.geometry.tolerance == pytest.approx(tolerance, rel=0.02)

    steps = random_block(task, 40, [0]).flat()
    goals = np.roll(steps.next_achieved, 15, axis=0)
    goals[::2] = steps.next_achieved[::2]
    near = np.linalg.norm(steps.next_achieved - goals, axis=1) < tolerance
    reward, terminated = task.goals.relabel(steps, goals)
    np.testing.assert_array_equal(reward, hit - 1.0 + near)
    np.testing.assert_array_equal(terminated, near & ends)
