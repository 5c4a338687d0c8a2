"""What a run leaves behind, and how it repeats, stops and resumes."""

import platform
import shutil
import signal

import numpy as np
import psutil
import pytest
import worlds

import goalward
from goalward import GoalwardError
from goalward.runs.tensors import reading_tensors

POINT = f"{worlds.__file__}:Point"


def short_run(out, env=worlds.Point, **settings):
    return goalward.train(env, out=out, **worlds.TINY_GOALS | {"steps": 600, "eval_every": 300} | settings)


def timeless(run):
    return [row | {"seconds": None} for row in run.metrics]


def stored(run):
    with reading_tensors(run.checkpoint_file) as (arrays, facts):
        return arrays, facts


@pytest.fixture
def copied(point_run, tmp_path):
    return goalward.Run(shutil.copytree(point_run.path, tmp_path / "moved"))


def test_a_seed_gives_the_same_run_and_evaluation_never_changes_it(tmp_path):
    first = short_run(tmp_path / "a", worlds.ReseedsItself)
    again = goalward.train(worlds.ReseedsItself, config=first.config_file, out=tmp_path / "b")
    rarely_evaluated = short_run(tmp_path / "c", worlds.ReseedsItself, eval_every=10_000, eval_episodes=3)
    other = short_run(tmp_path / "d", worlds.ReseedsItself, seed=1)
    assert timeless(first) == timeless(again) != timeless(other)
    np.testing.assert_equal(stored(first)[0], stored(rarely_evaluated)[0])


def test_the_folder_holds_the_best_policy_and_a_row_at_the_end(point_run):
    rows = point_run.metrics
    assert [(row["steps"], row["updates"]) for row in rows] == [(n * 1000, n * 600) for n in range(1, 5)]
    with reading_tensors(point_run.policy_file) as (_, facts):
        assert facts["metrics"] == max(rows, key=lambda row: (row["success_rate"], row["mean_return"]))
    assert point_run.curve_file.read_bytes().startswith(b"\x89PNG")
    assert goalward.evaluate(point_run, env=POINT).success_rate >= 0.9


def test_the_budget_is_never_passed_and_a_return_stands_in_for_success(tmp_path):
    run = short_run(tmp_path, worlds.DenseAndSilent, steps=333)
    assert [(row["steps"], row["success_rate"]) for row in run.metrics] == [(300, None), (330, None)]


def test_stop_at_needs_a_hundred_episodes_and_cuts_hopeless_evaluations_short(tmp_path):
    rows = short_run(tmp_path, steps=6000, eval_every=100, stop_at=0.9, eval_episodes=100).metrics
    assert rows[0]["episodes"] < 100 == rows[-1]["episodes"]
    assert max(row["success_rate"] for row in rows[:-1]) < 0.9 <= rows[-1]["success_rate"]


def test_a_folder_that_holds_a_run_is_left_alone(copied):
    before = copied.policy_file.read_bytes()
    with pytest.raises(GoalwardError, match="already holds a run"):
        short_run(copied.path)
    assert copied.policy_file.read_bytes() == before


def test_without_out_each_run_gets_a_fresh_folder_and_tensorboard_its_events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [short_run(None, steps=100, tensorboard=board) for board in (False, True)]
    assert [str(run.path) for run in runs] == ["runs/Point-1", "runs/Point-2"]
    assert b"success_rate" in next((runs[1].path / "tensorboard").iterdir()).read_bytes()


def test_a_moved_run_resumes_with_all_that_it_had(copied):
    before, (arrays, facts) = copied.metrics, stored(copied)
    assert goalward.resume(copied).metrics == before  # finished, so the environment is not even needed
    goalward.resume(copied, env=POINT, steps=4100)
    new_arrays, new_facts = stored(copied)
    assert copied.metrics[:-1] == before
    assert (copied.metrics[-1]["steps"], copied.settings.steps) == (4100, 4100)
    assert copied.metrics[-1]["success_rate"] >= 0.9
    assert new_arrays["critic_moments.count"] == arrays["critic_moments.count"] + 60
    assert new_facts["input_rows"] == facts["input_rows"] + 100
    assert new_facts["chunks"] == [*facts["chunks"], [4100, 20, False]]
    with pytest.raises(GoalwardError, match="already taken 4,100"):
        goalward.resume(copied, env=POINT, steps=50)


def test_a_new_run_starts_from_anothers_weights(point_run, tmp_path):
    run = goalward.train(worlds.Point, out=tmp_path / "a", start_from=point_run, steps=100, updates=2)
    assert run.metrics[0]["success_rate"] >= 0.8
    assert run.settings.actor_layers == worlds.TINY["actor_layers"]
    with pytest.raises(GoalwardError, match="the networks differ"):
        short_run(tmp_path / "b", start_from=point_run, actor_layers=(8,))


def test_a_live_folder_is_refused_to_a_second_trainer(tmp_path):
    def intrude(row):
        with pytest.raises(GoalwardError, match="another process is training"):
            goalward.resume(tmp_path, env=worlds.Point)
        return True

    assert len(short_run(tmp_path, callback=intrude).metrics) == 1


def test_an_interrupted_run_is_saved_between_evaluations(tmp_path):
    def interrupt(settings, progress):
        if progress.steps == 200:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        short_run(tmp_path, worlds.ReadsInfo, on_progress=interrupt)
    assert stored(goalward.Run(tmp_path))[1]["progress"]["steps"] == 200
    assert [row["steps"] for row in goalward.resume(tmp_path, env=worlds.ReadsInfo).metrics] == [300, 600]


@pytest.mark.parametrize(
    ("reward", "message"), [(np.nan, "step 71 gave NaN or infinity in 'reward'"), (1e30, "the loss diverged")]
)
def test_a_failure_halfway_keeps_a_checkpoint_that_resumes(tmp_path, reward, message):
    class Failing(worlds.Point):
        armed, steps = False, 0

        def extra(self, success):
            self.steps += 1
            return reward if Failing.armed and self.steps > 70 else 0.0

    with pytest.raises(GoalwardError, match=message):
        short_run(tmp_path, Failing, callback=lambda row: setattr(Failing, "armed", True))
    assert [row["steps"] for row in goalward.Run(tmp_path).metrics] == [300]
    assert [row["steps"] for row in goalward.resume(tmp_path, env=worlds.Point).metrics] == [300, 600]


@pytest.mark.parametrize("failing", ["replay", "state", "metrics"])
def test_a_full_disk_at_any_write_loses_no_row_and_repeats_none(copied, monkeypatch, failing):
    write = type(copied.path).write_bytes

    def write_half(path, content):
        write(path, content[: len(content) // 2] if failing in path.name else content)
        if failing in path.name:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(type(copied.path), "write_bytes", write_half)
        with pytest.raises(OSError, match="No space"):
            goalward.resume(copied, env=POINT, steps=4100)
    assert copied.policy(worlds.Point().reset(seed=0)[0]).shape == (2,)
    assert [row["steps"] for row in goalward.resume(copied, env=POINT).metrics] == [
        1000,
        2000,
        3000,
        4000,
        4100,
    ]


@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc", reason="other allocators give it back when they choose"
)
def test_a_run_gives_its_simulators_memory_back(tmp_path):
    process, during = psutil.Process(), []
    brief = worlds.TINY_GOALS | {"copies": 10, "steps": 100}
    goalward.train(
        "FetchReach", out=tmp_path, callback=lambda _: during.append(process.memory_info().rss), **brief
    )
    assert process.memory_info().rss < during[0] - 200e6  # each of the twenty copies holds some 25 MB
