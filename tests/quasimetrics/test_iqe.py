"""IQE against a union of intervals measured by brute force."""

import itertools

import jax
import numpy as np
import pytest
from scipy.special import expit

from goalward.quasimetrics import IQE
from goalward.quasimetrics.iqe import union_length


def covered_length(starts, ends):
    """Cut the line at every endpoint, and add up the pieces whose middle some interval covers."""
    cuts = itertools.pairwise(sorted([*starts, *ends]))
    return sum(b - a for a, b in cuts if np.any((starts < (a + b) / 2) & ((a + b) / 2 < ends)))


def test_every_arrangement_of_three_intervals_with_ties():
    cases = np.array(list(itertools.product(range(4), repeat=6)), dtype=np.float32)
    expected = [covered_length(case[:3], case[3:]) for case in cases]
    np.testing.assert_array_equal(jax.jit(union_length)(list(cases.T[:3]), list(cases.T[3:])), expected)


@pytest.mark.parametrize("intervals", [1, 5])
def test_the_head_is_the_maxmean_of_its_unions(intervals):
    head = IQE(6, key=jax.random.key(0), hidden=16, components=3, intervals=intervals)
    x, y = np.random.default_rng(0).normal(size=(2, 40, 6)).astype(np.float32)
    u, v = (np.asarray(head.embed(latent), dtype=float).reshape(40, intervals, 3) for latent in (x, y))
    unions = np.array([[covered_length(u[n, :, i], v[n, :, i]) for i in range(3)] for n in range(40)])
    alpha = expit(float(head.combine.logit))
    expected = alpha * unions.max(axis=1) + (1 - alpha) * unions.mean(axis=1)
    np.testing.assert_allclose(jax.jit(IQE.__call__)(head, x, y), expected, atol=1e-6)


def test_the_gradient_matches_finite_differences():
    cases = np.random.default_rng(0).normal(size=(30, 8)).astype(np.float32).astype(float)
    gradient = jax.jit(jax.vmap(jax.grad(lambda case: union_length(list(case[:4]), list(case[4:])))))(cases)

    def length(case):
        return covered_length(case[:4], case[4:])

    expected = [[(length(case + h) - length(case - h)) / 2e-7 for h in 1e-7 * np.eye(8)] for case in cases]
    np.testing.assert_allclose(gradient, expected, atol=1e-6)
