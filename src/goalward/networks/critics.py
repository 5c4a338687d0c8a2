"""Critics: (situation, action) ↦ Q, for one example."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import Dense


class Sizes(NamedTuple):
    """The widths of a critic's inputs. `goal` counts the relative goal too, and is 0 without goals."""

    state: int
    action: int
    goal: int


class Situation(NamedTuple):
    """All that a critic is told, but the action. The host fills it with NumPy arrays."""

    inputs: Any
    """The scaled state, then the scaled goal."""
    potential: Any
    """φ(s, g) under `distance` shaping, else 0."""
    capped: Any
    """Whether no value can exceed 0."""


Critic = Callable[[Situation, Array], Array]


class Encoder(eqx.Module):
    """Dense layers, each followed by an optional LayerNorm and a ReLU."""

    layers: tuple[Dense, ...]
    layer_norm: bool = eqx.field(static=True)

    def __init__(self, inputs: int, widths: Sequence[int], layer_norm: bool, *, key: Array) -> None:
        shapes = zip(itertools.pairwise([inputs, *widths]), jax.random.split(key, len(widths)), strict=True)
        self.layers = tuple(Dense(*shape, key=key) for shape, key in shapes)
        self.layer_norm = layer_norm

    def __call__(self, x: Array) -> Array:
        for layer in self.layers:
            x = layer(x)
            x = jax.nn.relu(jax.nn.standardize(x) if self.layer_norm else x)
        return x


class PotentialWeight(eqx.Module):
    """w = sigmoid of a linear read-out, near 0.95 at first.

    A critic that cannot exceed w·φ can still learn any Q ≤ 0, by lowering w. So a potential that
    overestimates the steps left costs samples, and never the optimum.
    """

    readout: Array
    bias: Array

    def __init__(self, features: int) -> None:
        self.readout, self.bias = jnp.zeros(features), jnp.full((), 3.0, jnp.float32)

    def __call__(self, features: Array) -> Array:
        return jax.nn.sigmoid(features @ self.readout + self.bias)


# Values span up to 1/(1 − γ), which Adam would take too long to reach in units of 1.
_CEILING_UNIT = 10.0


class DistanceCritic(eqx.Module):
    """Eq. 3 under a ceiling: Q = w·φ − d(h(s, a), h(s, g)), plus a learned offset where 0 is no cap."""

    from_action: Encoder
    from_goal: Encoder
    head: Callable[[Array, Array], Array]
    weight: PotentialWeight | None
    offset: Array | None
    state_size: int = eqx.field(static=True)

    def __call__(self, situation: Situation, action: Array) -> Array:
        there = self.from_goal(situation.inputs)
        here = self.from_action(jnp.concatenate([situation.inputs[: self.state_size], action]))
        value = -self.head(here, there)
        if self.weight is not None:
            value += self.weight(there) * situation.potential
        if self.offset is not None:
            value += jnp.where(situation.capped, 0, _CEILING_UNIT * self.offset)
        return value


class FreeCritic(eqx.Module):
    """Q = w·φ + network(state, action, goal), for a network of any form."""

    network: Callable[[Array, Array, Array], Array]
    weight: PotentialWeight | None
    state_size: int = eqx.field(static=True)

    def __call__(self, situation: Situation, action: Array) -> Array:
        state, goal = jnp.split(situation.inputs, [self.state_size])
        value = self.network(state, action, goal)
        if self.weight is not None:
            value += self.weight(situation.inputs) * situation.potential
        return value
