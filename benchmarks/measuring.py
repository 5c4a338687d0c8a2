"""What the benchmarks share: the yardstick, timed processes, and the printed rows."""

import functools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

import goalward

Row = tuple[str, str, str]
"""A measure, its target, and what was found."""

_SCRATCH = tempfile.TemporaryDirectory(prefix="goalward-benchmark-")


class Timed(NamedTuple):
    seconds: float
    """Of the whole process."""
    gigabytes: float
    """Its peak resident memory."""
    output: str


class Trained(NamedTuple):
    seconds: float
    gigabytes: float
    run: goalward.Run

    def first(self, column: str, measure: str, level: float) -> float:
        """That column of the first evaluation to reach the level, or infinity."""
        return next((row[column] for row in self.run.metrics if row[measure] >= level), math.inf)

    @property
    def steps_a_second(self) -> float:
        """After the first evaluation, which leaves start-up out."""
        first, *_, last = self.run.metrics
        return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def timed(*arguments: object, **environment: str) -> Timed:
    """Run Python in a process of its own."""
    with tempfile.TemporaryFile("w+") as output:
        words, start = [sys.executable, *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=output, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        if status:
            raise RuntimeError(f"{words} failed:\n{output.read()}")
        return Timed(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())


def command(*arguments: object, **environment: str) -> Timed:
    return timed("-m", "goalward", *arguments, **environment)


def fastest(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def flags(**settings: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def train(env: str, *, cold: bool = False, **settings: object) -> Trained:
    """`goalward train`, as a user runs it. `cold` gives it an empty compilation cache."""
    out, cache = scratch(), {"XDG_CACHE_HOME": str(scratch())} if cold else {}
    seconds, gigabytes, _ = command("train", env, *flags(out=out, **settings), **cache)
    return Trained(seconds, gigabytes, goalward.Run(out))


def sweep_file(folder: Path, description: dict[str, Any]) -> Path:
    (path := folder / "sweep.toml").write_text(tomli_w.dumps({"out": str(folder / "runs")} | description))
    return path


def peer(library: str, env: str, **options: object) -> dict[str, Any]:
    """What `peers.py` reports, and its whole process's `seconds`."""
    result = timed(Path(__file__).with_name("peers.py"), library, env, *flags(**options))
    report = next(line for line in result.output.splitlines() if line.startswith('{"steps"'))
    return json.loads(report) | {"seconds": result.seconds}


@functools.cache
def yardstick() -> float:
    """The seconds that Gymnasium-Robotics takes for 10,000 random FetchPush steps."""
    import gymnasium as gym

    env = gym.make("gymnasium_robotics:FetchPush-v4")
    env.reset(seed=0)
    env.action_space.seed(0)
    start = time.perf_counter()
    for _ in range(10_000):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
    return time.perf_counter() - start


def spread(values: Iterable[float], spec: str) -> str:
    """The median, and each value in the order of its seed."""
    values = list(values)
    texts = ["never" if math.isinf(v) else format(v, spec) for v in (statistics.median(values), *values)]
    return texts[0] if len(values) == 1 else f"{texts[0]} ({'; '.join(texts[1:])})"


def print_sections(
    sections: Sequence[Callable[[], Iterator[Sequence[str]]]],
    header: Sequence[str] = ("Measure", "Target", "Measured"),
) -> None:
    """Run the sections named on the command line, or all, and print their rows as a Markdown table."""
    by_name = {section.__name__: section for section in sections}
    if set(sys.argv[1:]) - set(by_name):
        sys.exit(f"usage: python {sys.argv[0]} [{'] ['.join(by_name)}]")
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for name in sys.argv[1:] or by_name:
        for row in by_name[name]():
            print(f"| {' | '.join(row)} |", flush=True)
