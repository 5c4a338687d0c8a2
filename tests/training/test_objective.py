import numpy as np
import pytest

import goalward
from goalward.settings.custom import Custom
from goalward.training.objective import Objective
from goalward.training.planning import plan


def test_the_control_pays_minus_the_distance_and_nothing_else(random_block):
    settings, task = plan("FetchReach", None, {"distance_reward": True}, Custom())
    objective, steps = Objective(settings, task, Custom()), random_block(task, 5).flat()
    lesson = objective.lesson(steps, steps.next_achieved)
    np.testing.assert_allclose(lesson.reward, -np.linalg.norm(steps.next_achieved - steps.goal, axis=1))
    assert not objective.potential(steps.observation).any()


def test_the_controls_values_are_not_read_as_steps(tmp_path):
    brief = {"steps": 100, "updates": 2, "eval_episodes": 1}
    run = goalward.train("FetchReach", distance_reward=True, out=tmp_path, **brief)
    with pytest.raises(goalward.GoalwardError, match="sparse reward"):
        goalward.audit(run)
