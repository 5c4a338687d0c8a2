"""The kinds of value that a setting takes. Each reads a flag's text, a TOML value or a Python one."""

import contextlib
import json
import math
import numbers
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import tomli_w

from goalward.errors import GoalwardError, unknown_name


class Kind(Protocol):
    @property
    def metavar(self) -> str | None: ...

    def read(self, name: str, value: Any) -> Any:
        """The value in its canonical type, or an error that names the setting and what it takes."""


def _refusal(name: str, wanted: str, value: object) -> GoalwardError:
    return GoalwardError(f"{name} must be {wanted}, not {value!r}")


def _number(value: object) -> float | None:
    """A finite number or its spelling, such as 1e5 or 100_000. Integers stay exact."""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        return None
    if isinstance(value, str | numbers.Integral):
        with contextlib.suppress(ValueError):
            return int(value)
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(value)):
            return number
    return None


@dataclass(frozen=True)
class Integer:
    low: int
    high: int
    metavar = "N"

    def read(self, name: str, value: object) -> int:
        number = _number(value)
        if number is None or number != int(number) or not self.low <= number <= self.high:
            raise _refusal(name, f"a whole number from {self.low} to {self.high:,}", value)
        return int(number)


@dataclass(frozen=True)
class Number:
    low: float = -math.inf
    high: float = math.inf
    open_below: bool = False
    open_above: bool = False
    metavar = "X"

    def read(self, name: str, value: object) -> float:
        number = _number(value)
        excluded = [self.low] * self.open_below + [self.high] * self.open_above
        if number is None or not self.low <= number <= self.high or number in excluded:
            limits = [
                f"{words} {bound:g}"
                for words, bound in (
                    ("above" if self.open_below else "at least", self.low),
                    ("below" if self.open_above else "at most", self.high),
                )
                if math.isfinite(bound)
            ]
            raise _refusal(name, f"a number {' and '.join(limits)}".strip(), value)
        return float(number)


@dataclass(frozen=True)
class Choice:
    names: Collection[str]

    @property
    def metavar(self) -> str:
        return f"{{{','.join(self.names)}}}"

    def read(self, name: str, value: object) -> str:
        if not isinstance(value, str) or value not in self.names:
            raise unknown_name(name, value, self.names)
        return value


class Flag:
    metavar = None

    def read(self, name: str, value: object) -> bool:
        if (spelling := str(value).lower()) not in ("true", "false"):
            raise _refusal(name, "true or false", value)
        return spelling == "true"


class Text:
    metavar = "TEXT"

    def read(self, name: str, value: object) -> str:
        if not isinstance(value, str) or not value:
            raise _refusal(name, "text", value)
        return value


class Names:
    metavar = "NAME,..."

    def read(self, name: str, value: object) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise _refusal(name, "a list of names", value)
        return tuple(Text().read(name, item) for item in value)


class Widths:
    metavar = "N,N,..."

    def read(self, name: str, value: object) -> tuple[int, ...]:
        widths = value.split(",") if isinstance(value, str) else value
        if not isinstance(widths, list | tuple) or not 1 <= len(widths) <= 16:
            raise _refusal(name, "a list of 1 to 16 widths, such as 256,256", value)
        return tuple(Integer(1, 8192).read(f"each of {name}", width) for width in widths)


class Indices:
    metavar = "I,I,..."

    def read(self, name: str, value: object) -> tuple[int, ...]:
        indices = ([] if value == "none" else value.split(",")) if isinstance(value, str) else value
        if not isinstance(indices, list | tuple):
            raise _refusal(name, "a list of indices, such as 6,7,8, or none", value)
        return tuple(Integer(0, 10**6).read(f"each of {name}", index) for index in indices)


class Keywords:
    metavar = "'KEY=VALUE,...'"

    def read(self, name: str, value: object) -> dict[str, object]:
        wanted = """keywords, such as 'size=5, reward_type="dense"', or a JSON object"""
        try:
            if isinstance(value, str):
                value = json.loads(value) if value.startswith("{") else tomllib.loads(f"_={{{value}}}")["_"]
            if not isinstance(value, Mapping):
                raise _refusal(name, wanted, value)
            tomli_w.dumps(value)
        except (json.JSONDecodeError, tomllib.TOMLDecodeError):
            raise _refusal(name, wanted, value) from None
        except TypeError as error:
            raise GoalwardError(f"{name} must fit in config.toml ({error}); pass a function as env") from None
        return dict(value)
