"""A whole cycle's updates, as one compiled scan."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax import Array

from goalward.agents.losses import actor_loss, critic_loss, td_target
from goalward.agents.state import Batch, Learner, Networks, weights
from goalward.settings.schema import Settings


class Cycle:
    """A cycle's updates, compiled on first use. `soft` puts SAC's entropy bonus into the critic's target."""

    def __init__(self, settings: Settings, soft: bool, learner: Learner) -> None:
        _, self._rest = eqx.partition(learner, eqx.is_array)
        # Unlike `eqx.filter_jit`, this frees the compiled code along with the run.
        self._jitted = jax.jit(functools.partial(_cycle, settings, soft, self._rest), static_argnums=2)

    def __call__(self, learner: Learner, batches: Batch, act: bool) -> tuple[Learner, Array]:
        """The learner afterwards, and its mean critic loss or NaN. The actor learns only with `act`."""
        arrays, loss = jax.block_until_ready(self._jitted(eqx.filter(learner, eqx.is_array), batches, act))
        return eqx.combine(arrays, self._rest), loss

    def compile(self, learner: Learner, batches: Batch, act: bool) -> jax.stages.Compiled:
        """Compile now what a call with arguments of these shapes would."""
        return self._jitted.lower(eqx.filter(learner, eqx.is_array), batches, act).compile()


def _cycle(
    settings: Settings, soft: bool, rest: Learner, arrays: Learner, batches: Batch, act: bool
) -> tuple[Learner, Array]:
    """`arrays` and `rest` are the two halves of a learner, and the first is returned."""
    key, noise_key, update_key = jax.random.split(arrays.key, 3)
    # Drawn for the whole cycle at once, which costs far less than a draw in each update.
    noise = jax.random.normal(noise_key, batches.action.shape)
    draws = (batches, noise, jax.random.split(update_key, len(noise)))
    every = settings.actor_every

    def group(arrays: Learner, draws: Any) -> tuple[Learner, Array]:
        """`actor_every` updates, of which the last is the actor's too."""
        learner = eqx.combine(arrays, rest)
        for i in range(every):
            draw = jax.tree.map(lambda x, i=i: x[i], draws)
            learner, loss = _update(settings, soft, learner, *draw, act=act and i == every - 1)
        if settings.targets_move == "update":
            learner = _move_targets(learner, settings.tau)
        return eqx.filter(learner, eqx.is_array), loss

    groups = jax.tree.map(lambda x: x.reshape(-1, every, *x.shape[1:]), draws)
    arrays, losses = jax.lax.scan(group, arrays, groups)
    learner = eqx.combine(arrays, rest)
    if settings.targets_move == "cycle":
        learner = _move_targets(learner, settings.tau)
    average = optax.incremental_update(learner.online.actor, learner.average_actor, settings.averaging)
    # A ReLU or a maximum can swallow a NaN on the CPU, so the loss alone might hide a divergence.
    whole = jnp.isfinite(optax.tree.norm(weights(learner.online)))
    arrays = eqx.filter(learner._replace(average_actor=average, key=key), eqx.is_array)
    return arrays, jnp.where(whole, losses.mean(), jnp.nan)


def _update(
    settings: Settings, soft: bool, learner: Learner, batch: Batch, noise: Array, key: Array, *, act: bool
) -> tuple[Learner, Array]:
    """Both losses see the critic from before the update, so the compiler shares their goal-side work."""
    actor, critics = learner.online
    targets = jax.vmap(functools.partial(td_target, settings, soft, learner))(batch, noise)
    loss, gradient = eqx.filter_value_and_grad(_mean(critic_loss))(critics, batch, targets)
    new_critics, moments = _adam(critics, gradient, learner.critic_moments, settings.critic_lr)
    learner = learner._replace(critic_moments=moments)
    if act:
        learned, keys = (actor, learner.log_temperature), jax.random.split(key, len(noise))
        objective = _mean(functools.partial(actor_loss, settings, critics))
        gradient = jax.grad(objective)(learned, batch.situation, noise, keys)
        (actor, log_temperature), moments = _adam(learned, gradient, learner.actor_moments, settings.actor_lr)
        learner = learner._replace(log_temperature=log_temperature, actor_moments=moments)
    return learner._replace(online=Networks(actor, new_critics)), loss


def _mean(loss: Callable[..., Array]) -> Callable[..., Array]:
    """A loss of (parameters, one example), as its mean over a batch of examples."""
    return lambda parameters, *batch: jnp.mean(jax.vmap(functools.partial(loss, parameters))(*batch))


def _adam(parameters: Any, gradient: Any, moments: optax.OptState, rate: float) -> tuple[Any, optax.OptState]:
    direction, moments = optax.scale_by_adam().update(gradient, moments)
    return eqx.apply_updates(parameters, jax.tree.map(lambda x: -rate * x, direction)), moments


def _move_targets(learner: Learner, tau: float) -> Learner:
    moved = optax.incremental_update(weights(learner.online), weights(learner.target), tau)
    return learner._replace(target=eqx.combine(moved, learner.target))
