"""Monte Carlo policy gradients on the LQR, from its true critic or a flawed one, and their errors."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from numpyro.distributions import Normal

from goalward.gradients import expectation
from goalward.studies.lqr import Critic, System

HORIZON = 1000
MEASURES = {"relative_error": "relative absolute error", "cosine_distance": "cosine distance"}
MODES = ("redrawn", "frozen")


class Ripple(NamedTuple):
    """The critic's error, αQ·cos(2πf·pᵀa + φ), with p ~ Dirichlet(1) and φ ~ U(0, 2π).

    If `frozen`, p and φ are drawn once from `key`. If not, they are drawn anew for every action.
    """

    amplitude: Any
    frequency: Any
    frozen: bool
    key: Array

    def added_to(self, q: Array, action: Array) -> Array:
        key = self.key
        if not self.frozen:
            # An integrand is given no key, but the low bits of its action are as good as a fresh one.
            bits = jax.lax.bitcast_convert_type(jax.lax.stop_gradient(action).sum(), jnp.uint64)
            key = random.fold_in(key, bits.astype(jnp.uint32))
        uniform = random.uniform(key, (len(action) + 1,))
        weights = jnp.log1p(-uniform[1:])
        turns = self.frequency * (weights / weights.sum()) @ action + uniform[0]
        return q + self.amplitude * jax.lax.stop_gradient(q) * jnp.cos(2 * jnp.pi * turns)


def rollout(system: System, gain: Any, key: Array) -> Array:
    """The states of one trajectory."""

    def step(state: Any, noise: Array) -> tuple[Any, Array]:
        return system.A @ state + system.B @ (noise - gain @ state), state

    return jax.lax.scan(step, system.start, system.sigma * random.normal(key, (HORIZON, len(gain))))[1]


def policy_gradient(
    critic: Critic, gain: Any, states: Array, key: Array, estimator: str, ripple: Ripple | None = None
) -> Array:
    """Σ γᵗ ∇ E Q(sₜ, a) along a trajectory, from 2A actions a state: what one MVD of the mean needs."""
    system = critic.system
    samples = 1 if estimator == "mvd" else 2 * len(gain)

    def at_state(mean: Array, state: Array, key: Array) -> Array:
        def q(action: Array) -> Array:
            exact = critic.q(state, action)
            return exact if ripple is None else ripple.added_to(exact, action)

        policy = Normal(mean, system.sigma)
        return expectation(q, policy, key, estimator, samples, baseline=critic.value(state), form="paper")

    def objective(gain: Array) -> Array:
        values = jax.vmap(at_state)(-states @ gain.T, states, random.split(key, len(states)))
        return system.gamma ** jnp.arange(len(states)) @ values

    return jax.grad(objective)(gain)


def errors(estimates: np.ndarray, exact: np.ndarray) -> dict[str, np.ndarray]:
    """The paper's two errors of gradients in the last two axes: in length and in direction."""
    lengths, length = np.linalg.norm(estimates, axis=(-2, -1)), np.linalg.norm(exact)
    cosines = np.tensordot(estimates, exact) / (lengths * length)
    return dict(zip(MEASURES, (np.abs(lengths - length) / length, 1 - cosines), strict=True))
