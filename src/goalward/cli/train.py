import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import goalward
from goalward.cli.flags import SettingFlags
from goalward.cli.output import command_line, print_table, score_text, training_display
from goalward.settings.resolve import read_values


def run(
    env: str | None = None,
    /,
    *,
    out: Path | None = None,
    config: Path | None = None,
    start_from: Path | None = None,
    settings: SettingFlags,
) -> int:
    """Train a policy, and leave a run folder.

    Args:
        env: A task from `goalward list`, a Gymnasium id, or path/to/file.py:function.
        out: The run's folder. Unset: a fresh one under runs/.
        config: A TOML file of settings, such as another run's config.toml. Flags override it.
        start_from: A run whose networks this one starts with.
    """
    given = read_values(dataclasses.asdict(settings))  # before the seconds that importing JAX takes
    return shown(
        lambda **hooks: goalward.train(env, out=out, config=config, start_from=start_from, **hooks, **given)
    )


def shown(training: Callable[..., "goalward.Run"]) -> int:
    """Show a run's progress, and then where its results are and what to type next."""
    from goalward.runs.policy_file import read_policy
    from goalward.training.process import Interrupted

    hooks: dict[str, Any]
    try:
        with training_display() as hooks:
            run = training(**hooks)
    except Interrupted as stop:
        run = goalward.Run(stop.path)
        print(
            f"Stopped and saved. Continue with: {command_line('resume', run, run.settings.env)}",
            file=sys.stderr,
        )
        return 128 + stop.signal_number
    best = read_policy(run.policy_file).metrics
    print_table(
        [
            ("Best:", f"{score_text(best)}, at {best['steps']:,} steps"),
            ("Policy:", str(run.policy_file)),
            ("Curve:", str(run.curve_file)),
            ("Next:", command_line("eval", run, run.settings.env)),
        ]
    )
    return 0
