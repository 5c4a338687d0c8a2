"""A ring of past steps, time × copies, that knows where each episode ends."""

from collections.abc import Callable

import numpy as np

from goalward.envs.interface import Steps
from goalward.envs.layout import Layout

Moved = Callable[[np.ndarray, np.ndarray], bool]
"""(an episode's first achieved goal, its later ones) ↦ whether it moved."""

_UNDER_WAY = np.iinfo(np.int64).max


def _columns(layout: Layout) -> Steps:
    """The type of one step of each column. Goals stay in float64, as rewards turn on their last digits."""
    state, goal = np.dtype((np.float32, (layout.state_size,))), np.dtype((np.float64, (layout.goal_size,)))
    action, number, flag = np.dtype((np.float32, (layout.action_size,))), np.dtype(np.float64), np.dtype(bool)
    kinds = (
        state,
        goal,
        goal,
        action,
        state,
        goal,
        goal,
        number,
        flag,
        flag,
        number,
        number,
        np.dtype(object),
    )
    return Steps._make(kinds)


def bytes_a_step(layout: Layout) -> int:
    return sum(kind.itemsize for kind in _columns(layout)) + 9


class Store:
    """A step's *position* is its time × copies + its copy. Times count up for ever; the ring wraps."""

    def __init__(self, layout: Layout, copies: int, capacity: int, moved: Moved | None = None) -> None:
        self.copies = copies
        self.length = max(capacity // copies, 1)
        self.now = 0
        """The time of the next step."""
        self._size = self.length * copies
        self._steps = Steps(*(np.empty((self._size, *k.shape), k.base) for k in _columns(layout)))
        self._last_time = np.empty(self._size, np.int64)
        self._in_moved_episode = np.zeros(self._size, bool)
        self._episode_start = np.zeros(copies, np.int64)
        self._moved = moved

    @property
    def oldest(self) -> int:
        return max(self.now - self.length, 0)

    def add(self, block: Steps) -> None:
        """Append a block of time × copies, no longer than the ring."""
        start, self.now = self.now, self.now + len(block.reward)
        slots = self.positions_since(start) % self._size
        for column, values in zip(self._steps, block.flat(), strict=True):
            column[slots] = values
        self._last_time[slots] = _UNDER_WAY
        self._in_moved_episode[slots] = False
        for time, copy in np.argwhere(block.ended):
            self._end_episode(copy, start + time)

    def end_episodes(self) -> None:
        """The steps that come next belong to new episodes, as after a resume."""
        for copy in np.flatnonzero(self._episode_start < self.now).tolist():
            self._end_episode(copy, self.now - 1)

    def _end_episode(self, copy: int, last: int) -> None:
        times = np.arange(max(self._episode_start[copy], self.oldest), last + 1)
        slots = (times * self.copies + copy) % self._size
        self._last_time[slots] = last
        if self._moved is not None:
            achieved = self._steps.achieved[slots[0]], self._steps.next_achieved[slots]
            self._in_moved_episode[slots] = self._moved(*achieved)
        self._episode_start[copy] = last + 1

    def positions_since(self, time: int) -> np.ndarray:
        return np.arange(max(time, self.oldest) * self.copies, self.now * self.copies)

    def random_positions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.oldest * self.copies, self.now * self.copies, count)

    def random_moved_positions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """From finished episodes whose achieved goal moved, or from any while there are none."""
        slots = np.flatnonzero(self._in_moved_episode[: self.now * self.copies])
        if not len(slots):
            return self.random_positions(count, rng)
        first = self.oldest * self.copies
        return first + (rng.choice(slots, count) - first) % self._size

    def steps_after(self, positions: np.ndarray) -> np.ndarray:
        """How many later steps of the same episode are stored."""
        return np.minimum(self._last_time[positions % self._size], self.now - 1) - positions // self.copies

    def steps(self, positions: np.ndarray) -> Steps:
        return self._steps.take(positions % self._size)

    def achieved_after(self, positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The goal achieved by the step that came `steps` later in the same copy."""
        return self._steps.next_achieved.take((positions + steps * self.copies) % self._size, axis=0)

    def desired(self, positions: np.ndarray) -> np.ndarray:
        return self._steps.goal.take(positions % self._size, axis=0)
