"""The measure-valued estimator: evaluate f at every stencil's points, in one batch, and combine them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.typing import ArrayLike
from numpyro.distributions import Distribution, MultivariateNormal

from goalward.gradients.decompositions import decomposed_parameters
from goalward.gradients.first_order import first_order_mean
from goalward.gradients.full_covariance import full_covariance_stencils
from goalward.gradients.integrand import Integrand
from goalward.gradients.stencils import Stencil, independent_stencils
from goalward.gradients.tangents import detach, is_perturbed
from goalward.gradients.wrappers import unwrap

# A draw of A coordinates has O(A) altered copies. Past this many numbers they are built and evaluated a
# batch at a time, so that memory does not grow with A².
BATCH_NUMBERS = 2**22


def mvd(
    f: Callable[[Array], ArrayLike],
    dist: Distribution,
    key: Array,
    samples: int,
    *,
    coupled: bool,
    compact: bool,
    coordinates: int | None,
) -> Array:
    """The mean of f. Stencils act on draws of the unwrapped distribution, so what follows joins f."""
    core, batch_shape, transforms = unwrap(dist, transforms=True)
    fixed, steps = detach(core), list(detach(transforms))
    draw_key, *keys = random.split(key, 3)
    if type(core) is MultivariateNormal:
        draws = random.normal(draw_key, (samples, *batch_shape, *core.event_shape))
        steps.insert(0, lambda z: fixed.loc + (fixed.scale_tril @ z[..., None])[..., 0])
    else:
        with jax.numpy_rank_promotion("allow"):
            draws = jnp.asarray(fixed.expand(batch_shape).sample(draw_key, (samples,)))

    def of_core_draw(x: Array) -> ArrayLike:
        with jax.numpy_rank_promotion("allow"):
            for step in steps:
                x = step(x)
        return f(x)

    rule = functools.partial(_slope, coupled=coupled, compact=compact, coordinates=coordinates)
    return first_order_mean(rule, Integrand(of_core_draw, draws), core, draws, keys)


def _slope(
    f: Integrand,
    dist: Any,
    tangent: Any,
    draws: Array,
    values: Array | None,
    keys: list[Array],
    *,
    coupled: bool,
    compact: bool,
    coordinates: int | None,
) -> tuple[Array, Array]:
    stencil_key, choice_key = keys
    names = [
        name for name in sorted(decomposed_parameters(type(dist))) if is_perturbed(getattr(tangent, name))
    ]
    build = full_covariance_stencils if type(dist) is MultivariateNormal else independent_stencils
    with jax.numpy_rank_promotion("allow"):
        stencils = build(dist, names, draws, stencil_key, coupled=coupled, compact=compact)
        chosen = [_choose_sites(stencil, coordinates, draws[0].size, choice_key) for stencil in stencils]
        values, rises = _rises(f, draws, values, [(sites, points) for sites, points, _ in chosen])
        slope = jnp.asarray(0.0)
        for stencil, (_, _, spread), rise in zip(stencils, chosen, rises, strict=True):
            for name, gradient in stencil.gradients(spread(rise)).items():
                if name in names:
                    slope += jnp.sum(gradient.mean(0) * getattr(tangent, name))
    return values, slope


def _choose_sites(
    stencil: Stencil, coordinates: int | None, size: int, key: Array
) -> tuple[Array, Array, Callable[[Array], Array]]:
    """Each sample's sites and points, and the map from their differences to unbiased ones at all sites."""
    samples, total = stencil.points.shape[:2]
    sites = jnp.asarray(stencil.sites)
    if coordinates is None or coordinates >= size:
        return jnp.broadcast_to(sites, (samples, *sites.shape)), stencil.points, lambda rise: rise
    count = math.ceil(total * coordinates / size)
    # A run from a random start gives each site the same chance as a shuffle does, without sorting.
    chosen = (random.randint(key, (samples, 1), 0, total) + np.arange(count)) % total
    index = (np.arange(samples)[:, None], chosen)

    def spread(rise: Array) -> Array:
        return jnp.zeros(stencil.points.shape[:3], rise.dtype).at[index].set(rise * total / count)

    return sites[chosen], stencil.points[index], spread


def _rises(
    f: Integrand, draws: Array, values: Array | None, probes: list[tuple[Array, Array]]
) -> tuple[Array, list[Array]]:
    """f(draws), and f(point) − f(draw) for each probe's sites and points."""
    samples = len(draws)
    width = max(points.shape[-1] for _, points in probes)

    def as_rows(array: Array, points: Array) -> Array:
        return jnp.broadcast_to(array, (*points.shape[:3], width)).reshape(samples, -1, width)

    wheres = [as_rows(sites[:, :, None], points) for sites, points in probes]
    whats = [as_rows(points, points) for _, points in probes]
    ends = np.cumsum([where.shape[1] for where in wheres])
    if values is None:  # a last row that replaces nothing
        wheres.append(jnp.full((samples, 1, width), -1))
        whats.append(jnp.zeros((samples, 1, width), draws.dtype))
    results = _at_altered_draws(f, draws, jnp.concatenate(wheres, 1), jnp.concatenate(whats, 1))
    values = results[:, -1] if values is None else values
    rises = jnp.split(results - values[:, None], ends, axis=1)
    return values, [rise.reshape(points.shape[:3]) for rise, (_, points) in zip(rises, probes, strict=False)]


def _at_altered_draws(f: Integrand, draws: Array, where: Array, what: Array) -> Array:
    """f at each draw with the coordinates `where` set to `what`, both samples × rows × width."""
    samples, rows, width = where.shape
    flat = draws.reshape(samples, -1)
    size = flat.shape[1]

    def alter(x: Array, where: Array, what: Array) -> Array:
        for column in range(width):
            x = jnp.where(jnp.arange(size) == where[..., column, None], what[..., column, None], x)
        return x.reshape(-1, *draws.shape[1:])

    if samples * rows * size <= BATCH_NUMBERS:
        return f(alter(flat[:, None], where, what)).reshape(samples, rows)
    each_row = (jnp.repeat(jnp.arange(samples), rows), where.reshape(-1, width), what.reshape(-1, width))
    results = jax.lax.map(
        lambda row: f(alter(flat[row[0]], *row[1:])), each_row, batch_size=max(1, BATCH_NUMBERS // size)
    )
    return results.reshape(samples, rows)
