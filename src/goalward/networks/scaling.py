"""From observations to the standardised inputs of the networks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goalward.envs.layout import Observation
from goalward.envs.relative import RELATIVE

STANDARD_LIMIT = 5.0
_PIECE = 2**15  # numbers: a large batch is scaled in pieces whose float64 stays in the cache


class Moments(NamedTuple):
    """Running statistics of each input."""

    rows: int
    mean: np.ndarray
    variance: np.ndarray

    def including(self, values: np.ndarray) -> "Moments":
        """Merge by Chan's rule, which stays exact far from the origin."""
        rows = self.rows + len(values)
        new, shift = len(values) / rows, values.mean(axis=0) - self.mean
        variance = (1 - new) * self.variance + new * values.var(axis=0) + new * (1 - new) * shift**2
        return Moments(rows, self.mean + new * shift, variance)


@dataclass(frozen=True)
class Scaling:
    """inputs = clip((clip(features, ±limit) − mean)/std, ±5), of the state, goal and relative goal."""

    mean: np.ndarray
    std: np.ndarray
    relative: str | None
    limit: float | None
    standardise: bool

    def features(self, observation: Observation) -> np.ndarray:
        parts = [observation.state, observation.goal]
        if self.relative is not None:
            parts.append(RELATIVE[self.relative](observation.achieved, observation.goal))
        features = np.concatenate(parts, axis=-1, dtype=np.float64)
        return features if self.limit is None else features.clip(-self.limit, self.limit, out=features)

    def __call__(self, observation: Observation) -> np.ndarray:
        state = observation.state
        if state.ndim == 1 or state.size <= _PIECE:
            return self._inputs(observation)
        inputs = np.empty((*state.shape[:-1], len(self.mean)), np.float32)
        rows = max(_PIECE // state[0].size, 1)
        for start in range(0, len(state), rows):
            piece = slice(start, start + rows)
            inputs[piece] = self._inputs(Observation(*(part[piece] for part in observation)))
        return inputs

    def _inputs(self, observation: Observation) -> np.ndarray:
        features = self.features(observation)
        if not self.standardise:
            return features.astype(np.float32)
        features -= self.mean
        features /= self.std
        inputs = features.astype(np.float32)
        return inputs.clip(-STANDARD_LIMIT, STANDARD_LIMIT, out=inputs)
