import dataclasses

import pytest

from goalward import GoalwardError
from goalward.envs.builtin import TASKS
from goalward.settings.file import read_settings, write_settings
from goalward.settings.presets import Traits
from goalward.settings.resolve import read_values, resolve

PUSH, HOPPER = TASKS["FetchPush"].traits, Traits("locomotion", actions=3, has_success=False)


def resolved(traits, **given):
    return resolve(read_values({"env": "Task", **given}), traits)


def test_paper_with_goals_is_the_published_schedule():
    s = resolved(PUSH, preset="paper")
    assert (s.steps_a_cycle, s.updates, s.batch_size, s.eval_every, s.steps) == (
        1000,
        40,
        1024,
        50_000,
        2_500_000,
    )
    assert (s.gamma, s.actor_lr, s.tau, s.targets_move, s.action_penalty) == (0.98, 1e-3, 0.1, "cycle", 1)
    assert (s.noise, s.random_actions, s.future_goals, s.shaping) == (0.2, 0.3, 0.8, "arccos")
    assert not any([s.overlap, s.layer_norm, s.relative_goal, s.moved_share, s.other_goals, s.warmup_steps])
    assert not s.offsets
    assert (s.actor_every, s.averaging) == (1, 1)


def test_paper_without_goals_is_the_published_schedule():
    s = resolved(HOPPER, preset="paper")
    assert (s.agent, s.critic_layers, s.batch_size, s.warmup_steps) == ("sac", (256, 256), 256, 5000)
    assert (s.updates, s.actor_every, s.actor_lr, s.critic_lr, s.tau) == (
        s.steps_a_cycle,
        1,
        1e-4,
        3e-4,
        0.005,
    )
    td3 = resolved(HOPPER, preset="paper", agent="td3")
    assert (td3.actor_layers, td3.batch_size, td3.actor_every) == ((400, 300), 128, 2)


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize(
    "traits", [PUSH, HOPPER, Traits("goals"), Traits("plain"), Traits("hand", has_distance=True)]
)
def test_a_written_file_resolves_to_the_same_settings(tmp_path, traits, preset):
    settings = resolved(traits, preset=preset, env_kwargs={"size": 3, "inner": {"name": 'a"b'}})
    write_settings(tmp_path / "config.toml", settings)
    assert resolve(read_settings(tmp_path / "config.toml"), traits) == settings


def test_text_reads_as_the_values_it_spells():
    text = {"steps": "1e5", "actor-layers": "64, 32", "overlap": "False", "env_kwargs": 'n=2, kind="a"'}
    plain = {
        "steps": 100_000,
        "actor_layers": [64, 32],
        "overlap": False,
        "env_kwargs": {"n": 2, "kind": "a"},
    }
    assert read_values(text) == read_values(plain)
    assert read_values({"env_kwargs": '{"n": 2}'}) == {"env_kwargs": {"n": 2}}


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbfsteps = 5_000\r\nseed = 3\r\n")
    assert read_settings(tmp_path / "a.toml") == {"steps": 5000, "seed": 3}


@pytest.mark.parametrize(
    ("traits", "given", "message"),
    [
        (PUSH, {"stpes": 5}, "did you mean 'steps'"),
        (PUSH, {"critic": "MRNN"}, "did you mean 'mrn'"),
        (PUSH, {"steps": 0}, "steps must be a whole number from 1"),
        (PUSH, {"steps": 1.5}, "whole number"),
        (PUSH, {"steps": True}, "whole number"),
        (PUSH, {"gamma": 1}, "below 1"),
        (PUSH, {"actor_lr": "nan"}, "actor_lr must be"),
        (PUSH, {"stop_at": 90}, "at most 1"),
        (PUSH, {"stop_at": 0.9, "eval_episodes": 10}, "100 or more"),
        (PUSH, {"gradient": "mvd"}, "use agent 'sac'"),
        (PUSH, {"future_goals": 0.9, "other_goals": 0.2}, "add up"),
        (PUSH, {"buffer_steps": 10}, "must hold a cycle"),
        (PUSH, {"env_kwargs": "n=="}, "keywords"),
        (PUSH, {"distance_reward": True, "shaping": "arccos"}, "takes the place of shaping"),
        (HOPPER, {"shaping": "arccos"}, "needs a task with goals"),
        (HOPPER, {"critic": "mrn"}, "needs a task with goals"),
        (HOPPER, {"future_goals": 0.8}, "needs a task with goals"),
        (HOPPER, {"stop_at": 0.9}, "stop_at_return"),
        (Traits("goals"), {"shaping": "distance"}, "no distance explains"),
    ],
)
def test_bad_settings_are_named(traits, given, message):
    with pytest.raises(GoalwardError, match=message):
        resolved(traits, **given)


def test_every_setting_is_in_the_manual(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "settings.md").read_text()
    assert [name for name in dataclasses.asdict(resolved(PUSH)) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("family", ["goals", "plain"])
@pytest.mark.parametrize("episode_steps", [5, 50, 300, 5000])
def test_evaluation_takes_no_more_steps_than_training(family, episode_steps):
    s = resolved(Traits(family, episode_steps), steps=1_000_000)
    assert s.eval_episodes >= 10
    assert s.eval_episodes * episode_steps <= s.eval_every
