"""The metric residual network of Liu et al. (2023): Eq. 3–5 of the quasimetric paper."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP


class MRN(eqx.Module):
    """d(x, y) = ‖μ₁(x) − μ₁(y)‖ + maxᵢ (μ₂ᵢ(x) − μ₂ᵢ(y))₊, for latents `x` and `y` of `size` numbers.

    The norm is the root mean square, as in the authors' code.
    """

    symmetric: MLP
    asymmetric: MLP

    def __init__(self, size: int, *, key: Array, hidden: int = 176, embedding: int = 16) -> None:
        self.symmetric, self.asymmetric = (
            MLP([size, hidden, embedding], key=key) for key in jax.random.split(key)
        )

    def __call__(self, x: Array, y: Array) -> Array:
        square = jnp.mean(jnp.square(self.symmetric(x) - self.symmetric(y)), axis=-1)
        residual = jnp.max(jax.nn.relu(self.asymmetric(x) - self.asymmetric(y)), axis=-1)
        return safe_sqrt(square) + residual


def safe_sqrt(square: Array) -> Array:
    """The square root, with a gradient of 0 in place of infinity at 0."""
    positive = square > 0
    return jnp.where(positive, jnp.sqrt(jnp.where(positive, square, 1)), 0)
