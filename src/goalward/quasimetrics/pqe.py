"""The Poisson quasimetric embedding of Wang and Isola (2022), with the Lebesgue measure on half-lines."""

import math

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP


class PQE(eqx.Module):
    """d(x, y) = Σᵢ wᵢ·(1 − exp(−scale·meanⱼ (uᵢⱼ − vᵢⱼ)₊)), where u and v embed `x` and `y`.

    There are `components` terms of `processes` Poisson processes each. No distance can exceed Σᵢ wᵢ, which is
    learned and starts at `reach`: twice the largest discounted cost at γ = 0.98.
    """

    embed: MLP
    log_weights: Array
    scale: float = eqx.field(static=True)

    def __init__(
        self,
        size: int,
        *,
        key: Array,
        hidden: int = 300,
        components: int = 16,
        processes: int = 4,
        reach: float = 100.0,
    ) -> None:
        self.embed = MLP([size, hidden, processes * components], key=key)
        self.log_weights = jnp.full(components, math.log(reach / components), dtype=float)
        # The embedding could absorb this factor. Without it, each of Adam's steps would move the distance
        # `reach` times as far as it moves the embedding, and the fit would be noisier than the other heads'.
        self.scale = 4 / reach

    def __call__(self, x: Array, y: Array) -> Array:
        gaps = jax.nn.relu(self.embed(x) - self.embed(y))
        rates = self.scale * jnp.mean(gaps.reshape(*gaps.shape[:-1], -1, len(self.log_weights)), axis=-2)
        return -jnp.expm1(-rates) @ jnp.exp(self.log_weights)
