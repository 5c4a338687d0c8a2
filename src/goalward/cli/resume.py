import functools
from pathlib import Path

import goalward
from goalward.cli.train import shown


def run(run: Path, /, *, steps: int | None = None, env: str | None = None) -> int:
    """Continue a stopped run from its last checkpoint.

    Args:
        run: The run's folder.
        steps: A new total of environment steps.
        env: The environment again, if opening it means running code.
    """
    from goalward.runs.folder import existing_run
    from goalward.runs.progress import finished, saved_progress

    stored = existing_run(run)
    if steps is None and finished(stored.settings, progress := saved_progress(stored)):
        print(f"This run finished at {progress.steps:,} steps; to train on, give a larger --steps.")
    return shown(functools.partial(goalward.resume, stored, env=env, steps=steps))
