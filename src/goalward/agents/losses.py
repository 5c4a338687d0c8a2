"""The losses of DDPG, TD3 and SAC, for one replayed step. The update averages them over a batch."""

import functools
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array

from goalward.agents.state import Batch, Learner
from goalward.layers import MLP
from goalward.networks.critics import Critic, Situation
from goalward.networks.policy import LOG_STD_RANGE
from goalward.settings.schema import Settings

# TD3's smoothing of the target action, from Fujimoto et al. (2018).
_SMOOTHING, _SMOOTHING_LIMIT = 0.2, 0.5


def least_value(critics: Sequence[Critic], situation: Situation, action: Array) -> Array:
    return functools.reduce(jnp.minimum, (critic(situation, action) for critic in critics))


def gaussian(actor: MLP, situation: Situation) -> tuple[Array, Array]:
    """The mean and standard deviation of SAC's action before its tanh."""
    mean, log_std = jnp.split(actor(situation.inputs), 2)
    return mean, jnp.exp(jnp.clip(log_std, *LOG_STD_RANGE))


def log_density(u: Array, mean: Array, std: Array) -> Array:
    """log π(tanh u) for u ~ N(mean, std²), with log(1 − tanh² u) in a form that stays finite."""
    normal = -0.5 * jnp.square((u - mean) / std) - jnp.log(std) - 0.5 * math.log(2 * math.pi)
    return jnp.sum(normal - 2 * (math.log(2) - u - jax.nn.softplus(-2 * u)))


def td_target(settings: Settings, soft: bool, learner: Learner, step: Batch, noise: Array) -> Array:
    """The target of Eq. 2, projected as in Eq. 12. `soft` adds SAC's entropy bonus; `noise` is N(0, I)."""
    situation, bonus = step.next_situation, jnp.zeros(())
    if settings.agent == "sac":
        mean, std = gaussian(learner.online.actor, situation)
        action = jnp.tanh(u := mean + std * noise)
        if soft:
            bonus = -jnp.exp(learner.log_temperature) * log_density(u, mean, std)
    else:
        action = jnp.tanh(learner.target.actor(situation.inputs))
        if settings.agent == "td3":
            action = jnp.clip(
                action + jnp.clip(_SMOOTHING * noise, -_SMOOTHING_LIMIT, _SMOOTHING_LIMIT), -1, 1
            )
    value = least_value(learner.target.critics, situation, action) + bonus
    return jnp.clip(step.reward + step.discount * value, step.lowest, step.highest)


def critic_loss(critics: Sequence[Critic], step: Batch, target: Array) -> Array:
    """Eq. 2."""
    return functools.reduce(jnp.add, (jnp.square(c(step.situation, step.action) - target) for c in critics))


def actor_loss(
    settings: Settings,
    critics: Sequence[Critic],
    learned: tuple[MLP, Array],
    situation: Situation,
    noise: Array,
    key: Array,
) -> Array:
    """The loss of the actor and, for SAC, of the log temperature that is `learned` with it."""
    actor, log_temperature = learned

    def worth(critics: Sequence[Critic], u: Array) -> Array:
        action = jnp.tanh(u)
        return least_value(critics, situation, action) - settings.action_penalty * jnp.mean(action**2)

    if settings.agent != "sac":
        return -worth(critics[:1], actor(situation.inputs))

    # NumPyro takes up to a second to import, which only SAC should pay.
    from numpyro.distributions import Normal

    from goalward.gradients import expectation

    mean, std = gaussian(actor, situation)
    # The gradient of log π at a fixed action has mean zero, so following it would only add noise.
    held_mean, held_std, temperature = jax.lax.stop_gradient((mean, std, jnp.exp(log_temperature)))

    def f(u: Array) -> Array:
        return worth(critics, u) - temperature * log_density(u, held_mean, held_std)

    baseline: Array | float | None = None  # leave-one-out, which needs several samples
    if not settings.score_baseline:
        baseline = 0.0
    elif settings.gradient == "score" and settings.gradient_samples == 1:
        baseline = f(held_mean)
    objective = expectation(
        f,
        Normal(mean, std, validate_args=False),
        key,
        estimator=settings.gradient,
        samples=settings.gradient_samples,
        baseline=baseline,
        form=settings.mvd_form,
        coordinates=settings.mvd_coordinates,
    )
    entropy, target_entropy = -log_density(held_mean + held_std * noise, held_mean, held_std), -len(mean)
    return log_temperature * (entropy - target_entropy) - objective
