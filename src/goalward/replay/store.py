"""A ring of past steps, time × copies, that knows where each episode ends."""

from collections.abc import Callable

import numpy as np

from goalward.envs.interface import Steps
from goalward.envs.layout import Layout

Moved = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(episodes' first achieved goals, later ones) ↦ whether each row has moved."""

_UNDER_WAY = np.iinfo(np.int64).max
_TIMES_SEARCHED = 2**16


def _columns(layout: Layout) -> Steps:
    """The type of one step of each column. Goals stay in float64, as rewards turn on their last digits."""
    state, goal = np.dtype((np.float32, (layout.state_size,))), np.dtype((np.float64, (layout.goal_size,)))
    action, number, flag = np.dtype((np.float32, (layout.action_size,))), np.dtype(np.float64), np.dtype(bool)
    observation = (state, goal, goal)
    outcome = (*observation, number, flag, flag, number, number, np.dtype(object))
    return Steps._make((*observation, action, *outcome))


def bytes_a_step(layout: Layout) -> int:
    return sum(kind.itemsize for kind in _columns(layout)) + 9  # its episode's last time, and if it moved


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
        copies, times = np.nonzero(block.ended.T)
        self._end_episodes(copies, start + times)

    def end_episodes(self) -> None:
        """The steps that come next belong to new episodes, as after a resume."""
        copies = np.flatnonzero(self._episode_start < self.now)
        self._end_episodes(copies, np.full(len(copies), self.now - 1))

    def _end_episodes(self, copies: np.ndarray, lasts: np.ndarray) -> None:
        """An entry for each episode, in order of copy and then of last time."""
        if not len(copies):
            return
        follows_another = np.diff(copies, prepend=-1) == 0
        firsts = np.where(follows_another, np.roll(lasts, 1) + 1, self._episode_start[copies])
        np.maximum.at(self._episode_start, copies, lasts + 1)
        firsts = np.maximum(firsts, self.oldest)
        lengths = lasts + 1 - firsts
        # All their steps as one run of rows: where each episode begins, and whose each row is.
        begins, episode = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(copies)), lengths)
        times = np.arange(len(episode)) + (firsts - begins)[episode]
        slots = (times * self.copies + copies[episode]) % self._size
        self._last_time[slots] = lasts[episode]
        if self._moved is not None:
            moved = self._moved(
                self._steps.achieved[slots[begins][episode]], self._steps.next_achieved[slots]
            )
            self._in_moved_episode[slots] = np.logical_or.reduceat(moved, begins)[episode]

    def positions_since(self, time: int) -> np.ndarray:
        return np.arange(max(time, self.oldest) * self.copies, self.now * self.copies)

    def random_positions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.oldest * self.copies, self.now * self.copies, count)

    def random_moved_positions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """From finished episodes whose achieved goal moved, or from any while there are none."""
        # A large store is searched at a stride, which meets every copy equally, from a random offset.
        flags = self._in_moved_episode[: self.now * self.copies]
        stride = 1 + self.copies * (len(flags) // self.copies // _TIMES_SEARCHED)
        offset = rng.integers(stride)
        slots = offset + stride * np.flatnonzero(flags[offset::stride])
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
