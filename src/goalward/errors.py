"""The error that users are meant to read, and the wording shared by its messages."""

import contextlib
import difflib
import importlib
from collections.abc import Iterable, Iterator
from types import ModuleType


class GoalwardError(ValueError):
    """Bad input. The message names the cause; the command prints it alone and exits with status 2."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> GoalwardError:
    """The error for a mistyped name, with the nearest valid one, or all of them if none is near."""
    by_lowercase = {candidate.lower(): candidate for candidate in valid}
    nearest = difflib.get_close_matches(str(name).lower(), by_lowercase, n=1, cutoff=0.5)
    if nearest:
        return GoalwardError(f"unknown {kind} {name!r}; did you mean {by_lowercase[nearest[0]]!r}?")
    return GoalwardError(f"unknown {kind} {name!r}; choose from {', '.join(by_lowercase.values())}")


@contextlib.contextmanager
def blamed_on(what: str) -> Iterator[None]:
    """Turn an exception in a user's code or file into one line that says what was being done."""
    try:
        yield
    except GoalwardError:
        raise
    except Exception as error:
        raise GoalwardError(f"{what} failed with {type(error).__name__}: {error}") from error


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of goalward's extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GoalwardError(
            f"this needs the {extra!r} extra ({error}); in goalward's folder, run: pip install '.[{extra}]'"
        ) from error
