"""Videos of a policy's episodes. They are drawn in a child process, which a missing GL library can kill."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from goalward.envs.builtin import TASKS, pool_maker
from goalward.envs.sources import EnvSource, make_env, takes_keyword
from goalward.errors import GoalwardError, blamed_on, import_extra
from goalward.files import StrPath, replacing
from goalward.networks.policy import Policy
from goalward.runs.folder import existing_run
from goalward.seeds import Stream, derive_seeds
from goalward.settings.schema import SEED, Settings
from goalward.settings.values import Integer
from goalward.training.reopening import trusted_source

_PACKAGES = "on Debian or Ubuntu, run: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"
_HEADLESS = {"MUJOCO_GL": "egl", "SDL_VIDEODRIVER": "offscreen"} if sys.platform == "linux" else {}
_MOST_FRAMES = {".mp4": 100_000, ".gif": 2_000}  # a GIF is built in memory


def record(
    run: StrPath,
    out: StrPath,
    *,
    episodes: int = 4,
    seed: int = 0,
    env: EnvSource | None = None,
) -> Path:
    """Write an MP4 or a GIF of a run's best policy. It needs no display."""
    import loky

    run, out = existing_run(run), Path(out)
    if out.suffix.lower() not in _MOST_FRAMES:
        raise GoalwardError(f"a video's name must end in .mp4 or .gif, unlike {out.name!r}")
    import_extra("imageio_ffmpeg", "video")
    episodes = Integer(1, 100).read("a video's episodes", episodes)
    seeds = derive_seeds(SEED.read("seed", seed), Stream.LATER_EVALUATION, episodes)
    source = trusted_source(run.settings.env, env, run.config_file)
    out.parent.mkdir(parents=True, exist_ok=True)
    with loky.ProcessPoolExecutor(1, env=_HEADLESS | dict(os.environ)) as child, replacing(out) as partial:
        try:
            child.submit(_write, partial, source, run.settings, run.policy, seeds).result()
        except loky.BrokenProcessPool:
            raise GoalwardError(f"the renderer crashed, as it does without OpenGL; {_PACKAGES}") from None
    return out


def _write(out: Path, source: EnvSource, settings: Settings, policy: Policy, seeds: list[int]) -> None:
    imageio, suffix = import_extra("imageio.v2", "video"), out.suffix.lower()
    env, rate = _rendering_env(source, settings, seeds[0])
    options = (
        {"duration": 1000 / rate, "loop": 0} if suffix == ".gif" else {"fps": rate, "macro_block_size": 2}
    )
    with imageio.get_writer(out, **options) as writer, contextlib.closing(env):
        for count, frame in enumerate(_frames(env, policy, seeds)):
            if count == _MOST_FRAMES[suffix]:
                raise GoalwardError(f"a {suffix} holds at most {count:,} frames; record fewer episodes")
            writer.append_data(frame)


def _rendering_env(source: EnvSource, settings: Settings, seed: int) -> tuple[Any, float]:
    """The environment, and its frames a second."""
    if isinstance(source, str) and source in TASKS:
        if sys.platform == "linux":
            try:
                # EnvPool finds EGL only if it is loaded globally before the import.
                ctypes.CDLL("libEGL.so.1", mode=ctypes.RTLD_GLOBAL)
            except OSError:
                raise GoalwardError(f"rendering needs libEGL; {_PACKAGES}") from None
        return _PoolOfOne(pool_maker(source, settings.task_revision), seed), 25
    kwargs = dict(settings.env_kwargs or {})
    if takes_keyword(source, "render_mode"):
        kwargs["render_mode"] = "rgb_array"
    env = make_env(source, kwargs, settings.time_limit)
    return env, env.metadata.get("render_fps") or 30


class _PoolOfOne:
    """An EnvPool simulator behind Gymnasium's calls. Its observations and frames are batches of one."""

    def __init__(self, make: Callable[..., Any], seed: int) -> None:
        self._pool = make([seed], render_mode="rgb_array", render_width=360, render_height=360)
        self.step, self.close = self._pool.step, self._pool.close

    def reset(self, seed: int) -> Any:
        """It takes a seed only when it is built."""
        return self._pool.reset()

    def render(self) -> np.ndarray:
        return self._pool.render()[0]


def _frames(env: Any, policy: Policy, seeds: list[int]) -> Iterator[np.ndarray]:
    for seed in seeds:
        (observation, _), ended = env.reset(seed=seed), False
        while not ended:
            observation, _, terminated, truncated, _ = env.step(policy(observation))
            ended = terminated or truncated
            with blamed_on(f"rendering (which may need OpenGL: {_PACKAGES})"):
                frame = env.render()
            if np.ndim(frame) != 3:
                raise GoalwardError("the environment drew no image; make it with render_mode='rgb_array'")
            yield frame
