"""Time and samples to a good policy on Fetch, and memory on Hand. All sections take about 15 minutes.

python benchmarks/goal_tasks.py [push] [pick_and_place] [critics] [paper] [against_sbx] [full_buffer]
"""

from collections.abc import Iterator

from measuring import Row, Trained, peer, print_sections, scratch, spread, timed, train, yardstick

import goalward
from goalward.settings.schema import CRITICS

SEEDS = range(5)  # tuning used 100 and up
AUTHORS_EPOCH, AUTHORS_TO_90 = 16, 96  # yardsticks: the MRN authors' code, one seed on two Zen 5 cores


def _to_90(task: str, runs: list[Trained], yardsticks: float, steps: int) -> Iterator[Row]:
    yield f"{task} to 90%, seconds", "", spread((each.seconds for each in runs), ".1f")
    yield "The same in yardsticks", f"≤ {yardsticks}", spread((r.seconds / yardstick() for r in runs), ".1f")
    yield (
        "The same in steps",
        f"≤ {steps:,}",
        spread((r.first("steps", "success_rate", 0.9) for r in runs), ","),
    )


def push() -> Iterator[Row]:
    yield "Yardstick, seconds", "", f"{yardstick():.2f}"
    runs = [train("FetchPush", stop_at=0.9, seed=seed, cold=True) for seed in SEEDS]
    yield from _to_90("FetchPush", runs, 3.2, 25_000)
    faster = (AUTHORS_TO_90 * yardstick() / each.seconds for each in runs)
    yield "Times as fast as the authors' code", "≥ 30", spread(faster, ".0f")
    yield "FetchPush, peak GB", "≤ 1.5", spread((each.gigabytes for each in runs), ".2f")
    upstream = (upstream_success(each.run) for each in runs)
    yield "Those policies in Gymnasium-Robotics", "≥ 80%", spread(upstream, ".0%")


def upstream_success(run: goalward.Run) -> float:
    import gymnasium as gym

    env, policy, successes = gym.make("gymnasium_robotics:FetchPush-v4"), goalward.load(run), 0
    for seed in range(100):
        observation, _ = env.reset(seed=seed)
        for _ in range(50):
            observation, *_, info = env.step(policy(observation))
        successes += info["is_success"]
    return successes / 100


def pick_and_place() -> Iterator[Row]:
    runs = [train("FetchPickAndPlace", stop_at=0.9, seed=seed, cold=True) for seed in SEEDS]
    yield from _to_90("FetchPickAndPlace", runs, 8, 56_000)


def critics() -> Iterator[Row]:
    for critic in CRITICS:
        trained = train("FetchReach", critic=critic, steps=30_000, stop_at=0.95, eval_every=2500)
        steps = trained.first("steps", "success_rate", 0.95)
        yield f"`{critic}` on FetchReach to 95%, steps", "≤ 30,000", f"{steps:,}"


def paper() -> Iterator[Row]:
    trained = train("FetchPush", preset="paper", steps=8 * 50_000, stop_at=0.9, seed=0)
    epoch = trained.seconds / len(trained.run.metrics) / yardstick()
    yield "A `paper` epoch on FetchPush, yardsticks", f"≤ {AUTHORS_EPOCH / 3:.1f}", f"{epoch:.1f}"
    yield (
        "`paper` to 90%, epochs",
        "≤ 8",
        spread([trained.first("steps", "success_rate", 0.9) / 50_000], ".0f"),
    )


def against_sbx() -> Iterator[Row]:
    ours = train("FetchPush", steps=20_000, eval_every=5000, eval_episodes=1).steps_a_second
    theirs = peer("sbx", "gymnasium_robotics:FetchPush-v4", steps=3000)["steps_a_second"]
    yield (
        "FetchPush steps a second, against SBX's SAC+HER",
        "",
        f"{ours:,.0f} and {theirs:,.0f}: {ours / theirs:.1f}×",
    )


def full_buffer() -> Iterator[Row]:
    """Each cycle's real steps are stored 80 times over, so that 15,000 steps fill and wrap the buffer."""
    out = str(scratch())
    fill = f"""
import goalward
from goalward.training.memory import Memory
add = Memory.add
Memory.add = lambda memory, block: [add(memory, block) for _ in range(80)]
goalward.train("HandManipulateEggFull", out={out!r}, eval_every=1500, eval_episodes=10,
               callback=lambda row: row["steps"] >= 15_000)
"""
    resume = f"import goalward; goalward.resume({out!r}, callback=lambda row: True)"
    for what, script in (("A Hand task with a full buffer", fill), ("The same, resumed", resume)):
        yield f"{what}, peak GB", "≤ 2.5", f"{timed('-c', script).gigabytes:.2f}"


if __name__ == "__main__":
    print_sections([push, pick_and_place, critics, paper, against_sbx, full_buffer])
