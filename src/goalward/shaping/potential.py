"""The two potentials: the paper's, of an angle, and the sound one, of a lower bound on the steps left."""

import numpy as np
from numpy.typing import ArrayLike


def cost(steps: ArrayLike, gamma: float) -> np.ndarray:
    """c(k) = (1 − γᵏ)/(1 − γ): what k steps without success cost."""
    return (1 - np.power(gamma, steps)) / (1 - gamma)


def steps_costing(total: np.ndarray, gamma: float) -> np.ndarray:
    """The inverse of `cost`: 0 for no cost, and infinity from 1/(1 − γ) on."""
    with np.errstate(divide="ignore"):
        return np.abs(np.log(np.clip(1 - (1 - gamma) * total, 0, 1)) / np.log(gamma))


def steps_left(distance: np.ndarray, tolerance: float, eta: float) -> np.ndarray:
    """k = (d − ε)₊/η: the fewest steps to the goal, if a step shrinks the distance by at most η."""
    return np.maximum(distance - tolerance, 0) / eta


def distance_potential(steps: np.ndarray, gamma: float) -> np.ndarray:
    """φ(s, g) = −c((k − 1)₊). The step that arrives is paid as a success, hence the − 1."""
    return -cost(np.maximum(steps - 1, 0), gamma)


def arccos_distance(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """The paper's d: the angle between two goal vectors over π. It is 0 where either is the origin."""
    norms = np.linalg.norm(achieved, axis=-1) * np.linalg.norm(goal, axis=-1)
    cosine = np.divide(np.sum(achieved * goal, axis=-1), norms, out=np.ones_like(norms), where=norms > 0)
    return np.arccos(np.clip(cosine, -1, 1)) / np.pi


def arccos_potential(achieved: np.ndarray, goal: np.ndarray, eta: float, gamma: float) -> np.ndarray:
    """The paper's φ(s, a, g) = −c(d/η), where `achieved` is the goal achieved after the step."""
    return -cost(arccos_distance(achieved, goal) / eta, gamma)


def shaping_term(
    potential: np.ndarray, next_potential: np.ndarray, terminated: np.ndarray, gamma: float
) -> np.ndarray:
    """Eq. 6: F = γφ′ − φ, with φ′ = 0 at a termination."""
    return gamma * np.where(terminated, 0, next_potential) - potential


def lowest_value(potential: np.ndarray, gamma: float, least_reward: float = -1) -> np.ndarray:
    """Eq. 12: with F added to a reward of at least −1, no value lies below −1/(1 − γ) − φ."""
    return least_reward / (1 - gamma) - potential
