"""The `goalward` command. It imports only the subcommand that was asked for, so that help is instant."""

import atexit
import gc
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence

from goalward.errors import GoalwardError, unknown_name

# The module of each command is its name; that module's `run` takes the flags.
COMMANDS = {
    "train": "train a policy on a task or your own environment",
    "resume": "continue a stopped run",
    "eval": "score a run's best policy, or film it",
    "export": "write a run's policy as ONNX",
    "check": "say whether an environment can be trained on",
    "audit": "check the theory's conditions on a trained run",
    "study": "run one of the papers' analyses",
    "sweep": "train a grid of runs",
    "report": "compare the runs under a folder",
    "list": "show the tasks, presets, critics and studies",
}
_HELP = """\
usage: goalward COMMAND ...

Train goal-reaching robot policies in minutes on a laptop.

{commands}

Try `goalward train FetchPush --stop-at 0.9`, or `goalward COMMAND --help`."""


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    # Or Python would search JAX's objects for garbage over and over as they load, and again as it leaves.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        if name in ("-h", "--help"):
            print(_HELP.format(commands="\n".join(f"  {name:8}{text}" for name, text in COMMANDS.items())))
            return 0
        if name == "--version":
            print(importlib.import_module("importlib.metadata").version("goalward"))
            return 0
        if name not in COMMANDS:
            raise unknown_name("command", name, COMMANDS)
        module = importlib.import_module(f"goalward.cli.{name}")
        if name == "study":
            return module.run(arguments)
        status = call_with_flags(module.run, name, arguments)
        return status if isinstance(status, int) else 0
    except GoalwardError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def call_with_flags(function: Callable[..., object], command: str, arguments: Sequence[str]) -> object:
    """Parse a function's parameters as flags, with its docstring as their help, and call it."""
    import tyro

    _require_known_flags(function, arguments)
    return tyro.cli(function, prog=f"goalward {command}", args=arguments, config=(tyro.conf.DisallowNone,))


def _require_known_flags(function: Callable[..., object], arguments: Sequence[str]) -> None:
    """One line that names the nearest flag, where tyro would draw a box."""
    from goalward.settings.schema import FIELDS

    names = ["help", *inspect.signature(function).parameters]
    flags = [f"--{name}".replace("_", "-") for name in (*names, *(FIELDS if "settings" in names else ()))]
    for argument in arguments:
        flag = argument.partition("=")[0].replace("_", "-")
        if flag.startswith("--") and flag != "--" and flag.replace("--no-", "--") not in flags:
            raise unknown_name("flag", flag, flags)


def _fail(message: str, status: int) -> int:
    print(f"goalward: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
