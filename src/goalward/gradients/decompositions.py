"""The measure-valued derivative of each parameter: ∂/∂θ E f(X) = E[c·(f(X⁺) − f(X⁻))].

A decomposition is handed draws x of the distribution. Building X⁺ and X⁻ from x and shared noise is the
coupling, and a side that is x itself costs no evaluation of f. E, E′ below are Exp(1).
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, random
from jax.typing import ArrayLike
from numpyro import distributions as dists

from goalward.errors import GoalwardError, unknown_name


class Triple(NamedTuple):
    """c, X⁺ and X⁻ for every coordinate. Each broadcasts against the draws, and c may be random."""

    weight: ArrayLike
    plus: ArrayLike
    minus: ArrayLike


Decomposition = Callable[[Any, Array, Array], Triple]

# By exact type, since a subclass (Chi2, of Gamma) may store other parameters.
DECOMPOSITIONS: dict[tuple[type, str], Decomposition] = {}


def register(family: type[dists.Distribution], parameter: str) -> Callable[[Decomposition], Decomposition]:
    """Decorate `decomposition(dist, x, key) -> Triple` to give a univariate family's parameter an MVD.

    `x` holds draws of `dist`, with leading axes of its own; draw any further noise in `x.shape`.
    A later registration replaces an earlier one.
    """
    if dists.Distribution not in getattr(family, "__mro__", ()):
        raise GoalwardError(
            f"register takes a NumPyro distribution class, such as BernoulliProbs, not {family!r}"
        )
    if parameter not in (stored := sorted(family.gather_pytree_data_fields())):
        raise unknown_name(f"{family.__name__} parameter", parameter, stored)

    def add(decomposition: Decomposition) -> Decomposition:
        DECOMPOSITIONS[family, parameter] = decomposition
        return decomposition

    return add


def decomposed_parameters(family: type) -> set[str]:
    """The parameters of `family` that `mvd` can differentiate."""
    if family is dists.MultivariateNormal:
        return {"loc", "scale_tril"}
    return {parameter for registered, parameter in DECOMPOSITIONS if registered is family}


def rayleigh(key: Array, shape: tuple[int, ...]) -> Array:
    """W = √(2E), the Weibull(√2, 2) variable on each side of a Normal's derivative in its mean."""
    return jnp.sqrt(2 * random.exponential(key, shape))


def chi3_step(dist: dists.Normal, x: Array, key: Array) -> Array:
    """σR, with R = √(z² + W²) ~ χ₃ built on the draw's own standard z."""
    z = (x - dist.loc) / dist.scale
    # Not `hypot`: XLA repeats its many cheap steps for every altered copy of the draw, but not a square root.
    return dist.scale * jnp.sqrt(z**2 + 2 * random.exponential(key, x.shape))


@register(dists.Normal, "loc")
def _normal_loc(dist: dists.Normal, x: Array, key: Array) -> Triple:
    step = dist.scale * rayleigh(key, x.shape)
    return Triple(1 / (dist.scale * math.sqrt(2 * math.pi)), dist.loc + step, dist.loc - step)


@register(dists.Normal, "scale")
def _normal_scale(dist: dists.Normal, x: Array, key: Array) -> Triple:
    """A double-sided Maxwell M = ±√χ²₃ against M·U, which is Normal."""
    rayleigh_key, uniform_key = random.split(key)
    step = jnp.copysign(chi3_step(dist, x, rayleigh_key), x - dist.loc)
    return Triple(1 / dist.scale, dist.loc + step, dist.loc + step * random.uniform(uniform_key, x.shape))


def probability_slope(dist: Any) -> ArrayLike:
    """The derivative of the probability of success against the stored parameter, be it a logit or itself."""
    if "logits" not in dist.arg_constraints:
        return 1.0
    return jax.nn.sigmoid(dist.logits) * jax.nn.sigmoid(-dist.logits)


@register(dists.BernoulliProbs, "probs")
@register(dists.BernoulliLogits, "logits")
def _bernoulli(dist: Any, x: Array, key: Array) -> Triple:
    return Triple(probability_slope(dist), 1, 0)


@register(dists.BinomialProbs, "probs")
@register(dists.BinomialLogits, "logits")
def _binomial(dist: Any, x: Array, key: Array) -> Triple:
    """Forgetting one of the n trials, which was a success with chance x/n, leaves Bin(n − 1, p)."""
    others = x - (random.uniform(key, x.shape) * dist.total_count < x)
    with_success = jnp.minimum(others + 1, dist.total_count)  # stays in the support when n = 0
    return Triple(dist.total_count * probability_slope(dist), with_success, others)


@register(dists.GeometricProbs, "probs")
@register(dists.GeometricLogits, "logits")
def _geometric(dist: Any, x: Array, key: Array) -> Triple:
    weight = 1 / dist.probs if "probs" in dist.arg_constraints else jax.nn.sigmoid(-dist.logits)
    return Triple(weight, x, x + dist.expand(x.shape).sample(key) + 1)


@register(dists.CategoricalLogits, "logits")
def _categorical_logits(dist: dists.CategoricalLogits, x: Array, key: Array) -> Triple:
    """Class k against X given X ≠ k, which is the best class but k after adding Gumbel noise."""
    classes = jnp.arange(dist.logits.shape[-1])
    noisy = dist.logits + random.gumbel(key, (*x.shape, len(classes)))
    best = noisy.argmax(-1, keepdims=True)
    second = jnp.where(classes == best, -jnp.inf, noisy).argmax(-1, keepdims=True)
    others = jnp.where((classes == best) & (dist.probs < 1), second, best)
    # A masked class has no weight, and f may not be defined there.
    return Triple(dist.probs * (1 - dist.probs), jnp.where(dist.probs > 0, classes, best), others)


@register(dists.CategoricalProbs, "probs")
def _categorical_probs(dist: dists.CategoricalProbs, x: Array, key: Array) -> Triple:
    """Class k against X: the derivative when the probabilities are kept summing to one."""
    return Triple(1.0, jnp.arange(dist.probs.shape[-1]), x[..., None])


@register(dists.Poisson, "rate")
def _poisson_rate(dist: dists.Poisson, x: Array, key: Array) -> Triple:
    return Triple(1.0, x + 1, x)


@register(dists.Exponential, "rate")
@register(dists.Gamma, "rate")
def _gamma_rate(dist: Any, x: Array, key: Array) -> Triple:
    """The weight α/β is the mean; an Exponential is the case α = 1."""
    return Triple(dist.mean, x, x + random.exponential(key, x.shape) / dist.rate)


@register(dists.Gamma, "concentration")
def _gamma_concentration(dist: dists.Gamma, x: Array, key: Array) -> Triple:
    """A jump Y ~ Γ(½, 1) = Z²/2, weighted by √(π/Y) into the Gamma process's Lévy measure e⁻ʸ/y."""
    jump = random.normal(key, x.shape) ** 2 / 2
    jump = jnp.maximum(jump, jnp.finfo(jump.dtype).eps ** 2)
    return Triple(jnp.sqrt(math.pi / jump), x + jump / dist.rate, x)


# The weight above has no mean, so its two sides converge only as a coupled difference.
NEEDS_COUPLING = {_gamma_concentration}


@register(dists.Weibull, "scale")
def _weibull_scale(dist: dists.Weibull, x: Array, key: Array) -> Triple:
    """x = λE^(1/k), against λ(E + E′)^(1/k)."""
    total = (x / dist.scale) ** dist.concentration + random.exponential(key, x.shape)
    return Triple(dist.concentration / dist.scale, dist.scale * total ** (1 / dist.concentration), x)


@register(dists.Laplace, "loc")
def _laplace_loc(dist: dists.Laplace, x: Array, key: Array) -> Triple:
    step = jnp.abs(x - dist.loc)
    return Triple(1 / (2 * dist.scale), dist.loc + step, dist.loc - step)


@register(dists.Laplace, "scale")
def _laplace_scale(dist: dists.Laplace, x: Array, key: Array) -> Triple:
    outwards = jnp.copysign(dist.scale * random.exponential(key, x.shape), x - dist.loc)
    return Triple(1 / dist.scale, x + outwards, x)


@register(dists.Uniform, "high")
def _uniform_high(dist: dists.Uniform, x: Array, key: Array) -> Triple:
    return Triple(1 / (dist.high - dist.low), dist.high, x)


@register(dists.Uniform, "low")
def _uniform_low(dist: dists.Uniform, x: Array, key: Array) -> Triple:
    return Triple(1 / (dist.high - dist.low), x, dist.low)
