"""Seeing through NumPyro's wrappers to the distribution that holds the parameters."""

from typing import Any, NamedTuple

from numpyro.distributions import (
    Distribution,
    ExpandedDistribution,
    Independent,
    MaskedDistribution,
    TransformedDistribution,
)
from numpyro.distributions.transforms import Transform

from goalward.gradients.decompositions import decomposed_parameters

# These change the shape of a draw or of its log-density, but not the law of any coordinate.
_RESHAPING = (ExpandedDistribution, Independent, MaskedDistribution)


class Unwrapped(NamedTuple):
    """A draw is `core`, sampled independently over `batch_shape`, then passed through `transforms`."""

    core: Distribution
    batch_shape: tuple[int, ...]
    transforms: tuple[Transform, ...]


def unwrap(dist: Distribution, *, transforms: bool) -> Unwrapped:
    """Strip `.expand`, `.to_event` and `.mask`, and `TransformedDistribution` too if `transforms` is set."""
    # A subclass with a sampler or a decomposition of its own is more than its base, transformed.
    plain = type(dist).sample is TransformedDistribution.sample and not decomposed_parameters(type(dist))
    transformed = transforms and plain
    if not transformed and type(dist) not in _RESHAPING:
        return Unwrapped(dist, dist.batch_shape, ())
    base = dist.base_dist
    inner = unwrap(base, transforms=transforms)
    if type(dist) is ExpandedDistribution:
        return inner._replace(batch_shape=dist.batch_shape + inner.batch_shape[len(base.batch_shape) :])
    if transformed:
        return inner._replace(transforms=(*inner.transforms, *dist.transforms))
    return inner


def parameters(dist: Distribution) -> dict[str, Any]:
    """What the distribution stores, by name. `_support` is left out, as it only repeats parameters."""
    names = sorted(set(type(dist).gather_pytree_data_fields()) - {"_support"})
    return {name: vars(dist).get(name) for name in names}
