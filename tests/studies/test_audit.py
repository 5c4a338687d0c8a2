import json

import numpy as np
import pytest
import worlds

import goalward
from goalward.studies.audit import value_against_return


def test_a_sound_run_passes_and_its_critic_counts_steps(point_run, tmp_path):
    findings = goalward.audit(point_run, env=worlds.Point, out=tmp_path)
    assert {name for name, finding in findings.items() if not finding.holds} == set()
    # No step covers more than the diagonal of the action box, and a good policy's come close to it.
    assert 0.24 < findings["smallest admissible eta"].value <= 0.2 * np.sqrt(2) + 0.005
    assert json.loads((tmp_path / "audit.json").read_text())["progress"]["holds"] is True
    assert (tmp_path / "audit.png").read_bytes().startswith(b"\x89PNG")

    critic = goalward.load_critic(point_run, env=worlds.Point)
    here = np.array([[-0.8, 0], [0, 0], [0.8, 0]])
    observation = {"observation": here, "achieved_goal": here, "desired_goal": np.array([[0.8, 0]] * 3)}
    np.testing.assert_allclose(critic.steps_to_go(observation), [7, 3, 0], atol=1.5)
    assert np.all(critic.value(observation, [[1, 0]] * 3)[:2] > critic.value(observation, [[-1, 0]] * 3)[:2])


def test_arccos_is_flagged_inside_the_tolerance(tmp_path):
    run = goalward.train(worlds.Point, shaping="arccos", steps=200, out=tmp_path, **worlds.TINY_GOALS)
    finding = goalward.audit(run, env=worlds.Point)["potential at the goal"]
    assert finding.value < 0
    assert finding.holds is False


def test_a_dense_reward_has_no_steps_to_audit(tmp_path):
    run = goalward.train(worlds.Dense, steps=100, out=tmp_path, **worlds.TINY_GOALS)
    with pytest.raises(goalward.GoalwardError, match="sparse reward"):
        goalward.audit(run, env=worlds.Dense)


@pytest.mark.parametrize(
    ("gaps", "holds", "verdict"),
    [
        ([0.5, -0.5, 1, -1, 0], True, "The critic is calibrated."),
        ([0, 0, 0, 0, 40], True, "Right on most steps, and far too optimistic on some."),
        ([0, 0, 0, 0, -40], True, "Right on most steps, and far too pessimistic on some."),
        ([6, 6, 6, 0, 0], False, "The critic is optimistic."),
    ],
)
def test_the_verdict_on_values(gaps, holds, verdict):
    earned = np.full(5, -8.0)
    finding = value_against_return(earned + gaps, earned)
    assert (finding.value, finding.holds, finding.verdict) == (np.mean(gaps), holds, verdict)
