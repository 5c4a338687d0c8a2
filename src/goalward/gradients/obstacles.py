"""Which estimator cannot differentiate which parameter without bias, and the error that says so."""

import inspect
from collections.abc import Iterator
from typing import Any

import jax
from jax import Array
from numpyro.distributions import (
    Delta,
    Distribution,
    MaskedDistribution,
    TransformedDistribution,
    constraints,
)

from goalward.errors import GoalwardError
from goalward.gradients.decompositions import decomposed_parameters
from goalward.gradients.tangents import tripwire
from goalward.gradients.wrappers import parameters, unwrap

# Pairs of a description and the values that it describes.
Obstacles = Iterator[tuple[str, Any]]


def _is_distribution(node: object) -> bool:
    return isinstance(node, Distribution)


def _parts(dist: Distribution) -> Iterator[Distribution]:
    """The distribution and all those inside it, such as a mixture's components."""
    yield dist
    for child in filter(_is_distribution, jax.tree.leaves(parameters(dist), is_leaf=_is_distribution)):
        yield from _parts(child)


def _support(dist: Distribution) -> Any:
    try:
        return dist.support
    except NotImplementedError:
        return None


def _reparam_obstacles(dist: Distribution) -> Obstacles:
    for part in _parts(unwrap(dist, transforms=False).core):
        if part.has_rsample and not getattr(_support(part), "is_discrete", False):
            continue
        for name, value in parameters(part).items():
            if name not in part.reparametrized_params:
                yield f"{type(part).__name__}'s {name}, as a draw does not move smoothly with it", value


def _score_obstacles(dist: Distribution) -> Obstacles:
    for part in _parts(unwrap(dist, transforms=False).core):
        family = type(part).__name__
        yield f"the bounds of {family}'s support", _support(part)
        if isinstance(part, Delta | MaskedDistribution):
            yield f"{family}, whose log_prob is not the density of its draws", part
        if isinstance(part, TransformedDistribution):
            # NumPyro does not carry a base's bounds through the transforms into `support`.
            support = _support(unwrap(part.base_dist, transforms=False).core)
            if support is not constraints.real and support is not constraints.real_vector:
                yield f"the transforms of {family}, which may move its support", part.transforms


def _mvd_obstacles(dist: Distribution) -> Obstacles:
    core, _, transforms = unwrap(dist, transforms=True)
    yield "the parameters of a transform", transforms
    decomposed = decomposed_parameters(type(core))
    given = {*core.arg_constraints, *inspect.signature(type(core).__init__).parameters}
    # A family may also store what it derives from its arguments, as a HalfNormal does a Normal. Those come
    # first, so that the error, which describes the last, names an argument.
    for name, value in sorted(parameters(core).items(), key=lambda item: item[0] in given):
        if name not in decomposed and (name in given or not decomposed):
            yield f"{type(core).__name__}'s {name}, which has no registered decomposition", value


_OBSTACLES = {"reparam": _reparam_obstacles, "score": _score_obstacles, "mvd": _mvd_obstacles}


def refuse_bias(dist: Distribution, estimator: str) -> Array:
    """Zero, which raises when differentiated against a parameter for which `estimator` would be biased."""
    watched: dict[tuple[str, str], list[Any]] = {}
    for name, obstacles in _OBSTACLES.items():
        for description, values in obstacles(dist):
            watched.setdefault((name, description), []).append(values)
    labels = list(watched)

    def check(perturbed: set[tuple[str, str]]) -> None:
        blocked = dict(label for label in labels if label in perturbed)
        if estimator in blocked:
            able = " or ".join(repr(name) for name in _OBSTACLES if name not in blocked)
            advice = f"use estimator={able}" if able else "no estimator can differentiate all that is asked"
            raise GoalwardError(
                f"{estimator!r} cannot differentiate {blocked[estimator]}; {advice}, "
                "or hold it constant with jax.lax.stop_gradient"
            )

    return tripwire(watched, check)
