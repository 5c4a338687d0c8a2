"""The exact LQR against published values, and its Monte Carlo gradients against the exact one."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest

from goalward.errors import GoalwardError
from goalward.gradients import ESTIMATORS
from goalward.studies import lqr
from goalward.studies.lqr_estimates import Ripple, errors, policy_gradient, rollout

EXPECTED = json.loads(Path(__file__).with_name("lqr_expected.json").read_text())
SMALL = lqr.System(
    np.array([[1.1, 0.2], [0, 0.9]]),
    np.array([[0.0], [1]]),
    np.eye(2),
    np.array([[0.5]]),
    0.5,
    0.9,
    np.array([1, -0.5]),
)
SMALL_GAIN = np.array([[1, 0.7]])


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


@pytest.mark.parametrize("name", EXPECTED)
def test_the_four_systems_match_their_reference_values(name):
    system, gain, _, _ = lqr.load(name)
    best = lqr.optimal_gain(system)
    found = [*lqr.return_and_gradient(system, gain), best, lqr.return_and_gradient(system, best)[0]]
    for value, key in zip(
        found, ("initial_return", "initial_gradient", "optimal_gain", "optimal_return"), strict=True
    ):
        np.testing.assert_allclose(value, EXPECTED[name][key], rtol=1e-7)


def test_a_small_system():
    value, gradient = lqr.return_and_gradient(SMALL, SMALL_GAIN)
    q = lqr.true_critic(SMALL, SMALL_GAIN).q(SMALL.start, np.array([0.3]))
    np.testing.assert_allclose(
        [value, q, *gradient[0]], [-13.70434394, -14.53596883, -3.74100486, 6.27117309]
    )
    np.testing.assert_allclose(lqr.return_and_gradient(SMALL, lqr.optimal_gain(SMALL))[1], 0, atol=1e-9)


def test_stability_is_the_spectral_radius_test():
    gains = np.random.default_rng(0).normal(SMALL_GAIN, 1, (200, 1, 2))
    expected = np.abs(np.linalg.eigvals(SMALL.A - SMALL.B @ gains)).max(1) < SMALL.gamma**-0.5
    assert 0 < expected.sum() < len(gains)
    np.testing.assert_array_equal(
        jax.jit(jax.vmap(lambda gain: lqr.true_critic(SMALL, gain).stable))(gains), expected
    )
    with pytest.raises(GoalwardError, match="unstable"):
        lqr.return_and_gradient(SMALL, gains[~expected][0])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimates_are_unbiased(estimator, monkeypatch):
    monkeypatch.setattr("goalward.studies.lqr_estimates.HORIZON", 100)
    critic = lqr.true_critic(SMALL, SMALL_GAIN)

    def estimate(keys):
        return policy_gradient(critic, SMALL_GAIN, rollout(SMALL, SMALL_GAIN, keys[0]), keys[1], estimator)

    draws = np.asarray(jax.jit(jax.vmap(estimate))(jax.random.split(jax.random.key(0), (2000, 2))))
    exact = lqr.return_and_gradient(SMALL, SMALL_GAIN)[1]
    assert (np.abs(draws.mean(0) - exact) < 4 * draws.std(0) / np.sqrt(len(draws))).all()


@pytest.mark.parametrize(("frozen", "correlation"), [(True, 1), (False, 0)])
def test_a_frozen_error_is_one_smooth_function_and_a_redrawn_one_is_not(frozen, correlation):
    ripple = Ripple(0.1, 3.0, frozen, jax.random.key(0))
    actions = np.random.default_rng(0).normal(size=(2, 4000, 2))
    actions[1] = actions[0] + 1e-4
    here, nearby = jax.jit(jax.vmap(jax.vmap(lambda action: ripple.added_to(10.0, action))))(actions)
    assert np.corrcoef(here, nearby)[0, 1] == pytest.approx(correlation, abs=0.06)
    assert np.std(here) == pytest.approx(0.5**0.5, rel=0.05)


def test_errors_separate_length_from_direction():
    found = errors(np.array([[[6.0, 8]], [[-4, 3]]]), np.array([[3.0, 4]]))
    np.testing.assert_allclose([found["relative_error"], found["cosine_distance"]], [[1, 0], [0, 1]])
