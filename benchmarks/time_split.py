"""Where the time of one FetchPush run to 90% goes, from this process's start, with nothing compiled yet.

python benchmarks/time_split.py
"""

import collections
import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import psutil
from measuring import fastest, print_sections, scratch

import goalward
from goalward.agents.update import Cycle
from goalward.envs.builtin import builtin_task
from goalward.envs.rollout import Rollout
from goalward.training.loop import Loop
from goalward.training.memory import Memory

PARTS = {
    "Collecting: the simulator, and acting": (Loop, "_collect"),
    "Drawing and relabelling batches": (Memory, "draw"),
    "Waiting for the learner": (Loop, "_finish_update"),
    "Evaluating and saving": (Loop, "_evaluate"),
}


class Stopwatch(contextlib.ExitStack):
    """The seconds that one thread spends in some methods. Time in one within another goes to the inner."""

    def __init__(self, methods: dict[str, tuple[type, str]]) -> None:
        super().__init__()
        self.seconds: dict[str, list[float]] = collections.defaultdict(list)
        self._inner = [0.0]
        for name, (owner, method) in methods.items():
            self.enter_context(mock.patch.object(owner, method, self._timing(name, getattr(owner, method))))

    def _timing(self, name: str, method: Any) -> Any:
        def timed(*arguments: Any) -> Any:
            start = time.perf_counter()
            self._inner.append(0)
            result = method(*arguments)
            spent = time.perf_counter() - start
            self.seconds[name].append(spent - self._inner.pop())
            self._inner[-1] += spent
            return result

        return timed


def push() -> Iterator[tuple[str, str, str]]:
    os.environ["XDG_CACHE_HOME"] = str(scratch())
    with Stopwatch(PARTS) as main, Stopwatch({"updates": (Cycle, "__call__")}) as learner:
        run = goalward.train("FetchPush", stop_at=0.9, out=scratch())
    whole = time.time() - psutil.Process().create_time()
    waits = main.seconds["Waiting for the learner"]
    first_wait = waits.pop(1)  # at the first cycle there is nothing to wait for
    parts = {name: sum(seconds) for name, seconds in main.seconds.items()}
    parts["Waiting for the first update to compile"] = first_wait
    parts["Starting and ending: imports, networks, simulators, the curve"] = whole - sum(parts.values())
    steps = run.metrics[-1]["steps"]
    evaluated = 50 * sum(row["episodes"] for row in run.metrics)
    for name, seconds in {
        f"The whole run: {steps:,} steps, and {evaluated:,} of evaluation": whole,
        **parts,
        "Meanwhile, the learner's thread": sum(learner.seconds["updates"]),
        "The limit: those steps in EnvPool alone, on both cores": (steps + evaluated) * _a_step(run),
    }.items():
        yield name, f"{seconds:.1f}", f"{seconds / whole:.0%}"


def _a_step(run: goalward.Run) -> float:
    """The trained policy's actions are played again, since steps in contact cost more than others."""
    task = builtin_task("FetchPush")
    with Rollout(task.simulators(range(10))) as rollout:
        actions = rollout.advance(run.policy.act, 200).action
    simulators = task.simulators(range(10))
    simulators.reset()
    return fastest(lambda: [simulators.step(action) for action in actions], 1) / np.prod(actions.shape[:2])


if __name__ == "__main__":
    print_sections([push], ("Part", "Seconds", "Share"))
