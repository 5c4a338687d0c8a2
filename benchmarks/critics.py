"""The critics' costs, and the theory's checks. `experiments/critics.toml` compares how they learn.

python benchmarks/critics.py [reach] [update_time] [checks]
"""

import time
from collections.abc import Iterator

import jax
import numpy as np
from measuring import Row, print_sections, scratch, timed, train

from goalward.agents.update import compile_cycle
from goalward.envs.rollout import Rollout, uniform_actions
from goalward.settings.custom import Custom
from goalward.settings.schema import CRITICS
from goalward.training.memory import Memory
from goalward.training.planning import plan
from goalward.training.student import Student


def reach() -> Iterator[Row]:
    for critic in CRITICS:
        trained = train("FetchReach", critic=critic, steps=30_000, stop_at=0.95, eval_every=2500)
        steps = trained.first("steps", "success_rate", 0.95)
        yield f"`{critic}` on FetchReach to 95%, steps", "≤ 30,000", f"{steps:,}"


def _seconds_an_update(critic: str, batch_size: int) -> float:
    given = {"critic": critic, "batch_size": batch_size, "updates": 2**15 // batch_size}
    settings, task = plan("FetchPush", None, given, Custom())
    student, rng = Student(settings, task, Custom()), np.random.default_rng(0)
    memory, cycle = Memory(student, rng), compile_cycle(settings, soft=False)
    with Rollout(task.simulators(range(settings.copies))) as rollout:
        memory.add(rollout.advance(uniform_actions(4, rng), 10))
    batches, times = memory.draw(), []
    for _ in range(4):  # the first compiles
        start = time.perf_counter()
        jax.block_until_ready(cycle(student.learner, batches, True))
        times.append(time.perf_counter() - start)
    return min(times) / settings.updates


def update_time() -> Iterator[Row]:
    for batch_size in (256, 4096):
        times = {critic: _seconds_an_update(critic, batch_size) for critic in CRITICS}
        ratios = ", ".join(f"`{critic}` {seconds / times['mrn']:.2f}" for critic, seconds in times.items())
        yield f"An update at batch {batch_size}, over MRN's {1000 * times['mrn']:.1f} ms", "≤ 2", ratios


def checks() -> Iterator[Row]:
    run = train("FetchPush", steps=5000).run
    yield "`audit` on FetchPush, seconds", "≤ 30", f"{timed('-m', 'goalward', 'audit', run.path).seconds:.1f}"
    seconds = timed("-m", "goalward", "study", "triangle", "--out", scratch()).seconds
    yield "`study triangle`, seconds", "≤ 60", f"{seconds:.1f}"


if __name__ == "__main__":
    print_sections([reach, update_time, checks])
