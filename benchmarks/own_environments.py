"""Default settings on environments that goalward knows nothing of, and runs that are killed or go on long.

python benchmarks/own_environments.py [small] [outside] [hand_reach] [saving] [kills] [long_run]
"""

import itertools
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
from measuring import Row, flags, peer, print_sections, scratch, spread, train

import goalward
from goalward.training.checkpoint import Checkpoints

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import worlds

OUTSIDE = (
    "gymnasium_robotics:PointMaze_UMaze-v3",
    "highway_env:parking-v0",
    "panda_gym:PandaReach-v3",
    "panda_gym:PandaPush-v3",
)


def small() -> Iterator[Row]:
    last = {
        make.__name__: goalward.train(make, steps=40_000, stop_at=0.9, out=scratch()).metrics[-1]
        for make in worlds.TRAINABLE
    }
    failed = [name for name, row in last.items() if row["success_rate"] < 0.9]
    found = (
        f"{len(last) - len(failed)} of {len(last)}, by {max(row['steps'] for row in last.values()):,} steps"
    )
    yield "The tests' small environments at 90%", "all, by 40,000 steps", " ".join([found, *failed])


def outside() -> Iterator[Row]:
    for env in OUTSIDE:
        ours = train(env, stop_at=0.9)
        last, every = ours.run.metrics[-1], ours.run.settings.eval_every
        options = {"stop_at": 0.9, "eval_every": every, "eval_episodes": 100, "learning_starts": 1000}
        theirs = peer("sbx", env, learning_rate=1e-3, seconds=2 * ours.seconds, **options)
        best = "not yet evaluated" if theirs["best"] is None else f"{theirs['best']:.0%}"
        yield (
            env,
            "≥ 90%, in half of SBX's time",
            f"{last['success_rate']:.0%} in {ours.seconds:.0f} s ({last['steps']:,} steps); "
            f"SBX {best} in {theirs['seconds']:.0f} s ({theirs['steps']:,} steps)",
        )


def hand_reach() -> Iterator[Row]:
    rows = train("gymnasium_robotics:HandReach-v3", steps=100_000, stop_at=0.9).run.metrics
    best = max(row["success_rate"] for row in rows)
    yield "gymnasium_robotics:HandReach-v3", "", f"best {best:.0%} within {rows[-1]['steps']:,} steps"


def saving() -> Iterator[Row]:
    spent, save = [], Checkpoints.save

    def timed_save(*arguments: Any) -> None:
        start = time.perf_counter()
        save(*arguments)
        spent.append(time.perf_counter() - start)

    with mock.patch.object(Checkpoints, "save", timed_save):
        seconds = goalward.train("FetchPush", steps=20_000, out=scratch()).metrics[-1]["seconds"]
    yield "Checkpoints' share of a FetchPush run", "< 3%", f"{sum(spent) / seconds:.1%}"


def kills() -> Iterator[Row]:
    """A run that saves at every cycle, so that many kills land in a write."""
    run, env, rng = goalward.Run(scratch()), f"{worlds.__file__}:Point", random.Random(0)
    settings = flags(
        steps=10**6, eval_every=100, eval_episodes=2, cycle_steps=10, updates=4, buffer_steps=5000
    )
    arguments, whole = ["train", env, f"--out={run.path}", *settings], 0
    for _ in range(50):
        before = run.metrics
        process = subprocess.Popen([sys.executable, "-m", "goalward", *arguments], stdout=subprocess.PIPE)
        assert process.stdout.readline(), "the run did not resume"
        time.sleep(rng.uniform(0, 0.2))
        process.kill()
        process.communicate()
        goalward.load(run)
        rows = run.metrics
        whole += rows[: len(before)] == before and [r["steps"] for r in rows] == list(
            range(100, 100 * len(rows) + 1, 100)
        )
        arguments = ["resume", str(run.path), f"--env={env}"]
    goalward.resume(run, env=env, steps=run.metrics[-1]["steps"] + 1000)
    rate = goalward.evaluate(run, env=env).success_rate
    yield (
        "Kills after which the log and the policy were whole",
        "50 of 50",
        f"{whole}; the run then scored {rate:.0%}",
    )


def long_run() -> Iterator[Row]:
    """Ten times the default budget, with few updates so that collection, replay and saving set the pace."""
    marks: list[tuple[float, int]] = []
    goalward.train(
        worlds.Point,
        steps=10**6,
        buffer_steps=100_000,
        updates=8,
        eval_every=200_000,
        out=scratch(),
        callback=lambda row: marks.append((row["seconds"], psutil.Process().memory_info().rss)),
    )
    rates = (200_000 / (later[0] - earlier[0]) for earlier, later in itertools.pairwise(marks))
    yield "Steps a second in each fifth of a long run, after the first", "flat", spread(rates, ",.0f")
    yield "MB of memory after each fifth", "flat", spread((rss / 1e6 for _, rss in marks), ".0f")


if __name__ == "__main__":
    print_sections([small, outside, hand_reach, saving, kills, long_run])
