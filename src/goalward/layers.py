"""The dense layers that every network is made of. They act on the last axis, so inputs may be batched."""

import itertools
import math
from collections.abc import Sequence

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array


class Dense(eqx.Module):
    """x ↦ x·weight + bias, drawn uniformly within ±1/√inputs.

    The weight is stored inputs × outputs, the transpose of `eqx.nn.Linear`'s, so that a batch needs no
    transposing between layers.
    """

    weight: Array
    bias: Array

    def __init__(self, inputs: int, outputs: int, *, key: Array) -> None:
        bound = 1 / math.sqrt(inputs)
        drawn = jax.random.uniform(key, (inputs + 1, outputs), minval=-bound, maxval=bound)
        self.weight, self.bias = drawn[:-1], drawn[-1]

    def __call__(self, x: Array) -> Array:
        return x @ self.weight + jnp.broadcast_to(self.bias, (*x.shape[:-1], len(self.bias)))


class MLP(eqx.Module):
    """Dense layers of the given sizes, inputs first, with a ReLU between each two and none at the end."""

    layers: tuple[Dense, ...]

    def __init__(self, sizes: Sequence[int], *, key: Array) -> None:
        keys = jax.random.split(key, len(sizes) - 1)
        shapes = itertools.pairwise(sizes)
        self.layers = tuple(Dense(*shape, key=key) for shape, key in zip(shapes, keys, strict=True))

    def __call__(self, x: Array) -> Array:
        for layer in self.layers[:-1]:
            x = jax.nn.relu(layer(x))
        return self.layers[-1](x)
