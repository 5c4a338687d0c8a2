"""The score-function estimator: ∇ E f(X) = E[(f(X) − b) ∇ log p(X)], for any b independent of X."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from numpyro.distributions import Distribution

from goalward.gradients.first_order import first_order_mean
from goalward.gradients.integrand import Integrand
from goalward.gradients.tangents import detach, sparse_jvp
from goalward.gradients.wrappers import unwrap


def score(
    f: Callable[[Array], ArrayLike], dist: Distribution, key: Array, samples: int, baseline: ArrayLike | None
) -> Array:
    """The mean of f. Without a `baseline`, each draw's is the mean of f over the others."""
    with jax.numpy_rank_promotion("allow"):
        draws = jnp.asarray(detach(dist).sample(key, (samples,)))
    core = unwrap(dist, transforms=False).core
    return first_order_mean(_slope, Integrand(f, draws), core, draws, detach(baseline))


def _slope(
    f: Integrand,
    dist: Distribution,
    tangent: Distribution,
    draws: Array,
    values: Array | None,
    baseline: Array | None,
) -> tuple[Array, Array]:
    values = f(draws) if values is None else values
    samples = len(values)
    if baseline is not None:
        advantages = values - baseline
    elif samples > 1:
        advantages = (values - values.mean()) * samples / (samples - 1)
    else:
        advantages = values
    with jax.numpy_rank_promotion("allow"):
        _, scores = sparse_jvp(lambda dist: dist.log_prob(draws).reshape(samples, -1).sum(1), dist, tangent)
    return values, jnp.mean(advantages * scores)
