"""The MVD of a full-covariance Normal, x = μ + Lz, found by replacing coordinates of the standard z.

With g = E[z f] and H = E[(zzᵀ − I) f], ∇μ = L⁻ᵀg and ∇L = tril(L⁻ᵀH). g and H's diagonal are the
derivatives of a standard Normal in its means and scales.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.scipy.linalg import solve_triangular
from numpyro.distributions import MultivariateNormal, Normal

from goalward.gradients.decompositions import rayleigh
from goalward.gradients.stencils import Gradients, Stencil, independent_stencils


def full_covariance_stencils(
    dist: MultivariateNormal, names: list[str], z: Array, key: Array, *, coupled: bool, compact: bool
) -> list[Stencil]:
    """The stencils for `loc`, `scale_tril` or both, around standard draws z."""
    size = z.shape[-1]
    # One inverse, not a solve for each gradient: under a `vmap` over keys those become large batched
    # LAPACK calls, which compete for XLA's few threads.
    identity = jnp.broadcast_to(jnp.eye(size, dtype=z.dtype), jnp.shape(dist.scale_tril))
    inverse = solve_triangular(dist.scale_tril, identity, lower=True)

    def unwhiten(matrices: Array) -> Array:
        """L⁻ᵀM, keeping a first axis of one in place of the samples."""
        return (inverse.mT @ matrices)[None]

    def from_standard(standard: Gradients) -> Gradients:
        gradients = {}
        if "loc" in standard:
            gradients["loc"] = unwhiten(standard["loc"].mean(0)[..., None])[..., 0]
        if "scale" in standard and "scale_tril" in names:
            gradients["scale_tril"] = jnp.tril(unwhiten(standard["scale"].mean(0)[..., None] * jnp.eye(size)))
        return gradients

    def whitened(stencil: Stencil) -> Stencil:
        return stencil._replace(gradients=lambda rise: from_standard(stencil.gradients(rise)))

    diagonal_key, pairs_key = random.split(key)
    standard_names = [name.removesuffix("_tril") for name in names]
    diagonal = independent_stencils(
        Normal(), standard_names, z, diagonal_key, coupled=coupled, compact=compact
    )
    stencils = [whitened(stencil) for stencil in diagonal]
    if "scale_tril" in names and size > 1:
        pairs = _off_diagonal(z, pairs_key, coupled)
        stencils.append(
            pairs._replace(
                gradients=lambda rise: {"scale_tril": jnp.tril(unwhiten(pairs.gradients(rise)["H"]))}
            )
        )
    return stencils


def _off_diagonal(z: Array, key: Array, coupled: bool) -> Stencil:
    """Hᵢⱼ = [f(SW₁, SW₂) − f(SW₁, −SW₂)]/π for each pair of coordinates, with S a random sign."""
    samples, *batch, size = z.shape
    rows, columns = np.tril_indices(size, -1)
    starts = size * np.arange(math.prod(batch))
    sites = (starts[:, None, None] + np.stack([rows, columns], -1)).reshape(-1, 2)
    sign_key, size_key = random.split(key)
    shape = (samples, len(sites), 1 if coupled else 2)
    signed = random.rademacher(sign_key, (*shape, 1), z.dtype) * rayleigh(size_key, (*shape, 2))

    def gradients(rise: Array) -> Gradients:
        below = (rise[..., 0] - rise[..., 1]).mean(0).reshape(*batch, -1) / math.pi
        half = jnp.zeros((*batch, size, size), below.dtype).at[..., rows, columns].set(below)
        return {"H": half + half.mT}

    return Stencil(sites, (signed * np.array([[1, 1], [1, -1]])).astype(z.dtype), gradients)
