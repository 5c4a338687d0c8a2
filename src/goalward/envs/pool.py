"""EnvPool's MuJoCo simulators, which run in C++ threads and release the GIL."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from goalward.envs.interface import Outcome
from goalward.envs.layout import Layout, Observation
from goalward.machine import usable_cores


def make_pool(task_id: str, seeds: Sequence[int], **options: Any) -> Any:
    import envpool  # takes a second, which only these tasks should pay

    # Given one seed, EnvPool would give copy i `seed + i`, and neighbouring runs would share goals.
    return envpool.make_gymnasium(
        task_id, num_envs=len(seeds), seed=list(seeds), num_threads=min(len(seeds), usable_cores()), **options
    )


class PoolSimulators:
    """For tasks whose episodes all end together, at a time limit."""

    def __init__(self, make: Callable[[Sequence[int]], Any], layout: Layout, seeds: Sequence[int]) -> None:
        self._layout = layout
        self._no_info = np.full(len(seeds), None)
        self._pool = make(seeds)

    def reset(self) -> Observation:
        return self._layout.flatten(self._pool.reset()[0])

    def step(self, actions: np.ndarray, active: np.ndarray | None = None) -> tuple[Outcome, Observation]:
        raw, reward, terminated, truncated, info = self._pool.step(actions)
        observation = self._layout.flatten(raw)
        success = info["is_success"].astype(np.float64)
        outcome = Outcome(*observation, reward, terminated, truncated, success, reward, self._no_info)
        # Left alone, EnvPool would spend the next step on the reset and pay it 0, like a success.
        return outcome, self.reset() if truncated.any() else observation

    def close(self) -> None:
        self._pool.close()
