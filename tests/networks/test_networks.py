import jax
import numpy as np
import pytest

from goalward.envs.builtin import TASKS
from goalward.envs.layout import Observation
from goalward.networks.building import build_critic
from goalward.networks.critics import Situation, Sizes
from goalward.networks.scaling import Moments, Scaling
from goalward.settings.custom import Custom
from goalward.settings.resolve import resolve
from goalward.settings.schema import CRITICS


def push_critic(offset=False, **given):
    settings = resolve({"env": "FetchPush", **given}, TASKS["FetchPush"].traits)
    sizes = Sizes(25, 4, 6 if settings.relative_goal else 3)
    return lambda: build_critic(settings, sizes, Custom(), offset, jax.random.key(0))


def parameters(**given):
    return sum(leaf.size for leaf in jax.tree.leaves(jax.eval_shape(push_critic(**given))))


def test_the_papers_critic_has_the_published_size():
    assert parameters(preset="paper") == 140_656


@pytest.mark.parametrize("critic", CRITICS)
def test_fast_critics_are_about_one_size(critic):
    assert parameters(critic=critic) == pytest.approx(parameters(critic="mrn"), rel=0.07)


def test_a_distance_critic_stays_under_its_weighted_potential_unless_it_is_uncapped():
    critic, rng = jax.jit(push_critic(offset=True))(), np.random.default_rng(0)
    critic = jax.tree.map(lambda leaf: leaf if leaf is not critic.offset else leaf + 1, critic)
    inputs, actions, potential = (
        rng.normal(size=(200, 31)),
        rng.uniform(-1, 1, (200, 4)),
        -rng.uniform(0, 50, 200),
    )
    values = jax.jit(jax.vmap(lambda situation, action: critic(situation, action)))
    capped, free = (
        values(Situation(inputs, potential, np.full(200, flag)), actions) for flag in (True, False)
    )
    assert np.all(capped <= 0.95 * potential)
    np.testing.assert_allclose(free - capped, 10, atol=1e-4)


def test_running_moments_are_exact_far_from_the_origin():
    values = np.random.default_rng(0).normal(1e6, 0.01, (1000, 3))
    moments = Moments(0, np.zeros(3), np.ones(3))
    for part in np.split(values, [1, 300, 310]):
        moments = moments.including(part)
    np.testing.assert_allclose(moments.mean, values.mean(axis=0), rtol=1e-12)
    np.testing.assert_allclose(moments.variance, values.var(axis=0), rtol=1e-5)


@pytest.mark.parametrize("shape", [(5000, 20), (3, 40_000), (70, 30, 20)])
def test_a_large_batch_is_scaled_like_its_rows(shape):
    rng, width = np.random.default_rng(0), shape[-1] + 4
    observation = Observation(rng.normal(size=shape), *rng.normal(size=(2, *shape[:-1], 2)))
    mean, std = rng.normal(size=width), rng.uniform(0.1, 1, width)
    state, achieved, goal = observation
    expected = np.clip((np.concatenate([state, goal, goal - achieved], axis=-1) - mean) / std, -5, 5)
    np.testing.assert_allclose(Scaling(mean, std, "difference", None, True)(observation), expected, rtol=1e-6)
