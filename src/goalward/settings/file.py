"""Settings as TOML."""

import dataclasses
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from goalward.errors import GoalwardError
from goalward.files import replace_file
from goalward.settings.resolve import read_values
from goalward.settings.schema import Settings


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GoalwardError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise GoalwardError(f"{path} is not valid TOML in UTF-8: {error}") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The checked values in a settings file, which may give any of them."""
    raw = read_toml(path)
    try:
        return read_values(raw)
    except GoalwardError as error:
        raise GoalwardError(f"{path}: {error}") from None


def write_settings(path: Path, settings: Settings) -> None:
    """TOML has no null, so a setting that is `None` is left out."""
    values = {name: value for name, value in dataclasses.asdict(settings).items() if value is not None}
    replace_file(path, tomli_w.dumps(values).encode())
