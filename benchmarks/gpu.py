"""A `paper` run and a five-seed sweep, with the learner on the GPU and then on the same machine's cores.

python benchmarks/gpu.py [paper] [sweep]   # about 4 minutes on 16 cores; needs the `cuda` extra
"""

from collections.abc import Iterator, Sequence

from measuring import command, flags, print_sections, scratch, spread, sweep_file

import goalward

PLATFORMS = ("cuda", "cpu")


def cold_command(platform: str, *arguments: object) -> float:
    return command(*arguments, JAX_PLATFORMS=platform, XDG_CACHE_HOME=str(scratch())).seconds


def paper() -> Iterator[Sequence[str]]:
    whole, second = [], []
    for platform in PLATFORMS:
        settings = flags(preset="paper", steps=100_000, out=(out := scratch()))
        whole.append(f"{cold_command(platform, 'train', 'FetchPush', *settings):.1f}")
        before, after = goalward.Run(out).metrics
        second.append(f"{after['seconds'] - before['seconds']:.1f}")
    yield "Two `paper` epochs on FetchPush, seconds", *whole
    yield "The second alone", *second


def sweep() -> Iterator[Sequence[str]]:
    whole, steps = [], []
    for platform in PLATFORMS:
        folder, grid = scratch(), {"env": "FetchPush", "stop_at": 0.9, "grid": {"seed": list(range(5))}}
        whole.append(f"{cold_command(platform, 'sweep', sweep_file(folder, grid)):.1f}")
        runs = [goalward.Run(file.parent) for file in sorted(folder.glob("runs/*/config.toml"))]
        steps.append(spread((run.metrics[-1]["steps"] for run in runs), ",.0f"))
    yield "A sweep of five seeds of FetchPush to 90%, seconds", *whole
    yield "Its runs' steps", *steps


if __name__ == "__main__":
    print_sections([paper, sweep], header=("Measure", "GPU", "CPU"))
