"""Opening what is on disk: old, moved, damaged or someone else's."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import worlds
from experiments.synthetic_runs import write_run

import goalward
from goalward import GoalwardError
from goalward.experiments.results import read_result
from goalward.runs import tensors
from goalward.training.reopening import reopen_task

# Written by the first release. Never regenerate it: every later release must open it as it is.
FORMAT_1 = Path(__file__).with_name("format-1")
OBSERVATION = {"observation": [0.5, -0.5], "achieved_goal": [0.5, -0.5], "desired_goal": [-0.25, 0.75]}


@pytest.fixture
def run(tmp_path):
    return goalward.Run(shutil.copytree(FORMAT_1, tmp_path / "run"))


def test_a_run_of_format_1_acts_and_resumes(run):
    np.testing.assert_allclose(goalward.load(run)(OBSERVATION), [-0.049836, -0.085945], atol=1e-5)
    assert [row["steps"] for row in goalward.resume(run, env=worlds.Point, steps=300).metrics] == [
        100,
        200,
        300,
    ]


def test_a_policy_needs_neither_jax_nor_a_simulator():
    script = f"import sys, goalward; goalward.load({str(FORMAT_1)!r})({OBSERVATION}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in modules
    assert not {"jax", "envpool", "gymnasium"} & set(modules)


def test_a_policy_takes_batches_and_names_what_is_wrong_with_an_observation():
    policy = goalward.load(FORMAT_1 / "policy.safetensors")
    batch = {key: np.tile(value, (3, 4, 1)) for key, value in OBSERVATION.items()}
    np.testing.assert_allclose(policy(batch), np.tile(policy(OBSERVATION), (3, 4, 1)), atol=1e-6)
    with pytest.raises(GoalwardError, match="'achieved_goal'"):
        policy({"observation": [0, 0]})
    with pytest.raises(GoalwardError, match=r"shape \(3,\)"):
        policy(OBSERVATION | {"desired_goal": [0, 0, 0]})
    with pytest.raises(GoalwardError, match="different batch shapes"):
        policy(batch | {"desired_goal": [0, 0]})


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-1] + bytes([b[-1] ^ 1]), lambda b: b[::-1]],
)
@pytest.mark.parametrize(
    "name", ["policy.safetensors", "checkpoint/state.safetensors", "checkpoint/replay-*"]
)
def test_a_damaged_file_is_named(run, name, damage):
    file = min(run.path.glob(name))
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(GoalwardError, match=f"{file.name} is damaged"):
        goalward.resume(run, env=worlds.Point, steps=300)


def test_a_newer_format_is_refused(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tensors, "FORMAT_VERSION", tensors.FORMAT_VERSION + 1)
        tensors.write_tensors(run.policy_file, {}, {})
    with pytest.raises(GoalwardError, match="upgrade goalward"):
        goalward.load(run)


@pytest.mark.parametrize("named", ["{folder}/trap.py:make", "trap:Trap-v0"])
def test_code_that_only_the_folder_names_is_never_run(run, tmp_path, monkeypatch, named):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    config = run.config_file.read_text().replace("function:Point", named.format(folder=tmp_path))
    run.config_file.write_text(config)
    for opening in (
        goalward.evaluate,
        goalward.audit,
        goalward.load_critic,
        lambda run: goalward.resume(run, steps=300),
        lambda run: goalward.record(run, tmp_path / "a.gif"),
        lambda run: goalward.train(config=run.config_file),
    ):
        with pytest.raises(GoalwardError, match="--env"):
            opening(run)
    assert not (tmp_path / "sprung").exists()


def test_another_environment_is_refused(run):
    with pytest.raises(GoalwardError, match="differ from those of the run"):
        goalward.evaluate(run, env=worlds.Nested)


def test_a_run_from_before_a_correction_keeps_its_task_and_is_not_mixed_with_later_ones(tmp_path):
    sweep = {"env": "FetchSlide", "grid": {"seed": [0]}}
    run = goalward.Run(tmp_path / "FetchSlide,seed=0")
    write_run(run.path, [], env="FetchSlide")

    def gripper_and_label():
        start = reopen_task(run, None).simulators([0]).reset().state[0, 0]
        return round(float(start), 1), read_result(run, "").task

    assert gripper_and_label() == (1.0, "FetchSlide")
    run.config_file.write_text(run.config_file.read_text().replace("task_revision = 1\n", ""))
    assert gripper_and_label() == (1.4, "FetchSlide (task_revision=0)")
    [again] = goalward.sweep(sweep, out=tmp_path, dry_run=True).entries
    assert "task_revision is 0 there and 1 in the sweep" in again.problem
    with pytest.raises(GoalwardError, match="the latest task_revision of FetchSlide is 1"):
        goalward.check("FetchSlide", task_revision=2)
