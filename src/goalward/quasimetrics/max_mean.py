"""The reduction that makes one quasimetric of many (Pitis et al., 2020)."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array


class MaxMean(eqx.Module):
    """α·maxᵢ dᵢ + (1 − α)·meanᵢ dᵢ over the last axis, with α = sigmoid(logit) learned.

    The maximum and the mean of quasimetrics are quasimetrics, and so is any mixture of the two.
    """

    logit: Array

    def __init__(self) -> None:
        # The published start, α = 0.27: mostly the mean, which gives every component a gradient. The explicit
        # type keeps the leaf from changing from weak to strong, and recompiling, at the first update.
        self.logit = jnp.array(-1, dtype=float)

    def __call__(self, components: Array) -> Array:
        alpha = jax.nn.sigmoid(self.logit)
        return alpha * jnp.max(components, axis=-1) + (1 - alpha) * jnp.mean(components, axis=-1)
