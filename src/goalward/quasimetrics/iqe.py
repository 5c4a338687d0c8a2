"""The interval quasimetric embedding of Wang and Isola (2022)."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP
from goalward.quasimetrics.max_mean import MaxMean


class IQE(eqx.Module):
    """d(x, y) = maxmeanᵢ |⋃ⱼ [uᵢⱼ, max(uᵢⱼ, vᵢⱼ)]|, where u and v embed the latents `x` and `y`.

    There are `components` unions of `intervals` intervals each. The MRN paper has no IQE critic, so the
    default embedding has the size of its PQE critic's. Time grows with the square of `intervals`.
    """

    embed: MLP
    combine: MaxMean
    intervals: int = eqx.field(static=True)

    def __init__(
        self, size: int, *, key: Array, hidden: int = 300, components: int = 16, intervals: int = 4
    ) -> None:
        self.embed = MLP([size, hidden, intervals * components], key=key)
        self.combine = MaxMean()
        self.intervals = intervals

    def __call__(self, x: Array, y: Array) -> Array:
        starts, ends = (jnp.split(self.embed(latent), self.intervals, axis=-1) for latent in (x, y))
        return self.combine(union_length(starts, ends))


def union_length(starts: list[Array], ends: list[Array]) -> Array:
    """|⋃ⱼ [startsⱼ, max(startsⱼ, endsⱼ)]|, element by element.

    The length is the sum of the ends that no other interval covers, less the sum of such starts. Comparing
    every pair is much faster than XLA's sort on a CPU, and leaves the gradient only two masks to apply.
    """
    real = [start < end for start, end in zip(starts, ends, strict=True)]
    length = jnp.zeros_like(starts[0])
    for j, (start, end) in enumerate(zip(starts, ends, strict=True)):
        opens = closes = real[j]
        for i in range(len(starts)):
            # Of several intervals that share an endpoint, the first one listed counts it.
            if i < j:
                opens &= ~(real[i] & (starts[i] <= start) & (start <= ends[i]))
                closes &= ~(real[i] & (starts[i] <= end) & (end <= ends[i]))
            elif i > j:
                opens &= ~((starts[i] < start) & (start <= ends[i]))
                closes &= ~((starts[i] <= end) & (end < ends[i]))
        length += closes * end - opens * start
    return jax.nn.relu(length)  # rounding could leave a tiny union below 0
