import numpy as np
import pytest
import worlds

import goalward
from goalward.settings.custom import Custom
from goalward.training.memory import Memory
from goalward.training.objective import Objective
from goalward.training.planning import plan
from goalward.training.student import Student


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


@pytest.mark.parametrize(("preset", "relabelled"), [("fast", False), ("paper", True)])
def test_only_paper_relabels_the_entries_that_the_reward_ignores(random_block, preset, relabelled):
    settings, task = plan(worlds.IgnoresVelocity, None, {"preset": preset, **worlds.TINY_GOALS}, Custom())
    memory = Memory(student := Student(settings, task, Custom()), np.random.default_rng(0))
    memory.add(random_block(task, 40, seeds=range(settings.copies)))
    inputs = np.asarray(memory.draw().situation.inputs)
    goals = (inputs * student.scaling.std + student.scaling.mean)[..., 6:10]
    assert goals[..., 2:].any() == relabelled
    assert len(np.unique(goals[..., 0])) > 100  # there are only ten real goals
