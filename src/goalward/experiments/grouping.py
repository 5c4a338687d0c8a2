"""Sorting runs into groups, each named by the fewest settings that tell it apart.

Runs are split by one setting at a time, in the schema's order, and only by a setting that still differs
*within* a task. The preset, the agent and the critic come first there, so whatever follows from them has
stopped differing by the time its turn comes; and whatever follows from the task never differed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from goalward.errors import GoalwardError, unknown_name
from goalward.experiments.naming import TASK_SETTINGS, identity, spelled
from goalward.experiments.results import Result
from goalward.settings.schema import FIELDS

METHOD_SETTINGS = tuple(name for name in FIELDS if name not in (*TASK_SETTINGS, "seed", "tensorboard"))
# No task decides these, so they split runs even where each task has only one value.
_NEVER_THE_TASKS = ("preset", "gradient", "custom")
# These are chosen in proportion to a task's number of actions, as in the MVD paper's 4A samples.
_BY_ACTIONS = ("gradient_samples", "mvd_coordinates")

K = TypeVar("K")


@dataclass(frozen=True, eq=False)
class Group:
    terms: tuple[str, ...]
    """Each is `setting=value`."""
    results: Sequence[Result]

    @property
    def label(self) -> str:
        return " ".join(self.terms) or "default"


def gathered(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    by_key = defaultdict(list)
    for result in results:
        by_key[key(result)].append(result)
    return dict(by_key)


def without_repeats(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """The same settings and seed give the same run, so a second is no new evidence. The longest is kept."""
    kept, left_out = [], []
    for same in gathered(results, lambda result: identity(result.settings)).values():
        longest, *others = sorted(same, key=lambda result: -len(result.rows))
        kept.append(longest)
        left_out += [f"{other.name} has the settings and the seed of {longest.name}" for other in others]
    return kept, left_out


def grouped(results: Sequence[Result]) -> list[Group]:
    return list(_split(results, (), METHOD_SETTINGS))


def _split(results: Sequence[Result], terms: tuple[str, ...], names: Sequence[str]) -> Iterator[Group]:
    for position, name in enumerate(names):
        if spellings := _telling_values(results, name):
            branches = defaultdict(list)
            for result in results:
                branches[spellings.get(result.settings[name])].append(result)
            for text in dict.fromkeys([None, *spellings.values()]):
                if text in branches:
                    longer = (*terms, f"{name}={text}") if text else terms
                    yield from _split(branches[text], longer, names[position + 1 :])
            return
    yield Group(terms, results)


def _telling_values(results: Sequence[Result], name: str) -> dict[Any, str]:
    """The values of a setting that belong in a label, in order, each with its spelling."""
    values = {result.settings[name] for result in results}
    if len(values) == 1:
        return {}
    by_task = [{r.settings[name] for r in runs} for runs in gathered(results, lambda r: r.task).values()]
    varying = [each for each in by_task if len(each) > 1]
    if name not in _NEVER_THE_TASKS and not (varying and all(isinstance(value, str) for value in values)):
        values = set().union(*varying)
    plain = ("none", FIELDS[name].default)  # the likely baseline comes first
    spellings = {v: spelled(v) for v in sorted(values - {None}, key=lambda v: (v not in plain, v))}
    if name in _BY_ACTIONS and varying:
        shared = set.intersection(*varying) | {None}
        if all(len(each - shared) == 1 for each in varying):
            own = sorted(values - shared)
            spellings |= dict.fromkeys(own, "|".join(map(spelled, own)))
    return {value: text for value, text in spellings.items() if text}


def named_group(groups: Sequence[Group], name: str) -> Group:
    """The group with this label, or the only one whose label has these settings or values."""
    words = set(name.split())
    matches = [group for group in groups if words == set(group.label.split())] or [
        group for group in groups if words <= {*group.terms, *(t.partition("=")[2] for t in group.terms)}
    ]
    if not matches:
        raise unknown_name("baseline", name, [group.label for group in groups])
    if len(matches) > 1:
        raise GoalwardError(
            f"the baseline {name!r} fits {len(matches)} groups, such as {matches[0].label!r} and "
            f"{matches[1].label!r}; name one in full"
        )
    return matches[0]
