"""The asymmetric wide norm of Pitis et al. (2020)."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP, Dense
from goalward.quasimetrics.max_mean import MaxMean
from goalward.quasimetrics.mrn import safe_sqrt


class WideNorm(eqx.Module):
    """d(x, y) = maxmeanᵢ ‖Wᵢ·[(u − v)₊, (v − u)₊]‖, where u and v embed the latents `x` and `y`.

    Each of the `components` matrices Wᵢ has `embedding` rows, and is the absolute value of its parameters.
    """

    embed: MLP
    weight: Array
    combine: MaxMean
    components: int = eqx.field(static=True)

    def __init__(
        self, size: int, *, key: Array, hidden: int = 176, embedding: int = 16, components: int = 62
    ) -> None:
        embed_key, weight_key = jax.random.split(key)
        self.embed = MLP([size, hidden, embedding], key=embed_key)
        self.weight = Dense(2 * embedding, embedding * components, key=weight_key).weight
        self.combine = MaxMean()
        self.components = components

    def __call__(self, x: Array, y: Array) -> Array:
        difference = self.embed(x) - self.embed(y)
        parts = jax.nn.relu(jnp.concatenate([difference, -difference], axis=-1))
        rows = (parts @ jnp.abs(self.weight)).reshape(*parts.shape[:-1], self.components, -1)
        return self.combine(safe_sqrt(jnp.sum(jnp.square(rows), axis=-1)))
