"""Building the actor and a critic that the settings name."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from goalward.layers import MLP
from goalward.networks.baselines import BilinearNetwork, PlainNetwork
from goalward.networks.critics import Critic, DistanceCritic, Encoder, FreeCritic, PotentialWeight, Sizes
from goalward.quasimetrics import IQE, MRN, PQE, DeepNorm, WideNorm
from goalward.settings.custom import Custom
from goalward.settings.schema import Settings

# Each head, and its sizes, as multiples of `head_width`, at which all have about as many parameters.
HEADS: dict[str, tuple[Callable[..., Any], dict[str, float]]] = {
    "mrn": (MRN, {"hidden": 1}),
    "iqe": (IQE, {"hidden": 1.5}),
    "pqe": (PQE, {"hidden": 1.5}),
    "deep-norm": (DeepNorm, {"hidden": 1, "width": 0.94}),
    "wide-norm": (WideNorm, {"hidden": 1, "components": 0.28}),
}
NETWORKS: dict[str, Callable[..., Any]] = {"bilinear": BilinearNetwork, "mlp": PlainNetwork}


def build_actor(settings: Settings, sizes: Sizes, key: Array) -> MLP:
    outputs = sizes.action * (2 if settings.agent == "sac" else 1)
    return MLP([sizes.state + sizes.goal, *settings.actor_layers, outputs], key=key)


def build_critic(settings: Settings, sizes: Sizes, custom: Custom, offset: bool, key: Array) -> Critic:
    """`offset` gives a distance critic a learned ceiling, for tasks whose values may turn out to exceed 0."""
    widths, norm = settings.critic_layers, settings.layer_norm

    def weight(features: int) -> PotentialWeight | None:
        return PotentialWeight(features) if settings.shaping == "distance" else None

    if custom.critic is not None:
        return FreeCritic(custom.critic(sizes, key=key), weight(sizes.state + sizes.goal), sizes.state)
    if custom.head is None and settings.critic in NETWORKS:
        network = NETWORKS[settings.critic](sizes, widths, norm, key=key)
        return FreeCritic(network, weight(sizes.state + sizes.goal), sizes.state)
    action_key, goal_key, head_key = jax.random.split(key, 3)
    return DistanceCritic(
        from_action=Encoder(sizes.state + sizes.action, widths, norm, key=action_key),
        from_goal=Encoder(sizes.state + sizes.goal, widths, norm, key=goal_key),
        head=custom.head(widths[-1], key=head_key) if custom.head else _head(settings, head_key),
        weight=weight(widths[-1]),
        offset=jnp.zeros(()) if offset else None,
        state_size=sizes.state,
    )


def _head(settings: Settings, key: Array) -> Callable[[Array, Array], Array]:
    (head, multiples), width = HEADS[settings.critic], settings.head_width
    sizes = {name: max(round(width * multiple), 1) for name, multiple in multiples.items()} if width else {}
    return head(settings.critic_layers[-1], key=key, **sizes)
