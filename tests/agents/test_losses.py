import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from goalward.agents.losses import actor_loss, log_density, td_target
from goalward.agents.state import Batch, new_learner
from goalward.networks.critics import Situation, Sizes
from goalward.settings.custom import Custom
from goalward.settings.presets import Traits
from goalward.settings.resolve import resolve

SMALL = {"env": "Task", "actor_layers": (8,), "critic_layers": (8,), "temperature": 0.05}
SAC = resolve(SMALL, Traits("plain", actions=2))
SITUATION = Situation(jnp.array([0.3, -1.0, 0.5]), jnp.zeros(()), jnp.array(False))


def learner_of(settings):
    return jax.jit(functools.partial(new_learner, settings, Sizes(3, 2, 0), Custom(), False))(
        jax.random.key(1)
    )


def test_the_squashed_density_is_the_change_of_variables():
    u, mean, std = np.array([0.4, -2.0]), np.array([0.1, -1.0]), np.array([0.5, 2.0])
    expected = np.sum(stats.norm.logpdf(u, mean, std) - np.log(1 - np.tanh(u) ** 2))
    assert log_density(u, mean, std) == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(log_density(np.array([40.0]), np.zeros(1), np.ones(1)))


def test_the_three_estimators_agree_on_the_mean_actor_gradient():
    learner, draws = learner_of(SAC), 40_000
    (actor, critics), keys = learner.online, jax.random.split(jax.random.key(0), draws)
    batch = jax.vmap(lambda x: SITUATION._replace(inputs=x))(jax.random.normal(keys[0], (4, 3)))

    def gradients(**changes):
        loss = functools.partial(actor_loss, dataclasses.replace(SAC, **changes), critics)

        def batch_loss(actor, key):
            each = jax.vmap(loss, (None, 0, None, 0))
            return each(
                (actor, learner.log_temperature), batch, jnp.zeros(2), jax.random.split(key, 4)
            ).mean()

        found = jax.jit(jax.vmap(lambda key: jax.grad(batch_loss)(actor, key).layers[-1].bias))(keys)
        return np.mean(found, axis=0), np.std(found, axis=0) / np.sqrt(draws)

    expected, error = gradients(gradient="reparam")
    for changes in ({"gradient": "score"}, {"gradient": "mvd"}, {"gradient": "mvd", "mvd_coordinates": 1}):
        mean, its_error = gradients(**changes)
        allowed = 4 * np.hypot(error, its_error)
        assert np.all(np.abs(mean - expected) < allowed)
        assert np.linalg.norm(allowed) < 0.2 * np.linalg.norm(expected)


def test_the_target_bootstraps_from_the_lesser_twin_and_is_projected():
    settings = dataclasses.replace(SAC, agent="td3")
    learner = learner_of(settings)
    action = jnp.tanh(learner.target.actor(SITUATION.inputs))
    least = min(float(critic(SITUATION, action)) for critic in learner.target.critics)

    def target(discount, lowest=-jnp.inf, highest=jnp.inf):
        step = Batch(SITUATION, action, -1.0, discount, SITUATION, lowest, highest)
        return float(td_target(settings, True, learner, step, jnp.zeros(2)))

    assert target(0.9) == pytest.approx(-1 + 0.9 * least, abs=1e-6)
    assert (target(0.0), target(0.9, lowest=5.0), target(0.9, highest=-7.0)) == (-1, 5, -7)
