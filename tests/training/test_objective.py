import jax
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


def fetch_memory(random_block, env="FetchReach", **given):
    settings, task = plan(env, None, {"copies": 3, "updates": 8} | given, Custom())
    memory = Memory(Student(settings, task, Custom()), np.random.default_rng(0))
    memory.add(random_block(task, 40))
    return memory


@pytest.mark.parametrize(
    ("given", "gamma", "turned"),
    [
        ({}, 0.95, 1),
        ({"early_steps": 60}, 0.975, 0.5),
        ({"early_steps": 12}, 0.98, 0.1),
        ({"gamma": 0.99}, 0.99, 1),
        ({"preset": "paper"}, 0.98, 0),
    ],
)
def test_the_short_horizon_and_the_turned_scenes_fade_as_steps_grow(random_block, given, gamma, turned):
    memory = fetch_memory(random_block, min_std=1, **given)
    batch, scaling = memory.draw(), memory.student.scaling
    np.testing.assert_allclose(batch.discount, gamma, rtol=1e-6)
    xs = np.asarray(batch.situation.inputs[..., 0]) * scaling.std[0] + scaling.mean[0]
    real = memory.store.steps(memory.store.positions_since(0)).state[:, 0]
    assert np.mean(np.abs(xs[..., None] - real).min(axis=-1) > 1e-6) == pytest.approx(turned, abs=0.05)


def test_the_objects_offset_from_the_gripper_is_fed_in_units_of_three_centimetres(random_block):
    memory = fetch_memory(random_block, "FetchSlide")
    student, seen = memory.student, memory.store.steps(memory.store.positions_since(0)).observation
    offset = seen.achieved - seen.state[:, :3]
    np.testing.assert_allclose(student.scaling(seen)[:, 6:9], (offset / 0.03).clip(-5, 5), atol=1e-4)


@pytest.mark.parametrize(
    ("offsets", "message"), [("3,10", "below 10"), ([-1], "each of offsets"), (6, "a list of indices")]
)
def test_offsets_must_be_entries_of_the_observation(offsets, message):
    with pytest.raises(goalward.GoalwardError, match=message):
        plan("FetchReach", None, {"offsets": offsets}, Custom())


def test_blank_batches_compile_the_update_that_real_ones_need(random_block):
    memory = fetch_memory(random_block)
    blank, real = (jax.tree.map(jax.typeof, batch) for batch in (memory.blank(), memory.draw()))
    assert blank == real


def test_a_stored_critic_counts_steps_at_the_discount_that_it_learned(tmp_path):
    fading = {"early_gamma": 0.8, "early_steps": 100}
    run = goalward.train(worlds.Point, steps=200, out=tmp_path, **fading, **worlds.TINY_GOALS)
    observation, _ = worlds.Point().reset(seed=0)
    for steps, gamma in ((200, 0.9), (400, 0.95)):
        goalward.resume(run, env=worlds.Point, steps=steps)
        critic = goalward.load_critic(run, env=worlds.Point)
        misses = critic.steps_to_go(observation)
        assert critic.value(observation) == pytest.approx(-(1 - gamma**misses) / (1 - gamma))
        assert misses > 1


@pytest.mark.parametrize("env", ["HandManipulatePenFull", worlds.Point])
def test_symmetry_is_refused_where_none_is_known(env):
    with pytest.raises(goalward.GoalwardError, match="no symmetry"):
        goalward.check(env, symmetry=True)
