import dataclasses
import sys
from pathlib import Path

import goalward
from goalward.cli.output import print_table, reserve_stdout_for_json


def run(
    run: Path,
    /,
    *,
    episodes: int = 100,
    seed: int = 0,
    json: bool = False,
    video: Path | None = None,
    video_episodes: int = 4,
    env: str | None = None,
) -> None:
    """Score a run's best policy on fresh goals.

    Args:
        run: The run's folder.
        episodes: How many episodes to score.
        seed: Chooses the episodes.
        json: Print one JSON object, and nothing else.
        video: Also film episodes into this .mp4 or .gif.
        video_episodes: How many episodes to film, at most.
        env: The environment again, if opening it means running code.
    """
    print_json = reserve_stdout_for_json() if json else None
    if video is not None:
        goalward.record(run, video, episodes=min(episodes, video_episodes), seed=seed, env=env)
        print(f"Wrote {video}", file=sys.stderr)
    score = goalward.evaluate(run, episodes=episodes, seed=seed, env=env)
    if print_json:
        print_json(dataclasses.asdict(score))
        return
    rows = [
        ("episodes", score.episodes, "d"),
        ("mean return", score.mean_return, ".2f"),
        ("success at the last step", score.success_rate, ".1%"),
        ("success at any step", score.success_any_step, ".1%"),
        ("steps to the first success", score.steps_to_success, ".1f"),
    ]
    print_table([(name, format(value, spec)) for name, value, spec in rows if value is not None])
