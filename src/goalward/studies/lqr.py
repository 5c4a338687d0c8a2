"""The discounted linear-quadratic regulator under a Gaussian policy, solved exactly. It needs float64.

s′ = As + Ba, the reward is −sᵀCs − aᵀRa, and the policy is a ~ N(−Ks, σ²I) for a gain K.
"""

import json
from importlib import resources
from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.linalg import solve_discrete_are

from goalward.errors import GoalwardError, unknown_name

SystemName = Literal["2x1", "2x2", "4x4", "6x6"]


class System(NamedTuple):
    """The dynamics, the costs, the policy's noise and the state that every trajectory starts in."""

    A: np.ndarray
    B: np.ndarray
    C: np.ndarray
    R: np.ndarray
    sigma: float
    gamma: float
    start: np.ndarray


class Experiment(NamedTuple):
    """A system, the stable but poor gain that the paper starts from, and its schedule for Adam."""

    system: System
    gain: np.ndarray
    learning_rate: float
    iterations: int


def load(name: str) -> Experiment:
    """One of the four experiments in the MVD authors' public code, named by states × actions."""
    published = json.loads(resources.files("goalward.studies").joinpath("lqr_systems.json").read_text())
    if name not in published:
        raise unknown_name("system", name, published)
    entry = published[name]
    A, B, gain = (np.array(entry[key], float) for key in ("A", "B", "initial_gain"))
    states, actions = B.shape
    system = System(A, B, 1.5 * np.eye(states), 1.2 * np.eye(actions), 0.1, 0.99, np.full(states, 9.0))
    return Experiment(system, gain, entry["adam_learning_rate"], entry["iterations"])


class Critic(NamedTuple):
    """A policy's true values: V(s) = −sᵀPs − v."""

    system: System
    P: Array
    v: Array

    def value(self, state: Any) -> Array:
        return -state @ self.P @ state - self.v

    def q(self, state: Any, action: Any) -> Array:
        A, B, C, R, _, gamma, _ = self.system
        return -state @ C @ state - action @ R @ action + gamma * self.value(A @ state + B @ action)

    @property
    def stable(self) -> Array:
        """Whether the return is finite. By Lyapunov's theorem, that is when P is positive definite."""
        return jnp.isfinite(jnp.linalg.cholesky(self.P)).all()


def _discounted_sum(F: Any, M: Any, gamma: float) -> Array:
    """The X that solves X = M + γFXFᵀ."""
    return jnp.linalg.solve(jnp.eye(M.size) - gamma * jnp.kron(F, F), M.ravel()).reshape(M.shape)


def true_critic(system: System, gain: Any) -> Critic:
    """P = C + KᵀRK + γFᵀPF with F = A − BK, and v = σ² tr(R + γBᵀPB)/(1 − γ). Meaningless unless stable."""
    A, B, C, R, sigma, gamma, _ = system
    P = _discounted_sum((A - B @ gain).T, C + gain.T @ R @ gain, gamma)
    return Critic(system, P, sigma**2 * jnp.trace(R + gamma * B.T @ P @ B) / (1 - gamma))


def return_and_gradient(system: System, gain: np.ndarray) -> tuple[float, np.ndarray]:
    """J = V(s₀) and ∇J = −2((R + γBᵀPB)K − γBᵀPA)X, where X = Σ γᵗ E sₜsₜᵀ."""
    A, B, _, R, sigma, gamma, start = system
    critic = true_critic(system, gain)
    if not critic.stable:
        raise GoalwardError("the gain is unstable: A − BK has an eigenvalue of size 1/√γ or more")
    X = _discounted_sum(
        A - B @ gain, np.outer(start, start) + gamma / (1 - gamma) * sigma**2 * B @ B.T, gamma
    )
    gradient = -2 * (R @ gain - gamma * B.T @ critic.P @ (A - B @ gain)) @ X
    return float(critic.value(start)), np.asarray(gradient)


def optimal_gain(system: System) -> np.ndarray:
    """From the Riccati equation of the system with √γ folded into its dynamics."""
    A, B, C, R, _, gamma, _ = system
    P = solve_discrete_are(np.sqrt(gamma) * A, np.sqrt(gamma) * B, C, R)
    return np.linalg.solve(R + gamma * B.T @ P @ B, gamma * B.T @ P @ A)
