"""What a learner is made of, and what it learns from."""

import math
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax import Array

from goalward.layers import MLP
from goalward.networks.building import build_actor, build_critic
from goalward.networks.critics import Critic, Situation, Sizes
from goalward.settings.custom import Custom
from goalward.settings.schema import Settings


class Batch(NamedTuple):
    """Replayed steps, with their rewards already shaped."""

    situation: Situation
    action: Any
    reward: Any
    discount: Any
    """γ, or 0 at a termination."""
    next_situation: Situation
    lowest: Any
    highest: Any
    """The range that a target is clipped to."""


class Networks(NamedTuple):
    actor: MLP
    critics: tuple[Critic, ...]


class Learner(NamedTuple):
    online: Networks
    target: Networks
    average_actor: MLP
    """The actor that is evaluated and saved."""
    log_temperature: Array
    actor_moments: optax.OptState
    critic_moments: optax.OptState
    key: Array


def weights(tree: Any) -> Any:
    """The learned leaves alone. A user's module may also hold functions and counts."""
    return eqx.filter(tree, eqx.is_inexact_array)


def new_learner(settings: Settings, sizes: Sizes, custom: Custom, offset: bool, key: Array) -> Learner:
    key, actor_key, *critic_keys = jax.random.split(key, 3 if settings.agent == "ddpg" else 4)
    actor = build_actor(settings, sizes, actor_key)
    critics = tuple(build_critic(settings, sizes, custom, offset, key) for key in critic_keys)
    log_temperature = jnp.full((), math.log(settings.temperature), jnp.float32)
    adam = optax.scale_by_adam()
    return Learner(
        online=Networks(actor, critics),
        target=Networks(actor, critics),
        average_actor=actor,
        log_temperature=log_temperature,
        actor_moments=adam.init((actor, log_temperature)),
        critic_moments=adam.init(weights(critics)),
        key=key,
    )
