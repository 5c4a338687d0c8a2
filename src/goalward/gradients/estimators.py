"""`expectation`, the one entry point to the three estimators."""

import numbers
from collections.abc import Callable

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from numpyro.distributions import Distribution
from numpyro.util import is_prng_key

from goalward.errors import GoalwardError, unknown_name
from goalward.gradients.mvd import mvd
from goalward.gradients.obstacles import refuse_bias
from goalward.gradients.reparam import reparam
from goalward.gradients.score import score

ESTIMATORS = ("reparam", "score", "mvd")
FORMS = ("compact", "paper")


def expectation(
    f: Callable[[Array], ArrayLike],
    dist: Distribution,
    key: Array,
    estimator: str = "mvd",
    samples: int = 1,
    *,
    baseline: ArrayLike | None = None,
    form: str = "compact",
    coupled: bool = True,
    coordinates: int | None = None,
) -> Array:
    """An estimate of E f(x), x ~ dist, whose derivative is an unbiased estimate of that of E f(x).

    Gradients reach the distribution's parameters through the estimator, and whatever `f` closes over
    through f at the draws. An estimator ignores the other estimators' options.

    Args:
        f: From one whole draw, shaped as `dist.sample(key)`, to a scalar. Outside JAX, see `black_box`.
        dist: A NumPyro distribution.
        key: A JAX random key.
        estimator: `reparam`, `score` or `mvd`.
        samples: How many independent draws to average.
        baseline: For `score`, a scalar to subtract from f, which must not depend on the draws. By default
            it is the mean of f over the other draws, if there are any; 0.0 turns that off.
        form: For `mvd`. `compact` shares evaluations of f, 2A + 1 for a Normal with A coordinates; `paper`
            takes a positive and a negative point for each parameter, 4A for that Normal.
        coupled: For `mvd`, whether the positive and negative points share their noise. Without, the form is
            `paper`.
        coordinates: For `mvd`, differentiate only this many random coordinates of each draw, scaled up to
            stay unbiased. By default, all.

    Raises:
        GoalwardError: For a bad argument, or once a derivative is taken that would be biased.
    """
    if estimator not in ESTIMATORS:
        raise unknown_name("estimator", estimator, ESTIMATORS)
    if form not in FORMS:
        raise unknown_name("form", form, FORMS)
    if not isinstance(dist, Distribution):
        raise GoalwardError(f"dist must be a NumPyro distribution, not {type(dist).__name__}")
    if not is_prng_key(key):
        raise GoalwardError("key must be one JAX random key, such as jax.random.key(0)")
    _check_count("samples", samples)
    if coordinates is not None:
        _check_count("coordinates", coordinates)
    if baseline is not None and not (eqx.is_array_like(baseline) and jnp.shape(baseline) == ()):
        raise GoalwardError(f"baseline must be one number or None, not {baseline!r}")

    # First, so that a biased derivative is refused before any of it is traced.
    zero = refuse_bias(dist, estimator)
    if estimator == "reparam":
        return zero + reparam(f, dist, key, samples)
    if estimator == "score":
        return zero + score(f, dist, key, samples, baseline)
    compact = form == "compact"
    return zero + mvd(f, dist, key, samples, coupled=coupled, compact=compact, coordinates=coordinates)


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, numbers.Integral) or int(count) < 1:
        raise GoalwardError(f"{name} must be a whole number from 1 up, and static under jit, not {count!r}")
