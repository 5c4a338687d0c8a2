"""Which of a grid's runs a folder already holds, and how far each has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from goalward.errors import GoalwardError
from goalward.experiments.grid import Point
from goalward.experiments.naming import identity, spelled, with_checksum
from goalward.experiments.results import Result, read_result, runs_under
from goalward.runs.folder import Run
from goalward.settings.schema import FIELDS

State = Literal["new", "partial", "finished", "conflict", "failed"]


@dataclass
class Entry:
    """One run of a sweep."""

    point: Point
    run: Run
    state: State = "new"
    steps: int = 0
    problem: str | None = None
    """Why it failed, or what the folder of its name holds instead."""

    @property
    def name(self) -> str:
        return self.run.path.name

    @property
    def due(self) -> bool:
        return self.state in ("new", "partial")


def survey(out: Path, points: Sequence[Point]) -> list[Entry]:
    """A run is known by its settings, not its name, so a new axis does not repeat what is already there."""
    if out.exists() and not out.is_dir():
        raise GoalwardError(f"{out} is a file; out must name a folder")
    present = {run.path: _read(run) for run in runs_under(out)}
    results = {path: result for path, result in present.items() if isinstance(result, Result)}
    shortest_first = sorted(results, key=lambda path: len(results[path].rows))
    by_settings = {identity(results[path].settings): path for path in shortest_first}
    identities = [identity(vars(point.settings)) for point in points]
    # Some file systems ignore case.
    taken = {by_settings[key].name.casefold() for key in identities if key in by_settings}
    entries = []
    for point, key in zip(points, identities, strict=True):
        if path := by_settings.get(key):
            found = results[path]
            entries.append(Entry(point, Run(path), "finished" if found.finished else "partial", found.steps))
            continue
        name = with_checksum(point.name, key) if point.name.casefold() in taken else point.name
        taken.add(name.casefold())
        entries.append(entry := Entry(point, Run(out / name)))
        if other := present.get(entry.run.path):
            entry.state, entry.problem = "conflict", _differences(other, point)
    return entries


def _read(run: Run) -> Result | GoalwardError:
    try:
        return read_result(run, run.path.name)
    except GoalwardError as error:
        return error


def _differences(other: Result | GoalwardError, point: Point) -> str:
    if isinstance(other, GoalwardError):
        return str(other)
    theirs, ours = other.settings, vars(point.settings)
    changes = [
        f"{name} is {spelled(theirs[name])} there and {spelled(ours[name])} in the sweep"
        for name in FIELDS
        if theirs[name] != ours[name]
    ]
    more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
    return f"its folder holds a run whose settings differ: {'; '.join(changes[:3])}{more}"
