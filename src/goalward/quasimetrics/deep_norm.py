"""The deep norm of Pitis et al. (2020)."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP, Dense
from goalward.quasimetrics.max_mean import MaxMean


class DeepNorm(eqx.Module):
    """d(x, y) = maxmean (W·(U₁z)₊ + U₂z)₊, where z is the difference of the embeddings of `x` and `y`.

    Both layers have `width` units, and W is the absolute value of its parameters. Every unit is then convex
    and positively homogeneous in z, hence subadditive: the triangle inequality. A bias would break that.
    """

    embed: MLP
    first: Array
    second: Array
    skip: Array
    combine: MaxMean

    def __init__(
        self, size: int, *, key: Array, hidden: int = 176, embedding: int = 16, width: int = 162
    ) -> None:
        keys = jax.random.split(key, 4)
        self.embed = MLP([size, hidden, embedding], key=keys[0])
        self.first = Dense(embedding, width, key=keys[1]).weight
        self.second = Dense(width, width, key=keys[2]).weight
        self.skip = Dense(embedding, width, key=keys[3]).weight
        self.combine = MaxMean()

    def __call__(self, x: Array, y: Array) -> Array:
        z = self.embed(x) - self.embed(y)
        units = jax.nn.relu(z @ self.first)
        return self.combine(jax.nn.relu(units @ jnp.abs(self.second) + z @ self.skip))
