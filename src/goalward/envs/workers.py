"""Copies of a slow environment, shared out among processes. They give what they would give in this one."""

import functools
import signal
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import loky  # noqa: F401  registers a start method that neither forks JAX nor runs the user's script again
import numpy as np

from goalward.envs.interface import Outcome, Simulators
from goalward.envs.layout import Observation
from goalward.errors import GoalwardError


class _Share(gym.Env):
    """One process's copies, dressed as an environment so that Gymnasium's vector API can host them."""

    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(
        self, make: Callable[[Sequence[int]], Simulators], seeds: Sequence[int], rows: slice
    ) -> None:
        self._make = functools.partial(make, seeds[rows])
        self._rows = rows
        self._simulators: Simulators | None = None

    def serve(self, actions: np.ndarray | None, active: np.ndarray | None) -> Any:
        """Step, or reset without actions. An error is returned, as Gymnasium would log a raised one."""
        try:
            if self._simulators is None:
                # The whole process group gets these, and the parent needs us until it has saved.
                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, signal.SIG_IGN)
                self._simulators = self._make()
            if actions is None:
                return self._simulators.reset()
            return self._simulators.step(actions[self._rows], None if active is None else active[self._rows])
        except GoalwardError as error:
            return error

    def close(self) -> None:
        if self._simulators is not None:
            self._simulators.close()


class WorkerSimulators:
    def __init__(
        self, make: Callable[[Sequence[int]], Simulators], seeds: Sequence[int], processes: int
    ) -> None:
        edges = np.linspace(0, len(seeds), processes + 1).astype(int)
        shares = [functools.partial(_Share, make, seeds, slice(*edges[i : i + 2])) for i in range(processes)]
        self._vector = gym.vector.AsyncVectorEnv(shares, context="loky", shared_memory=False)

    def reset(self) -> Observation:
        return Observation(*_joined(self._serve(None, None)))

    def step(self, actions: np.ndarray, active: np.ndarray | None = None) -> tuple[Outcome, Observation]:
        outcomes, observations = zip(*self._serve(actions, active), strict=True)
        return Outcome(*_joined(outcomes)), Observation(*_joined(observations))

    def _serve(self, actions: np.ndarray | None, active: np.ndarray | None) -> Sequence[Any]:
        try:
            results = self._vector.call("serve", actions, active)
        except (EOFError, ConnectionError):
            raise GoalwardError("the environment crashed the process that it ran in") from None
        for result in results:
            if isinstance(result, GoalwardError):
                raise result
        return results

    def close(self) -> None:
        try:
            self._vector.close(timeout=5)
        except (EOFError, ConnectionError):
            for process in self._vector.processes:
                process.kill()
            self._vector.closed = True


def _joined(parts: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]
