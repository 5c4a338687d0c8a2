"""From a sweep file to the checked settings of each of its runs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from goalward.envs.interface import Task
from goalward.envs.opening import open_task
from goalward.envs.sources import EnvSource, env_name
from goalward.errors import GoalwardError, import_extra, unknown_name
from goalward.experiments.naming import identity, run_name, task_name
from goalward.settings.resolve import read_values, resolve
from goalward.settings.schema import FIELDS, Settings
from goalward.settings.values import Indices, Names, Widths

MOST_POINTS = 100_000
_SINGLE_VALUED = {
    name for name, f in FIELDS.items() if not isinstance(f.metadata["kind"], Widths | Indices | Names)
}
Values = dict[str, Any]


@dataclass(frozen=True)
class Point:
    name: str
    settings: Settings
    env: EnvSource
    task: Task


def read_grid(description: Mapping[str, Any]) -> list[Point]:
    """Every distinct run, all of one seed before the next, so that a sweep cut short is still balanced."""
    reader = _Reader()
    common = reader.values(
        {name: value for name, value in description.items() if name not in ("grid", "out")}
    )
    grids = [reader.axes(table) for table in _tables(description.get("grid"))]
    if (size := sum(math.prod(map(len, axes)) for axes in grids)) > MOST_POINTS:
        raise GoalwardError(f"the grid has {size:,} runs, and a sweep takes at most {MOST_POINTS:,}")
    points: dict[object, Point] = {}
    for axes in grids:
        for own in _crossed(axes):
            point = reader.point(common, own)
            points.setdefault(identity(vars(point.settings)), point)
    if any(point.settings.tensorboard for point in points.values()):
        import_extra("tensorboardX", "tensorboard")
    return sorted(points.values(), key=lambda point: point.settings.seed)


def _tables(grid: Any) -> list[Mapping[str, Any]]:
    tables = grid if isinstance(grid, list | tuple) else [grid]
    if not tables or not all(isinstance(table, Mapping) and table for table in tables):
        raise GoalwardError("a sweep needs a [grid] table of lists to cross, such as seed = [0, 1, 2]")
    return list(tables)


def _crossed(axes: list[list[Values]]) -> Iterator[Values]:
    for items in itertools.product(*axes):
        yield {name: value for item in items for name, value in item.items()}


class _Reader:
    """Checks each value once, and opens each task once, however many runs share them."""

    def __init__(self) -> None:
        self._sources: dict[str, EnvSource] = {}
        self._tasks: dict[str, Task] = {}

    def values(self, raw: Mapping[str, Any]) -> Values:
        raw = dict(raw)
        if callable(source := raw.get("env")):
            raw["env"] = env_name(source)
            if self._sources.setdefault(raw["env"], source) is not source:
                raise GoalwardError(f"two environments are both called {raw['env']}; give each its own name")
        for name, value in raw.items():
            if callable(value) or (name == "custom" and value):
                raise GoalwardError(
                    f"a sweep takes settings, not code for {name}; use goalward.train for that"
                )
            if isinstance(value, list) and name in _SINGLE_VALUED:
                raise GoalwardError(
                    f"{name} takes one value here; a list to cross goes directly under [grid]"
                )
        return read_values(raw)

    def axes(self, table: Mapping[str, Any]) -> list[list[Values]]:
        axes = {name: self._axis(name, items) for name, items in table.items()}
        owners: dict[str, str] = {}
        for name, items in axes.items():
            for setting in itertools.chain.from_iterable(items):
                if owners.setdefault(setting, name) != name:
                    raise GoalwardError(f"the axes {owners[setting]!r} and {name!r} both set {setting}")
        return list(axes.values())

    def _axis(self, name: str, items: Any) -> list[Values]:
        """An axis lists one setting's values or, under any other name, tables of several settings."""
        if isinstance(items, Mapping):  # lists inside it would look crossed, and not be
            raise GoalwardError(
                f"the axis {name!r} must be a list of tables, as in {name} = [{{...}}, {{...}}]"
            )
        items = items if isinstance(items, list | tuple | range) else [items]
        if not 0 < len(items) <= MOST_POINTS:
            raise GoalwardError(
                f"the axis {name!r} must list 1 to {MOST_POINTS:,} values, not {len(items):,}"
            )
        if name == "out":
            raise GoalwardError("out belongs at the top of the file, above [grid]")
        if name.replace("-", "_") in FIELDS:
            return [self.values({name: item}) for item in items]
        if not all(isinstance(item, Mapping) for item in items):
            raise unknown_name("setting", name, FIELDS)
        return [self.values(item) for item in items]

    def point(self, common: Values, own: Values) -> Point:
        given = common | own
        if "env" not in given:
            raise GoalwardError(
                "a run has no env; name one at the top of the file, or list some under [grid]"
            )
        name = run_name({"env": given["env"], "seed": given.get("seed", 0)} | own)
        source: EnvSource = self._sources.get(given["env"]) or given["env"]
        key = task_name(given)
        try:
            if key not in self._tasks:
                self._tasks[key] = open_task(source, given)
            return Point(name, resolve(given, self._tasks[key].traits), source, self._tasks[key])
        except GoalwardError as error:
            raise GoalwardError(f"the run {name}: {error}") from None
