"""SAC and its gradient estimators against SBX and Stable-Baselines3. All sections take about 15 minutes.

python benchmarks/agents.py [throughput] [mvd_cost] [to_a_return] [both_papers]
"""

import statistics
from collections.abc import Iterator

from measuring import Row, peer, print_sections, spread, train

HOPPER, ANT = "HopperBulletEnv-v0", "AntBulletEnv-v0"
SEEDS = range(3)  # tuning used 100 and up


def _rate(env: str, steps: int, **settings: object) -> float:
    """Steps a second once learning is under way, with next to no evaluation."""
    brief = {"warmup_steps": 200, "actor_warmup_steps": 0, "eval_episodes": 1, "eval_every": steps // 2}
    return train(env, steps=steps, **brief, **settings).steps_a_second


def throughput() -> Iterator[Row]:
    ours = _rate(HOPPER, 4000, preset="paper")
    yield "`paper` SAC on Hopper, steps a second", "", f"{ours:.0f}"
    for library, name, target in (
        ("sbx", "SBX", "≥ 2×"),
        ("stable_baselines3", "Stable-Baselines3", "≥ 3.5×"),
    ):
        theirs = peer(library, f"pybullet_envs_gymnasium:{HOPPER}", steps=2000)["steps_a_second"]
        yield f"against {name}'s {theirs:.0f}", target, f"{ours / theirs:.2f}×"


def mvd_cost() -> Iterator[Row]:
    for preset, steps, target in (("fast", 8000, "≤ 1.3×"), ("paper", 1000, "")):
        for env in (HOPPER, ANT):
            plain, mvd = (_rate(env, steps, preset=preset, gradient=each) for each in ("reparam", "mvd"))
            yield f"SAC-MVD's time a step over SAC's, `{preset}`, {env}", target, f"{plain / mvd:.2f}×"


def to_a_return() -> Iterator[Row]:
    # The peer's learning rates are those of the RL Baselines3 Zoo.
    for env, level, every, rate in (("Pendulum-v1", -200, 1000, 1e-3), (HOPPER, 1000, 2000, 7.3e-4)):
        ours = [train(env, stop_at_return=level, eval_every=every, seed=seed) for seed in SEEDS]
        assert all(each.run.metrics[-1]["mean_return"] >= level for each in ours)
        limit = 3 * statistics.median(each.seconds for each in ours)
        options = {"stop_at": level, "eval_every": every, "learning_rate": rate, "seconds": limit}
        name = f"pybullet_envs_gymnasium:{env}" if env == HOPPER else env
        theirs = [peer("sbx", name, seed=seed, **options) for seed in SEEDS]
        seconds = (each["seconds"] if each["best"] >= level else float("inf") for each in theirs)
        yield f"{env} to {level}, seconds", "≤ half of SBX's", spread((each.seconds for each in ours), ".1f")
        yield f"SBX, given {limit:.0f} s", "", spread(seconds, ".1f")


def both_papers() -> Iterator[Row]:
    runs = [
        train("FetchPush", agent="sac", gradient="mvd", steps=120_000, stop_at=0.9, seed=s) for s in SEEDS[:2]
    ]
    steps = (each.first("steps", "success_rate", 0.9) for each in runs)
    yield "SAC-MVD with MRN and shaping, FetchPush to 90%, steps", "≤ 120,000", spread(steps, ",.0f")


if __name__ == "__main__":
    print_sections([throughput, mvd_cost, to_a_return, both_papers])
