"""Opening any task: a built-in one, or a user's environment, which is checked and probed first."""

import dataclasses
import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from goalward.envs.builtin import TASKS, builtin_task
from goalward.envs.calibration import USUAL_DISTANCES, WALK, calibrate, ignored_entries
from goalward.envs.copies import GymnasiumCopies, working_function
from goalward.envs.inferred import InferredRules
from goalward.envs.interface import Distance, Simulators, Steps, Task
from goalward.envs.layout import Layout
from goalward.envs.probe import Probe
from goalward.envs.sources import LOCOMOTION, EnvSource, env_name, make_env
from goalward.envs.spaces import layout_of
from goalward.errors import GoalwardError
from goalward.machine import usable_cores
from goalward.settings.presets import Family, Traits

# Below this, a step is not worth the trip to another process and the core that the learner would lose.
SLOW_STEP_SECONDS = 1.5e-3
_SHORT_WALK = 300


def open_task(source: EnvSource, settings: Mapping[str, Any], distance: Distance | None = None) -> Task:
    """The task, as the `env_kwargs` and `time_limit` among `settings` make it, or an error."""
    kwargs, time_limit = settings.get("env_kwargs") or {}, settings.get("time_limit")
    if not isinstance(source, str) or source not in TASKS:
        return _user_task(env_name(source), functools.partial(make_env, source, kwargs, time_limit), distance)
    if kwargs or time_limit is not None:
        raise GoalwardError(f"{source} is a fixed benchmark task; it takes no env_kwargs or time_limit")
    task = builtin_task(source, settings.get("task_revision"))
    if distance is None:
        return task
    return _calibrated(task, Probe(task.simulators([0]), task.traits.actions), distance)


def _user_task(name: str, make: Callable[[], gym.Env], distance: Distance | None) -> Task:
    env = make()
    layout = layout_of(env)
    probe = Probe(GymnasiumCopies(lambda: env, layout, [0]), layout.action_size)
    time_limit = _declared_time_limit(env)
    if time_limit is None or time_limit <= WALK:
        probe.walk_to_an_ending()
    walk = probe.walk(_SHORT_WALK if layout.goal else 1)
    rules = _goal_rules(env, layout, walk) if layout.goal else None
    # Successes and a distance take longer to see.
    if rules and rules.levels.sparse and len(walk.reward) < WALK:
        rules = _goal_rules(env, layout, walk := probe.walk(WALK))
    traits = Traits(
        family=_family(name, layout),
        episode_steps=time_limit or _longest_episode(walk),
        actions=layout.action_size,
        has_success=not np.isnan(walk.success).all() or (rules is not None and rules.levels.sparse),
    )
    simulators = functools.partial(_simulators, make, layout, probe.seconds_a_step)
    task = Task(layout, traits, simulators, _findings(walk, time_limit, rules, probe.seconds_a_step), rules)
    weakref.finalize(task.goals or probe, env.close)  # the rules go on calling its functions
    if rules is None:
        return task
    if rules.levels.sparse:
        return _calibrated(task, probe, distance)
    return dataclasses.replace(task, traits=traits._replace(ignored=ignored_entries(walk, rules)))


def _goal_rules(env: gym.Env, layout: Layout, walk: Steps) -> InferredRules:
    reward = working_function(env, "compute_reward", layout)
    assert reward is not None
    return InferredRules(reward, working_function(env, "compute_terminated", layout), walk)


def _calibrated(task: Task, probe: Probe, distance: Distance | None) -> Task:
    assert task.goals is not None
    geometry = calibrate(probe.walk(WALK), task.goals, USUAL_DISTANCES if distance is None else [distance])
    if geometry is None and distance is not None:
        raise GoalwardError("by the distance that you passed, some misses are nearer than some successes")
    traits = task.traits._replace(has_distance=geometry is not None)
    return dataclasses.replace(task, geometry=geometry, traits=traits)


def _simulators(
    make: Callable[[], gym.Env], layout: Layout, step_seconds: float, seeds: Sequence[int]
) -> Simulators:
    copies = functools.partial(GymnasiumCopies, make, layout)
    processes = min(len(seeds), usable_cores())
    if step_seconds < SLOW_STEP_SECONDS or processes == 1:
        return copies(seeds)
    from goalward.envs.workers import WorkerSimulators  # importing loky changes multiprocessing's contexts

    return WorkerSimulators(copies, seeds, processes)


def _family(name: str, layout: Layout) -> Family:
    if layout.goal:
        return "goals"
    return "locomotion" if name.rpartition(":")[2] in LOCOMOTION or layout.action_size > 2 else "plain"


def _declared_time_limit(env: gym.Env) -> int | None:
    limits = []
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=None)


def _longest_episode(walk: Steps) -> int:
    return int(np.diff(np.flatnonzero(walk.ended), prepend=-1).max())


def _findings(
    walk: Steps, limit: int | None, rules: InferredRules | None, step_seconds: float
) -> dict[str, str]:
    endings = []
    if limit is not None or walk.truncated.any():
        endings.append(f"at a time limit of {limit or _longest_episode(walk)} steps")
    if rules and rules.levels.ends:
        endings.append("on success")
    if walk.terminated.any() and not (
        rules and rules.levels.ends and np.all(walk.success[walk.terminated] == 1)
    ):
        endings.append("by termination")
    where = "worker processes" if step_seconds >= SLOW_STEP_SECONDS else "this process"
    findings = {
        "reward": f"from {walk.reward.min():.3g} to {walk.reward.max():.3g} a step under random actions",
        "episodes": f"end {', or '.join(endings)}",
        "success": "reported in info" if not np.isnan(walk.success).all() else "not reported",
        "copies run in": where,
    }
    if rules:
        hit, miss, _, sparse = rules.levels
        findings["reward"] = (
            f"{'sparse' if sparse else 'dense'}: {hit:.3g} at the goal, {miss:.3g} away from it"
        )
        findings["compute_reward"] = "takes batches" if rules.takes_batches else "is called row by row"
        if sparse and np.isnan(walk.success).all():
            findings["success"] = "read from the sparse reward"
    return findings
