import dataclasses
from pathlib import Path

import goalward
from goalward.cli.flags import SettingFlags
from goalward.cli.output import print_table


def run(env: str, /, *, config: Path | None = None, settings: SettingFlags) -> None:
    """Run the checks that `train` runs first, and say what they found.

    Args:
        env: A task from `goalward list`, a Gymnasium id, or path/to/file.py:function.
        config: A TOML file of settings. Flags override it.
    """
    print_table(list(goalward.check(env, config=config, **dataclasses.asdict(settings)).items()))
    print(f"{env} can be trained on.")
