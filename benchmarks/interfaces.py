"""Every command and public function, small and large, beside the bare work that it needs.

python benchmarks/interfaces.py [starting] [updates] [cycles] [buffers] [trained] [many_runs] [studies]
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import command, fastest, print_sections, scratch, sweep_file, timed, train
from parts import Parts
from sized import Sized
from sweeps import ten_tasks

import goalward
from goalward.envs.builtin import builtin_task
from goalward.envs.interface import Steps
from goalward.files import write_csv
from goalward.runs.progress import Progress
from goalward.settings.file import write_settings
from goalward.settings.schema import CRITICS
from goalward.studies import STUDIES
from goalward.training.checkpoint import Checkpoints
from goalward.training.memory import Memory

Row = tuple[str, str, str, str, str]
SIZED = f"{Path(__file__).with_name('sized.py')}:Sized"
_POOL = "import envpool; envpool.make_gymnasium('FetchPush-v4', num_envs=10).reset()"


def _row(interface: str, seconds: float, baseline: str, bare: float) -> Row:
    return interface, _duration(seconds), baseline, _duration(bare), f"{seconds / bare:.1f}"


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def _python(*arguments: object, repeats: int = 2) -> float:
    return min(timed(*arguments).seconds for _ in range(repeats))


def _command(*arguments: object, repeats: int = 2) -> float:
    return min(command(*arguments).seconds for _ in range(repeats))


def starting() -> Iterator[Row]:
    python, numpy = _python("-c", "", repeats=5), _python("-c", "import numpy", repeats=5)
    yield _row("`--help`", _command("--help", repeats=5), "starting Python", python)
    yield _row("`train --help`", _command("train", "--help"), "importing NumPy", numpy)
    yield _row("`list`", _command("list"), "importing NumPy", numpy)
    yield _row("`check FetchPush`", _command("check", "FetchPush"), "opening EnvPool", _python("-c", _POOL))
    gymnasium = _python("-c", "import gymnasium")
    yield _row("`check`, a user's file", _command("check", SIZED), "importing Gymnasium", gymnasium)
    for env, imports in (("FetchPush", _POOL), (SIZED, "import gymnasium")):
        bare, cache = _python("-c", f"import jax; jax.devices(); {imports}"), str(scratch())
        for state in ("cold", "warm"):
            one = f"{env!r}, out={str(scratch())!r}, overlap=False, on_progress=lambda *_: os._exit(0)"
            seconds = timed("-c", f"import os, goalward; goalward.train({one})", XDG_CACHE_HOME=cache).seconds
            name = f"`train` to the end of its first 124 updates: {env.rpartition(':')[2]}, {state}"
            yield _row(name, seconds, "opening JAX and the simulator", bare)


def updates() -> Iterator[Row]:
    sac = [{"agent": "sac", "gradient": gradient} for gradient in ("reparam", "score", "mvd")]
    cases: list[tuple[str, dict[str, Any]]] = [
        *(("FetchPush", given) for given in (*({"critic": c} for c in CRITICS), {"agent": "td3"}, *sac)),
        *(("FetchPush", {"batch_size": 4096, "critic": critic}) for critic in CRITICS),
        *((SIZED, {"env_kwargs": {"actions": 50}} | given) for given in sac),
    ]
    words = {"env_kwargs": "50 actions", "batch_size": "batch 4,096"}
    for env, given in cases:
        count = 2 if "batch_size" in given else 64
        parts, name = (
            Parts(env, updates=count, **given),
            ", ".join(words.get(k, f"`{given[k]}`") for k in given),
        )
        yield _row(
            f"An update: {name}", parts.learning() / count, "its arithmetic", parts.arithmetic() / count
        )


def cycles() -> Iterator[Row]:
    """The simulator is nearly free, so the compiled updates set the limit."""
    for sizes in ({}, {"observation": 1000}, {"actions": 50}, {"episode": 5}, {"episode": 5000}):
        ends: list[float] = []
        goalward.train(
            Sized,
            env_kwargs=sizes,
            steps=2500,
            eval_episodes=1,
            out=scratch(),
            on_progress=lambda *_, ends=ends: ends.append(time.perf_counter()),
        )
        name = ", ".join(f"{key} {size:,}" for key, size in sizes.items()) or "small"
        seconds, bare = float(np.median(np.diff(ends[2:]))), Parts(Sized, env_kwargs=sizes).learning()
        yield _row(f"A cycle on a user's environment: {name}", seconds, "its updates", bare)


def buffers() -> Iterator[Row]:
    """One cycle's real steps are stored over and over."""
    for rows, episode in ((10**4, 50), (10**7, 50), (10**6, 5)):
        parts = Parts(Sized, env_kwargs={"episode": episode}, steps=rows, buffer_steps=rows)
        run, store = goalward.Run(scratch()), parts.memory.store
        block = Steps(*(np.concatenate([column] * 40) for column in parts.block))
        checkpoints, saves = Checkpoints(run, parts.student, parts.memory), []
        for steps in range(0, rows, block.reward.size):  # as often as a default run saves
            store.add(block)
            saves.append(fastest(lambda c=checkpoints, s=steps: c.save(Progress(steps=s)), 1))
        size = f"{rows:,} steps in episodes of {episode}"
        drawn = store.random_positions(parts.settings.updates * parts.settings.batch_size, parts.memory.rng)
        gathering = fastest(lambda store=store, drawn=drawn: store.steps(drawn))
        yield _row(f"Drawing a cycle's batches: {size}", fastest(parts.memory.draw), "gathering", gathering)
        files = sorted(run.checkpoint_file.parent.iterdir())
        writing = fastest(lambda files=files: [_write(file.read_bytes()) for file in files[-2:]])
        yield _row(f"A checkpoint: {size}", float(np.median(saves[-5:])), "writing its files", writing)
        empty = Checkpoints(run, parts.student, Memory(parts.student, parts.memory.rng))
        reading = fastest(lambda files=files: [file.read_bytes() for file in files], 1)
        yield _row(f"Restoring it for `resume`: {size}", fastest(empty.restore, 1), "reading them", reading)


def _write(content: bytes) -> None:
    with (scratch() / "file").open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def trained() -> Iterator[Row]:
    run = train("FetchPush", steps=500, eval_episodes=1).run
    policy, load = run.policy, f"import goalward; goalward.load({str(run.path)!r})"
    yield _row(
        "`load`, in a new process", _python("-c", load), "importing NumPy", _python("-c", "import numpy")
    )
    for shape in ((), (10_000,)):
        entries = (*policy.layout.state, *policy.layout.achieved, *policy.layout.goal)
        observation = {entry.name: np.ones(shape + entry.shape) for entry in entries}
        pairs = [(np.ones((*shape, len(weight)), np.float32), weight) for weight, _ in policy.layers]
        seconds = fastest(lambda observation=observation: policy(observation), 100)
        bare = fastest(lambda pairs=pairs: [x @ weight for x, weight in pairs], 100)
        yield _row(f"`policy` on {np.prod(shape, dtype=int):,}", seconds, "its matrix products", bare)
    simulators, still = builtin_task("FetchPush").simulators(range(10)), np.zeros((10, 4))
    simulators.reset()
    episode, opening = fastest(lambda: [simulators.step(still) for _ in range(50)]) / 10, _python("-c", _POOL)
    for name, episodes in (("eval", 10), ("eval", 500), ("audit", 50)):
        seconds = _command(name, run.path, "--episodes", episodes, repeats=1)
        yield _row(f"`{name}`, {episodes:,} episodes", seconds, "EnvPool", opening + episodes * episode)
    yield _row(
        "`export`",
        _command("export", run.path, "--out", scratch() / "policy.onnx"),
        "importing ONNX",
        _python("-c", "import onnx"),
    )


def _made_up_runs(description: dict[str, Any]) -> Path:
    """A folder with each run of the sweep, and a made-up curve of 50 evaluations for it."""
    folder, rng, shares = scratch(), np.random.default_rng(0), np.arange(1, 51) / 50
    for entry in goalward.sweep(description, out=folder, dry_run=True).entries:
        entry.run.path.mkdir()
        write_settings(entry.run.config_file, entry.point.settings)
        curve = rng.binomial(100, 1 / (1 + np.exp(-10 * (shares - rng.uniform(0.2, 0.8))))) / 100
        rows = [
            {"steps": round(share * entry.point.settings.steps), "seconds": 300 * share + rng.random()}
            | {"episodes": 100, "success_rate": rate, "mean_return": 50 * (rate - 1)}
            for share, rate in zip(shares, curve, strict=True)
        ]
        write_csv(entry.run.metrics_file, rows)
    return folder


def many_runs() -> Iterator[Row]:
    numpy = _python("-c", "import numpy")
    libraries = _python("-c", "import matplotlib.figure, scipy.stats")
    for runs, grid in (
        ("1 run", {"env": "FetchPush", "grid": {"seed": [0]}}),
        ("1,000 runs", ten_tasks(rates=10, seeds=5)),
    ):
        seconds = _command("sweep", sweep_file(scratch(), grid), "--dry-run")
        yield _row(f"`sweep --dry-run`, {runs}", seconds, "importing NumPy", numpy)
        seconds = _command("report", _made_up_runs(grid), repeats=1)
        yield _row(f"`report`, {runs}", seconds, "importing SciPy and Matplotlib", libraries)


def studies() -> Iterator[Row]:
    libraries = _python("-c", "import jax, matplotlib.figure; jax.devices()")
    for study in STUDIES:
        seconds, gigabytes, _ = command("study", study, "--out", scratch())
        yield _row(
            f"`study {study}`, in {gigabytes:.1f} GB", seconds, "importing JAX and Matplotlib", libraries
        )


if __name__ == "__main__":
    sections = [starting, updates, cycles, buffers, trained, many_runs, studies]
    print_sections(sections, ("Interface", "Time", "Baseline", "Its time", "Ratio"))
