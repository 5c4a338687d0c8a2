"""Opening a stored run's task again, without ever running code that only its folder names."""

from pathlib import Path

from goalward.envs.interface import Distance, Task
from goalward.envs.layout import Layout
from goalward.envs.opening import open_task
from goalward.envs.sources import EnvSource, env_flag
from goalward.errors import GoalwardError
from goalward.runs.folder import Run
from goalward.settings.custom import Custom


def trusted_source(stored: str, named: EnvSource | None, file: Path) -> EnvSource:
    if named is None and (flag := env_flag(stored)):
        raise GoalwardError(
            f"{file} names an environment that means running code, so name it yourself: --env {flag!r} "
            "(in Python, env=)"
        )
    return stored if named is None else named


def reopen_task(run: Run, env: EnvSource | None, distance: Distance | None = None) -> Task:
    settings = run.settings
    task = open_task(trusted_source(settings.env, env, run.config_file), vars(settings), distance)
    if run.policy_file.exists() and _spaces(run.policy.layout) != _spaces(task.layout):
        raise GoalwardError(
            f"this environment's observations or actions differ from those of the run in {run.path}"
        )
    return task


def _spaces(layout: Layout) -> object:
    return {entry[:2] for entry in (*layout.state, *layout.achieved, *layout.goal)}, layout.action_shape


def require_same_parts(run: Run, custom: Custom) -> None:
    if custom.names != (trained_with := run.settings.custom):
        parts = " and ".join(f"{name}=" for name in trained_with)
        wanted = f"needs the same {parts} from Python" if parts else "had no parts of the user's own"
        raise GoalwardError(f"the run in {run.path} {wanted}")
