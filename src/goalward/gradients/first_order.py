"""A Monte Carlo mean whose derivative against the distribution comes from an estimator's own rule.

The rule runs only when a derivative is taken, and is told which parameters it is taken against. So a
plain evaluation costs `samples` calls of f, and a constant parameter costs nothing.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from numpyro.distributions import Distribution

from goalward.errors import GoalwardError
from goalward.gradients.integrand import Integrand
from goalward.gradients.tangents import is_perturbed, sparse_jvp, tripwire

# (f, dist, dist's tangent, draws, f(draws) if known, extra) -> (f(draws), the derivative along the tangent).
# A rule evaluates f(draws) itself when it can, so that they share a batch with its other points.
Rule = Callable[[Integrand, Any, Any, Array, Array | None, Any], tuple[Array, Array]]


def _refuse_second_order(perturbed: set[str]) -> None:
    if perturbed:
        raise GoalwardError(
            "'score' and 'mvd' give first derivatives only; for a second derivative against the "
            "distribution's parameters use estimator='reparam'"
        )


def first_order_mean(rule: Rule, f: Integrand, dist: Distribution, draws: Array, extra: Any) -> Array:
    """The mean of f over `draws`. `rule` must close over no arrays; it is handed those in `extra`."""

    @jax.custom_jvp
    def mean(f: Integrand, dist: Distribution, draws: Array, extra: Any) -> Array:
        return f(draws).mean()

    def derivative(primals: Any, tangents: Any) -> tuple[Array, Array]:
        f, dist, draws, extra = primals
        f_tangent, dist_tangent, _, _ = tangents
        values, slope = None, jnp.asarray(0.0)
        if is_perturbed(f_tangent):
            values, slopes = sparse_jvp(lambda f: f(draws), f, f_tangent)
            slope = slopes.mean()
        zero = tripwire({"dist": dist}, _refuse_second_order)
        if is_perturbed(dist_tangent):
            values, dist_slope = rule(f, dist, dist_tangent, draws, values, extra)
            slope = slope + dist_slope
        value = (f(draws) if values is None else values).mean()
        return value + zero, (slope * (1 + zero)).astype(value.dtype)

    mean.defjvp(derivative, symbolic_zeros=True)
    return mean(f, dist, draws, extra)
