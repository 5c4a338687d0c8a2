"""From what a user names to a function that makes their Gymnasium environment."""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym

from goalward.envs.builtin import TASKS
from goalward.errors import GoalwardError, blamed_on, import_extra, unknown_name

EnvSource = str | Callable[..., gym.Env]

LOCOMOTION = tuple(f"{name}BulletEnv-v0" for name in ("Ant", "HalfCheetah", "Walker2D", "Hopper"))
BULLET = (
    *LOCOMOTION,
    *(f"{n}BulletEnv-v0" for n in ("InvertedPendulum", "InvertedPendulumSwingup", "Reacher")),
)

OLD_API = (
    "uses the old Gym API; upgrade it to Gymnasium, where reset(seed=...) returns (observation, info) and "
    "step returns (observation, reward, terminated, truncated, info)"
)
_FUNCTION = "function:"


def env_name(source: object) -> str:
    """What `config.toml` records."""
    if isinstance(source, str):
        return source
    if not callable(source):
        raise GoalwardError(
            f"env must be a name or a function that returns a new environment, not a {type(source).__name__}"
        )
    return _FUNCTION + getattr(source, "__name__", type(source).__name__)


def runs_code(name: str) -> bool:
    """Whether opening this environment imports a module or a file, or needs a function."""
    return ":" in name


def env_flag(name: str) -> str | None:
    """The value of `--env` that reopens this environment, if it needs one."""
    if not runs_code(name):
        return None
    return f"FILE.py:{name.removeprefix(_FUNCTION)}" if name.startswith(_FUNCTION) else name


def make_env(source: EnvSource, kwargs: Mapping[str, Any], time_limit: int | None) -> gym.Env:
    name = env_name(source)
    with blamed_on(f"making {name}"):
        env = _maker(source)(**kwargs)
    if not isinstance(env, gym.Env):
        fault = OLD_API if hasattr(env, "step") else f"gave a {type(env).__name__}, not a gymnasium.Env"
        raise GoalwardError(f"{name} {fault}")
    return env if time_limit is None else gym.wrappers.TimeLimit(env, time_limit)


def takes_keyword(source: EnvSource, keyword: str) -> bool:
    parameters = inspect.signature(_maker(source)).parameters.values()
    return any(p.name == keyword or p.kind is p.VAR_KEYWORD for p in parameters)


def _maker(name: EnvSource) -> Callable[..., gym.Env]:
    if not isinstance(name, str):
        return name
    file, _, function = name.rpartition(":")
    if file.endswith(".py"):
        return _function_in_file(Path(file).resolve(), function)
    if name.endswith(".py"):
        raise GoalwardError(f"name the function that makes the environment too, as in {name}:make_env")
    if "BulletEnv" in name:
        import_extra("pybullet_envs_gymnasium", "bullet")
    return functools.partial(_registered, name)


def _registered(name: str, **kwargs: Any) -> gym.Env:
    try:
        # Our own checks say more, and the checker's wrapper slows every step.
        return gym.make(name, disable_env_checker=True, **kwargs)
    except gym.error.UnregisteredEnv:
        raise unknown_name("task", name.rpartition(":")[2], [*gym.registry, *BULLET, *TASKS]) from None


@functools.cache
def _function_in_file(path: Path, function: str) -> Callable[..., gym.Env]:
    if not path.is_file():
        raise GoalwardError(f"there is no file {path}")
    spec = importlib.util.spec_from_file_location(f"_goalward_env_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # as for a script, the file's neighbours can be imported
    spec.loader.exec_module(module)
    functions = [name for name, value in vars(module).items() if callable(value)]
    if function not in functions:
        raise unknown_name(f"function of {path.name}", function, functions)
    return getattr(module, function)
