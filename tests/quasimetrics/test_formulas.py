"""Each head against its published equation, written out for one pair in NumPy."""

import jax
import numpy as np
import pytest
from scipy.special import expit

from goalward.quasimetrics import MRN, PQE, DeepNorm, WideNorm


def plus(x):
    return np.maximum(x, 0)


def embed(network, x):
    first, last = network.layers
    return plus(x @ first.weight + first.bias) @ last.weight + last.bias


def max_mean(head, components):
    alpha = expit(head.combine.logit)
    return alpha * np.max(components) + (1 - alpha) * np.mean(components)


def mrn(head, x, y):
    symmetric = embed(head.symmetric, x) - embed(head.symmetric, y)
    asymmetric = embed(head.asymmetric, x) - embed(head.asymmetric, y)
    return np.linalg.norm(symmetric) / np.sqrt(len(symmetric)) + max(0, *asymmetric)


def pqe(head, x, y):
    gaps, weights = plus(embed(head.embed, x) - embed(head.embed, y)), np.exp(head.log_weights)
    return sum(w * (1 - np.exp(-head.scale * gaps[i :: len(weights)].mean())) for i, w in enumerate(weights))


def wide_norm(head, x, y):
    z = embed(head.embed, x) - embed(head.embed, y)
    matrices = np.split(np.abs(head.weight).T, head.components)
    return max_mean(head, [np.linalg.norm(w @ np.r_[plus(z), plus(-z)]) for w in matrices])


def deep_norm(head, x, y):
    z = embed(head.embed, x) - embed(head.embed, y)
    return max_mean(head, plus(np.abs(head.second).T @ plus(head.first.T @ z) + head.skip.T @ z))


@pytest.mark.parametrize(
    ("build", "formula"), [(MRN, mrn), (PQE, pqe), (WideNorm, wide_norm), (DeepNorm, deep_norm)]
)
def test_matches_its_equation(build, formula):
    random = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: build(5, key=jax.random.key(0), hidden=7))
    head = jax.tree.map(lambda leaf: random.normal(size=leaf.shape), shapes)
    x, y = random.normal(size=(2, 10, 5))
    expected = [formula(head, *pair) for pair in zip(x, y, strict=True)]
    np.testing.assert_allclose(jax.jit(build.__call__)(head, x, y), expected, rtol=1e-4)
