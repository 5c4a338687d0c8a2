"""Train with a whole critic, and a potential, of your own."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from puck import make_env

import goalward


class Plain(eqx.Module):
    """(state, action, goal) ↦ Q, for one example."""

    network: eqx.nn.MLP

    def __init__(self, sizes, *, key):
        inputs = sizes.state + sizes.action + sizes.goal
        self.network = eqx.nn.MLP(inputs, "scalar", width_size=64, depth=2, key=key)

    def __call__(self, state, action, goal):
        return self.network(jnp.concatenate([state, action, goal]))


def potential(states, achieved, desired):
    """A guess at the value of each row: −1 for each step left, at the puck's top speed along each axis."""
    return -np.maximum(np.abs(desired - achieved).max(axis=1) - 0.1, 0) / 0.17


run = goalward.train(make_env, critic=Plain, potential=potential, steps=20_000, stop_at=0.9, eval_every=2000)
print(f"success {run.metrics[-1]['success_rate']:.0%} after {run.metrics[-1]['steps']:,} steps")
