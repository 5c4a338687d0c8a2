import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import worlds

import goalward
from goalward.envs.rollout import Rollout, uniform_actions


@pytest.fixture(scope="session", autouse=True)
def _own_compilation_cache(tmp_path_factory):
    """Shared by the tests and their child processes, and kept out of the user's home."""
    shared = tmp_path_factory.getbasetemp()
    os.environ["XDG_CACHE_HOME"] = str(
        (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "cache"
    )


@pytest.fixture(scope="session")
def point_run(tmp_path_factory):
    """A run that has learned `worlds.Point`. Copy it before changing it."""
    out = tmp_path_factory.mktemp("point")
    return goalward.train(f"{worlds.__file__}:Point", steps=4000, out=out, **worlds.TINY_GOALS)


@pytest.fixture(scope="session")
def command():
    """Run `goalward` in a process of its own."""

    def run(*arguments, cwd=None):
        words = [sys.executable, "-m", "goalward", *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, cwd=cwd or Path.cwd(), timeout=300)

    return run


@pytest.fixture(scope="session")
def random_block():
    """Random steps in a task, as time × copies."""

    def walk(task, steps, seeds=(1, 2, 3)):
        with Rollout(task.simulators(seeds)) as rollout:
            return rollout.advance(uniform_actions(task.layout.action_size, np.random.default_rng(0)), steps)

    return walk
