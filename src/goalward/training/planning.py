"""What a run would do, found out before anything is written."""

from pathlib import Path
from typing import Any

from goalward.envs.interface import Task
from goalward.envs.layout import Entry
from goalward.envs.opening import open_task
from goalward.envs.probe import Probe
from goalward.envs.sources import EnvSource, env_name
from goalward.errors import GoalwardError
from goalward.files import StrPath
from goalward.machine import require_memory
from goalward.replay.store import bytes_a_step
from goalward.runs.folder import Run
from goalward.settings.custom import Custom
from goalward.settings.file import read_settings
from goalward.settings.resolve import read_values, resolve
from goalward.settings.schema import Settings
from goalward.training.reopening import trusted_source

_NETWORKS_FORM = (
    "actor_layers",
    "critic_layers",
    "head_width",
    "layer_norm",
    "relative_goal",
    "scale_inputs",
    "input_limit",
    "min_std",
    "offsets",
    "offset_scale",
)


def plan(
    env: EnvSource | None,
    config: StrPath | None,
    keywords: dict[str, Any],
    custom: Custom,
    source: Run | None = None,
) -> tuple[Settings, Task]:
    """Check the settings and the environment, and resolve the one for the other. Nothing is written.

    A run that starts from a `source` run's networks takes their form from it.
    """
    inherited = vars(source.settings) if source else {}
    given = {name: value for name, value in inherited.items() if name in _NETWORKS_FORM}
    given |= (read_settings(Path(config)) if config is not None else {}) | read_values(keywords)
    if env is None:
        if config is None or "env" not in given:
            raise GoalwardError("name a task or an environment; `goalward list` shows the tasks")
        env = trusted_source(given["env"], None, Path(config))
    if missing := set(given.get("custom", ())) - set(custom.names):
        raise GoalwardError(f"{config} is of a run with its own {missing.pop()}; pass that to goalward.train")
    task = open_task(env, given, custom.distance)
    traits = task.traits._replace(has_distance=True) if custom.potential else task.traits
    if custom.potential or custom.distance:
        given.setdefault("shaping", "distance")
    settings = resolve(given | {"env": env_name(env), "custom": custom.names}, traits)
    if max(settings.offsets, default=-1) >= (size := task.layout.state_size):
        raise GoalwardError(f"offsets must be below {size}, the numbers that {settings.env} observes")
    return settings, task


def buffer_sizes(settings: Settings, task: Task) -> tuple[int, int]:
    """The bytes of a full replay buffer, and of a cycle's batches."""
    step = bytes_a_step(task.layout)
    # A block of batches exists several times over: gathered, scaled, and being learned from.
    return settings.replay_rows * step, 5 * settings.updates * settings.batch_size * step


def require_room(settings: Settings, task: Task) -> None:
    replay, batches = buffer_sizes(settings, task)
    require_memory(replay, "the replay buffer", "lower buffer_steps")
    require_memory(batches, "a cycle's batches", "lower updates or batch_size")


def check(env: EnvSource, *, config: StrPath | None = None, **keywords: Any) -> dict[str, str]:
    """What `train` finds out about an environment, given the same arguments. It raises what `train` would."""
    custom = Custom.taken_from(keywords)
    settings, task = plan(env, config, keywords, custom)
    require_room(settings, task)
    layout, geometry = task.layout, task.geometry
    findings = {
        "observation": _listed(layout.state),
        "goal": _listed(layout.goal) or "none, so there is nothing to relabel",
        "actions": f"{layout.action_size}, from {_span(layout.low)} to {_span(layout.high)}",
        **task.findings,
        "agent": f"{settings.agent} with the {settings.critic} critic",
        "shaping": settings.shaping,
    }
    if ignored := task.traits.ignored:
        findings["goal"] += f"; the reward ignores entries {list(ignored)}"
    if settings.shaping == "distance" and geometry is not None and custom.potential is None:
        name = getattr(geometry.distance, "__name__", "custom").replace("_", " ")
        findings["shaping"] += (
            f" ({name}; tolerance {geometry.tolerance:.3g}, η {settings.eta or geometry.eta:.3g})"
        )
    elif task.goals is not None and geometry is None:
        findings["shaping"] += (
            " (no distance explains its successes)" if task.goals.levels.sparse else " (dense reward)"
        )
    probe = Probe(simulators := task.simulators([0]), layout.action_size)
    probe.walk(200)
    simulators.close()
    return findings | {"speed": f"{1 / probe.seconds_a_step:,.0f} steps a second in one copy"}


def _listed(entries: tuple[Entry, ...]) -> str:
    return ", ".join(f"{entry.name} {list(entry.shape)}" for entry in entries)


def _span(bounds: tuple[float, ...]) -> str:
    return f"{bounds[0]:g}" if len(set(bounds)) == 1 else f"[{', '.join(f'{bound:g}' for bound in bounds)}]"
