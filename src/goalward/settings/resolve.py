"""From what the user said to a whole, consistent `Settings`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from goalward.errors import GoalwardError, unknown_name
from goalward.settings.presets import STOP_AT_EPISODES, Traits, preset_values
from goalward.settings.schema import FIELDS, Settings


def read_values(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Check each name and value alone. This is quick, and needs no environment. `None` means unset."""
    values = {}
    for spelling, value in raw.items():
        name = spelling.replace("-", "_")
        if name not in FIELDS:
            raise unknown_name("setting", spelling, FIELDS)
        if value is not None:
            values[name] = FIELDS[name].metadata["kind"].read(name, value)
    return values


def resolve(given: Mapping[str, Any], traits: Traits) -> Settings:
    """Fill in the values that `read_values` returned from the preset, and check them together."""
    settings = Settings(**preset_values(traits, given) | dict(given))
    if "actor_every" not in given and settings.updates % settings.actor_every:
        settings = dataclasses.replace(settings, actor_every=1)
    for broken, message in _conflicts(settings, traits):
        if broken:
            raise GoalwardError(message)
    return settings


def _conflicts(s: Settings, traits: Traits) -> list[tuple[object, str]]:
    need_goals = {
        f"critic {s.critic!r}": s.critic != "mlp",
        f"shaping {s.shaping!r}": s.shaping != "none",
        **{name: True for name in s.custom if name != "critic"},
        **{
            name: getattr(s, name)
            for name in ("relative_goal", "future_goals", "other_goals", "moved_share", "eta")
        },
    }
    return [
        *(
            (used and not traits.has_goals, f"{name} needs a task with goals, and {s.env} has none")
            for name, used in need_goals.items()
        ),
        (
            s.shaping == "distance" and not traits.has_distance,
            f"no distance explains the successes of {s.env}; use shaping 'none', "
            "or pass your own distance or potential to goalward.train",
        ),
        *(
            (getattr(s, name) and traits.family != "fetch", f"{name} is for the four Fetch tasks")
            for name in ("gripper_term", "mirror", "distance_reward")
        ),
        (s.task_revision > traits.revision, f"the latest task_revision of {s.env} is {traits.revision}"),
        (s.symmetry and not traits.symmetric, f"no symmetry of {s.env} is known; leave symmetry off"),
        (s.distance_reward and s.shaping != "none", "distance_reward takes the place of shaping; use 'none'"),
        (
            s.gradient != "reparam" and s.agent != "sac",
            f"gradient {s.gradient!r} needs a stochastic actor, which {s.agent} lacks; use agent 'sac'",
        ),
        (
            (s.mvd_coordinates or 0) > traits.actions,
            f"mvd_coordinates must be at most the number of actions, {traits.actions}",
        ),
        (
            s.stop_at is not None and s.eval_episodes < STOP_AT_EPISODES,
            f"stop_at needs eval_episodes of {STOP_AT_EPISODES} or more, not {s.eval_episodes}",
        ),
        (
            s.stop_at is not None and not traits.has_success,
            f"stop_at needs a success rate, and {s.env} reports none; use stop_at_return",
        ),
        (s.future_goals + s.other_goals > 1, "future_goals and other_goals must add up to at most 1"),
        (
            s.updates % s.actor_every,
            f"updates ({s.updates}) must be a multiple of actor_every ({s.actor_every})",
        ),
        (s.steps < s.copies, f"steps must be at least the number of copies, {s.copies}"),
        (
            s.buffer_steps < s.steps_a_cycle,
            f"buffer_steps must hold a cycle of copies × cycle_steps = {s.steps_a_cycle} steps",
        ),
    ]
