"""A short random walk in an environment, to find out what kind it is. None of it is learned from."""

import time
from typing import NamedTuple

import numpy as np

from goalward.envs.interface import Simulators, Steps
from goalward.envs.rollout import Rollout, uniform_actions
from goalward.errors import GoalwardError

LONGEST_UNDECLARED_EPISODE = 20_000
_STRIDE = 100


class Probe:
    """The walk is the same every time, so that a resumed run finds what the first one found."""

    def __init__(self, simulators: Simulators, actions: int) -> None:
        self._rollout = Rollout(simulators)
        self._act = uniform_actions(actions, np.random.default_rng(0))
        self._blocks: list[Steps] = []
        self._fastest = np.inf

    def walk(self, length: int) -> Steps:
        """The walk so far, made at least `length` steps long."""
        while len(self._blocks) * _STRIDE < length:
            self._stride()
        return Steps.joined(self._blocks)

    def walk_to_an_ending(self) -> None:
        while not (self._blocks and self._blocks[-1].ended.any()):
            if len(self._blocks) * _STRIDE >= LONGEST_UNDECLARED_EPISODE:
                raise GoalwardError(
                    f"no episode ended in {LONGEST_UNDECLARED_EPISODE:,} steps; give the environment a time "
                    "limit with the time_limit setting (--time-limit N)"
                )
            self._stride()

    @property
    def seconds_a_step(self) -> float:
        return self._fastest / _STRIDE

    def _stride(self) -> None:
        start = time.perf_counter()
        self._blocks.append(self._rollout.advance(self._act, _STRIDE).flat())
        self._fastest = min(self._fastest, time.perf_counter() - start)


class Pairs(NamedTuple):
    """Real steps, each with a real goal that is not its own."""

    steps: Steps
    goals: np.ndarray

    @property
    def arguments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As a `GoalFunction` takes them."""
        return self.steps.next_achieved, self.goals, self.steps.info


def goal_pairs(walk: Steps, count: int = 3001) -> Pairs:
    """Goals from the same step to far away, so that hits, near misses and clear misses all occur.

    The odd count matches no goal's width, by which a function that mixes up its axes could pass.
    """
    rng, length = np.random.default_rng(0), len(walk.reward)
    rows = rng.integers(length, size=count)
    others = (rows + (length ** rng.random(count)).astype(int) - 1) % length
    desired = rng.random((count, 1)) < 0.2
    return Pairs(walk.take(rows), np.where(desired, walk.goal[others], walk.next_achieved[others]))
