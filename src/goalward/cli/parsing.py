"""From a command's arguments to a call of its function."""

import inspect
from collections.abc import Callable, Sequence

import tyro

from goalward.errors import unknown_name
from goalward.settings.schema import FIELDS


def call_with_flags(function: Callable[..., object], command: str, arguments: Sequence[str]) -> object:
    """Parse a function's parameters as flags, with its docstring as their help, and call it."""
    _require_known_flags(function, arguments)
    return tyro.cli(function, prog=f"goalward {command}", args=arguments, config=(tyro.conf.DisallowNone,))


def _require_known_flags(function: Callable[..., object], arguments: Sequence[str]) -> None:
    """One line that names the nearest flag, where tyro would draw a box."""
    names = ["help", *inspect.signature(function).parameters]
    flags = [f"--{name}".replace("_", "-") for name in (*names, *(FIELDS if "settings" in names else ()))]
    for argument in arguments:
        flag = argument.partition("=")[0].replace("_", "-")
        if flag.startswith("--") and flag != "--" and flag.replace("--no-", "--") not in flags:
            raise unknown_name("flag", flag, flags)
