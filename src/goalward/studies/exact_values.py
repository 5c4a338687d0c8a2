"""Exact action values of a finite MDP, for all goals at once.

Transitions are indexed [state, action, next state]; rewards, policies and values [state, action, goal]. The
discount is a number, or an array like the rewards with 0 where a step ends the episode.
"""

import numpy as np
from numpy.typing import NDArray


def expected_next(transitions: NDArray, policy: NDArray, values: NDArray) -> NDArray:
    """E Q(s′, a′, g) over s′ ~ T(s, a) and a′ ~ π(s′, g)."""
    return transitions @ (policy * values).sum(axis=1)


def policy_values(
    transitions: NDArray, rewards: NDArray, discount: float | NDArray, policy: NDArray
) -> NDArray:
    """Q^π, the solution of Eq. 13: Q = R + γ·E Q(s′, a′, g)."""
    flow = np.einsum("sag,sat->gst", discount * policy, transitions)
    earned = (policy * rewards).sum(axis=1).T
    state_values = np.linalg.solve(np.eye(len(transitions)) - flow, earned[..., None])[..., 0]
    return rewards + discount * (transitions @ state_values.T)


def optimal_values(transitions: NDArray, rewards: NDArray, discount: float | NDArray) -> NDArray:
    """Q*, by policy iteration.

    It starts from the uniform policy, which reaches every goal that can be reached, so that the equations
    stay solvable when the only discount is the end of the episode.
    """
    policy = np.full(rewards.shape, 1 / rewards.shape[1])
    while True:
        values = policy_values(transitions, rewards, discount, policy)
        gain = values.max(axis=1) - (policy * values).sum(axis=1)
        if gain.max() <= _resolution(values):
            return values
        policy = greedy(values)


def expected_steps(transitions: NDArray, hit: NDArray) -> NDArray:
    """L*: the least expected number of steps without success before the first with it."""
    return -optimal_values(transitions, hit - 1.0, 1.0 - hit)


def greedy(values: NDArray) -> NDArray:
    """The policy that takes the first best action."""
    best = values >= values.max(axis=1, keepdims=True) - _resolution(values) / 2
    return choosing(best.argmax(axis=1), values.shape[1])


def choosing(chosen: NDArray, actions: int) -> NDArray:
    """The deterministic policy that takes the action `chosen[state, goal]`."""
    return np.eye(actions)[chosen].transpose(0, 2, 1)


def _resolution(values: NDArray) -> float:
    """Values this close count as tied, so that rounding, which differs between machines, settles nothing."""
    return 1e-11 * (1 + float(np.abs(values).max()))
