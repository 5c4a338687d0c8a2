"""Choose how much to advertise a clinic whose profit comes from a NumPy simulator, with a Poisson demand.

Visits are whole numbers and the simulator is outside JAX, so there is no derivative to follow. A
measure-valued derivative needs only the profit at one more visit.
"""

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.distributions import Poisson

from goalward.gradients import black_box, expectation

PLACES = np.array([4, 8, 12])  # in the morning, afternoon and evening


@black_box
def profit(visits: np.ndarray) -> np.ndarray:
    """A row is one day. Each visit served earns 3, and each one turned away costs 2."""
    served = np.minimum(visits, PLACES)
    return (3 * served - 2 * (visits - served)).sum(axis=1)


def objective(rates: jax.Array, key: jax.Array) -> jax.Array:
    """Advertising raises the rate of visits, at a cost of 1 for each."""
    return expectation(profit, Poisson(rates), key, estimator="mvd", samples=64) - rates.sum()


gradient = jax.jit(jax.grad(objective))
rates = jnp.ones(3)
for key in jax.random.split(jax.random.key(0), 300):
    rates = rates + 0.1 * gradient(rates, key)
print("best rates of visits:", np.round(rates, 1))
