"""Train with a quasimetric head of your own, then load the policy without it and query the critic with it."""

import equinox as eqx
import jax.numpy as jnp
from puck import make_env

import goalward


class Uphill(eqx.Module):
    """d(x, y) = Σᵢ (f(y)ᵢ − f(x)ᵢ)₊: going up any learned coordinate costs, and going down is free."""

    embed: eqx.nn.MLP

    def __init__(self, size, *, key):
        self.embed = eqx.nn.MLP(size, 32, width_size=64, depth=1, key=key)

    def __call__(self, x, y):
        return jnp.sum(jnp.maximum(self.embed(y) - self.embed(x), 0))


run = goalward.train(make_env, head=Uphill, steps=20_000, stop_at=0.9, eval_every=2000)

policy = goalward.load(run)  # needs neither Uphill nor make_env
critic = goalward.load_critic(run, env=make_env, head=Uphill)
for x in (0.7, 0.0, -0.7):
    observation = {"observation": [0, 0], "achieved_goal": [x, 0], "desired_goal": [0.7, 0]}
    value, steps = critic.value(observation), critic.steps_to_go(observation)
    print(f"from x = {x:4}: push {policy(observation)[0]:+.2f}, value {value:.1f}, {steps:.1f} steps to go")
