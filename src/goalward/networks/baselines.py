"""The two value networks that are not quasimetrics: (state, action, goal) ↦ Q."""

from collections.abc import Sequence

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import Dense
from goalward.networks.critics import Encoder, Sizes

_BILINEAR_EMBEDDING = 16


class _Tower(eqx.Module):
    encoder: Encoder
    readout: Dense

    def __init__(self, inputs: int, widths: Sequence[int], outputs: int, norm: bool, key: Array) -> None:
        first, second = jax.random.split(key)
        self.encoder = Encoder(inputs, widths, norm, key=first)
        self.readout = Dense(widths[-1], outputs, key=second)

    def __call__(self, *inputs: Array) -> Array:
        return self.readout(self.encoder(jnp.concatenate(inputs)))


class PlainNetwork(eqx.Module):
    """An MLP on (s, a, g)."""

    tower: _Tower

    def __init__(self, sizes: Sizes, widths: Sequence[int], layer_norm: bool, *, key: Array) -> None:
        self.tower = _Tower(sum(sizes), widths, 1, layer_norm, key)

    def __call__(self, state: Array, action: Array, goal: Array) -> Array:
        return self.tower(state, action, goal)[0]


class BilinearNetwork(eqx.Module):
    """f(s, a)ᵀψ(s, g), the bilinear value network of Hong et al. (2022)."""

    from_action: _Tower
    from_goal: _Tower

    def __init__(self, sizes: Sizes, widths: Sequence[int], layer_norm: bool, *, key: Array) -> None:
        self.from_action, self.from_goal = (
            _Tower(sizes.state + other, widths, _BILINEAR_EMBEDDING, layer_norm, key)
            for other, key in zip((sizes.action, sizes.goal), jax.random.split(key), strict=True)
        )

    def __call__(self, state: Array, action: Array, goal: Array) -> Array:
        return jnp.sum(self.from_action(state, action) * self.from_goal(state, goal))
