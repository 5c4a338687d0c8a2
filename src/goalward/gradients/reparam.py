"""The reparameterisation estimator: ∇ E f(X) = E ∇ f(X(θ, ε)), with the noise ε held fixed."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from numpyro.distributions import Distribution

from goalward.errors import GoalwardError
from goalward.gradients.integrand import Integrand
from goalward.gradients.tangents import tripwire


def reparam(f: Callable[[Array], ArrayLike], dist: Distribution, key: Array, samples: int) -> Array:
    """The mean of f over draws that move with the parameters."""
    with jax.numpy_rank_promotion("allow"):
        draws = jnp.asarray(dist.sample(key, (samples,)))
    integrand = Integrand(f, draws)
    values = integrand(draws)
    reads_draw = integrand.reads_draw

    def refuse_steps(perturbed: set[str]) -> None:
        if reads_draw and perturbed == {"draws"}:
            raise GoalwardError(
                "f changes with its draw only in steps, so 'reparam' would give a gradient of zero; "
                "use estimator='score' or 'mvd'"
            )

    return values.mean() + tripwire({"draws": draws, "values": values}, refuse_steps)
