"""Which steps teach the most, and are therefore replayed more often than the rest."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goalward.envs.interface import Geometry
from goalward.settings.schema import Settings

_MOVED, _FASTER = 0.4, 0.04  # of the tolerance; the second is for a step
_LEAD = 3  # steps


class Episodes(NamedTuple):
    """Finished episodes, one after another, with a row for each step."""

    achieved: np.ndarray
    next_achieved: np.ndarray
    first: np.ndarray
    """The row at which the step's episode begins."""
    last: np.ndarray


Mark = Callable[[Episodes], np.ndarray]
"""Episodes ↦ whether each step is preferred."""


def in_moved_episode(geometry: Geometry, episodes: Episodes) -> np.ndarray:
    moved = geometry.distance(episodes.next_achieved, episodes.achieved[episodes.first])
    return np.isin(episodes.first, episodes.first[moved > _MOVED * geometry.tolerance])


def before_impact(geometry: Geometry, episodes: Episodes) -> np.ndarray:
    """Whether the achieved goal moves faster a few steps later, as when an object is about to be struck."""
    speed = geometry.distance(episodes.next_achieved, episodes.achieved)
    later = np.minimum(np.arange(len(speed)) + _LEAD, episodes.last)
    return speed[later] > speed + _FASTER * geometry.tolerance


def preferences(settings: Settings, geometry: Geometry | None) -> dict[Mark, float]:
    """The marks in use, and the share of a batch that each supplies. A later one overrides an earlier."""
    if geometry is None:
        return {}
    shares = {in_moved_episode: settings.moved_share, before_impact: settings.impact_share}
    return {functools.partial(mark, geometry): share for mark, share in shares.items() if share}
