"""Running a policy in simulators."""

from collections.abc import Callable
from typing import Self

import numpy as np

from goalward.envs.interface import Simulators, Steps
from goalward.envs.layout import Observation

Act = Callable[[Observation], np.ndarray]
"""A batch of observations ↦ actions in [−1, 1]."""


class Rollout:
    """Simulators, and where their episodes stand. As a context manager, it closes them."""

    def __init__(self, simulators: Simulators) -> None:
        self._simulators = simulators
        self._observation: Observation | None = None

    def restart(self) -> None:
        """Abandon the episodes under way."""
        self._observation = None

    def advance(self, act: Act, steps: int, active: np.ndarray | None = None) -> Steps:
        """Take `steps` steps in each copy. The columns come back as time × copies."""
        observation = self._observation or self._simulators.reset()
        rows = []
        for _ in range(steps):
            action = act(observation)
            outcome, following = self._simulators.step(action, active)
            rows.append((*observation, action, *outcome))
            observation = following
        self._observation = observation
        return Steps(*(np.array(column) for column in zip(*rows, strict=True)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._simulators.close()


def uniform_actions(size: int, rng: np.random.Generator) -> Act:
    return lambda observation: rng.uniform(-1, 1, (len(observation.state), size)).astype(np.float32)
