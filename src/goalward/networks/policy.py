"""A trained actor in NumPy: it acts during training, and it is what `goalward.load` returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goalward.envs.layout import Layout, Observation
from goalward.networks.scaling import Scaling

Layers = tuple[tuple[np.ndarray, np.ndarray], ...]
"""(weight, bias) pairs, with a ReLU between each two: the one description of an actor."""

LOG_STD_RANGE = (-10.0, 3.0)


@dataclass(frozen=True)
class Policy:
    """Call it with one observation or a batch, as the environment gives them, to get actions in its units."""

    layout: Layout
    scaling: Scaling
    layers: Layers

    def __call__(self, observation: Any) -> np.ndarray:
        return self.layout.to_env_units(self.act(self.layout.flatten(observation)))

    def act(self, observation: Observation) -> np.ndarray:
        """The best actions, in [−1, 1]."""
        return np.tanh(self.outputs(observation)[..., : self.layout.action_size])

    def outputs(self, observation: Observation) -> np.ndarray:
        """The action before its tanh, followed, for a stochastic actor, by its log standard deviation."""
        x = self.scaling(observation)
        for weight, bias in self.layers[:-1]:
            x = np.maximum(x @ weight + bias, 0)
        weight, bias = self.layers[-1]
        return x @ weight + bias

    def deterministic(self) -> "Policy":
        """The same policy without the outputs that only exploration needs."""
        (weight, bias), size = self.layers[-1], self.layout.action_size
        return replace(self, layers=(*self.layers[:-1], (weight[:, :size].copy(), bias[:size].copy())))
