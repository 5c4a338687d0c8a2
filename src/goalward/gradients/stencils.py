"""Where an MVD evaluates f around each draw, and how it turns those values into gradients.

`x` is always the draws, samples × batch shape. A coordinate is an index into one flattened draw.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, random
from numpyro import distributions as dists

from goalward.errors import GoalwardError
from goalward.gradients.decompositions import (
    DECOMPOSITIONS,
    NEEDS_COUPLING,
    chi3_step,
    probability_slope,
)

Gradients = dict[str, Array]


class Stencil(NamedTuple):
    """At each site, a few copies of each draw with the site's coordinates replaced.

    Attributes:
        sites: The coordinates replaced together; sites × width.
        points: What replaces them; samples × sites × points × width.
        gradients: From f(point) − f(draw), samples × sites × points, to gradients by parameter, whose first
            axis is still to be averaged. It is linear, so leaving sites out at random adds no bias.
    """

    sites: np.ndarray
    points: Array
    gradients: Callable[[Array], Gradients]


def _per_coordinate(x: Array, points: Array, gradients: Callable[[Array], Gradients]) -> Stencil:
    """A site for each coordinate. `points`, and what `gradients` is given, are x.shape × points."""
    size = x[0].size
    flat = points.astype(x.dtype).reshape(len(x), size, points.shape[-1], 1)
    return Stencil(np.arange(size)[:, None], flat, lambda rise: gradients(rise.reshape(points.shape)))


def _paired(dist: Any, name: str, x: Array, key: Array, coupled: bool) -> Stencil:
    """The registered decomposition of one parameter: c·(f(X⁺) − f(X⁻))."""
    decomposition = DECOMPOSITIONS[type(dist), name]
    label = f"{type(dist).__name__}'s {name}"
    if dist.event_shape:
        raise GoalwardError(f"the decomposition of {label} cannot be used: its draws are not univariate")
    if coupled:
        positive = negative = decomposition(dist, x, key)
    elif decomposition in NEEDS_COUPLING:
        raise GoalwardError(f"{label} has an MVD only when coupled; use coupled=True, 'reparam' or 'score'")
    else:
        positive, negative = (
            decomposition(dist, dist.expand(x.shape).sample(draw_key), noise_key)
            for draw_key, noise_key in random.split(key, (2, 2))
        )
    (plus_weight, plus, _), (minus_weight, _, minus) = positive, negative
    # A Categorical's parameter has an axis more than its draw.
    per_draw = jnp.shape(getattr(dist, name))[len(dist.batch_shape) :]
    shape = x.shape + per_draw
    # f(x) − f(x) is known without evaluating it.
    sides = [side for side in ((plus_weight, plus), (jnp.negative(minus_weight), minus)) if side[1] is not x]
    weights, points = (
        jnp.stack([jnp.broadcast_to(value, shape) for value in values], -1)
        for values in zip(*sides, strict=True)
    )
    return _per_coordinate(
        x, points.reshape(*x.shape, -1), lambda rise: {name: (weights * rise.reshape(weights.shape)).sum(-1)}
    )


def _compact_normal(dist: dists.Normal, x: Array, key: Array) -> Stencil:
    """Two points μ ± σR serve both parameters, with R ~ χ₃.

    ∂μ = (f₊ − f₋)/(2σR) and ∂σ = ((f₊ + f₋)/2 − f(x))/σ.
    """
    step = chi3_step(dist, x, key)

    def gradients(rise: Array) -> Gradients:
        above, below = rise[..., 0], rise[..., 1]
        return {"loc": (above - below) / (2 * step), "scale": (above + below) / (2 * dist.scale)}

    return _per_coordinate(x, jnp.stack([dist.loc + step, dist.loc - step], -1), gradients)


def _compact_bernoulli(dist: Any, x: Array, key: Array) -> Stencil:
    """One of f(1) and f(0) is f(x), so flipping the coordinate is enough."""
    (name,) = dist.arg_constraints
    weight = probability_slope(dist) * (1 - 2 * x)
    return _per_coordinate(x, 1 - x[..., None], lambda rise: {name: weight * rise[..., 0]})


def _compact_categorical(dist: Any, x: Array, key: Array) -> Stencil:
    """Trying every class gives the negative side's mean exactly: ∂ logitₖ = pₖ(fₖ − Σ pⱼfⱼ)."""
    (name,) = dist.arg_constraints
    classes = jnp.arange(dist.probs.shape[-1])
    weight = dist.probs if name == "logits" else jnp.ones_like(dist.probs)
    # A masked class has no weight, and f may not be defined there.
    points = jnp.where(weight > 0, classes, x[..., None])
    return _per_coordinate(
        x, points, lambda rise: {name: weight * (rise - (dist.probs * rise).sum(-1, keepdims=True))}
    )


_COMPACT: dict[type, Callable[[Any, Array, Array], Stencil]] = {
    dists.Normal: _compact_normal,
    dists.BernoulliProbs: _compact_bernoulli,
    dists.BernoulliLogits: _compact_bernoulli,
    dists.CategoricalProbs: _compact_categorical,
    dists.CategoricalLogits: _compact_categorical,
}
_BUILT_IN = dict(DECOMPOSITIONS)


def independent_stencils(
    dist: Any, names: list[str], x: Array, key: Array, *, coupled: bool, compact: bool
) -> list[Stencil]:
    """The stencils for the named parameters of a distribution whose coordinates are independent."""
    family = type(dist)
    # A compact form stands in for the built-in decompositions, never for a user's replacement.
    built_in = all(DECOMPOSITIONS[family, name] is _BUILT_IN.get((family, name)) for name in names)
    if compact and coupled and built_in and family in _COMPACT:
        return [_COMPACT[family](dist, x, key)]
    keys = random.split(key, len(names))
    return [_paired(dist, name, x, key, coupled) for name, key in zip(names, keys, strict=True)]
