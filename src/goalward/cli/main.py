"""The `goalward` command. It imports only the subcommand that was asked for, so that help is instant."""

import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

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
        from goalward.machine import share_gpu

        share_gpu()
        module = importlib.import_module(f"goalward.cli.{name}")
        if name == "study":
            return module.run(arguments)
        from goalward.cli.parsing import call_with_flags

        status = call_with_flags(module.run, name, arguments)
        return status if isinstance(status, int) else 0
    except GoalwardError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _fail(message: str, status: int) -> int:
    print(f"goalward: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
