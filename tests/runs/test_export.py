import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import worlds

import goalward

BRIEF = worlds.TINY | {"steps": 100, "copies": 2, "eval_episodes": 1}


@pytest.mark.parametrize(
    ("env", "settings", "inputs"),
    [
        ("Pendulum-v1", {"agent": "sac"}, {"observation"}),
        (worlds.Centre, {"agent": "ddpg", "preset": "paper"}, {"observation"}),
        (
            worlds.Nested,
            {"agent": "td3"},
            {"sensors.wiring", "sensors.noise", "achieved_goal", "desired_goal"},
        ),
        (worlds.Millimetres, {}, {"observation", "achieved_goal", "desired_goal"}),
        ("HandManipulateEggFull", {"input_limit": 1}, {"observation", "achieved_goal", "desired_goal"}),
    ],
)
def test_onnx_runtime_acts_as_the_policy_does(tmp_path, env, settings, inputs):
    run = goalward.train(env, out=tmp_path, **BRIEF | settings)
    session = onnxruntime.InferenceSession(goalward.export(run, tmp_path / "policy.onnx"))
    assert {each.name for each in session.get_inputs()} == inputs
    simulator = env() if callable(env) else gym.make(env if "-v" in env else f"gymnasium_robotics:{env}-v1")
    observations = [simulator.reset(seed=seed)[0] for seed in range(8)]
    entries = (*run.policy.layout.state, *run.policy.layout.achieved, *run.policy.layout.goal)
    feed = {e.name: np.float32([e.read(each).reshape(e.shape) for each in observations]) for e in entries}
    expected = np.array([run.policy(each) for each in observations])
    assert expected.std(axis=0).min() > 1e-4
    np.testing.assert_allclose(session.run(["action"], feed)[0], expected, atol=1e-5)
