"""Every head is a quasimetric: as built, with arbitrary parameters, and after training."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from goalward.quasimetrics import IQE, MRN, PQE, DeepNorm, WideNorm

SIZE = 12
POINTS = 24
SMALL = {
    "mrn": functools.partial(MRN, hidden=32),
    "iqe": functools.partial(IQE, hidden=32, components=4, intervals=3),
    "pqe": functools.partial(PQE, hidden=32, components=8, processes=2),
    "deep-norm": functools.partial(DeepNorm, hidden=32, width=24),
    "wide-norm": functools.partial(WideNorm, hidden=32, embedding=8, components=6),
}
every_head = pytest.mark.parametrize("name", SMALL)
every_stage = pytest.mark.parametrize("stage", ["built", "scrambled", "trained"])

# Points on a slope, where climbing costs four times as much as descending, up to 50 in all.
HEIGHTS = np.linspace(0, 1, POINTS, dtype=np.float32)
RISE = HEIGHTS[None] - HEIGHTS[:, None]
COSTS = np.maximum(50 * RISE, -12.5 * RISE)


def latents(seed):
    return np.maximum(np.random.default_rng(seed).normal(size=(POINTS, SIZE)), 0).astype(np.float32)


def pairs(points):
    return jnp.broadcast_arrays(points[:, None], points[None])


@jax.jit
def distances(head, points):
    return head(*pairs(points))


@jax.jit
def error_and_gradient(head, x, y, costs):
    return jax.value_and_grad(lambda *args: jnp.mean((args[0](*args[1:]) - costs) ** 2), (0, 1, 2))(
        head, x, y
    )


@jax.jit
def train(head):
    adam = optax.adam(2e-3)

    def update(_, carry):
        head, state = carry
        gradient = jax.grad(lambda head: jnp.mean((distances(head, latents(0)) - COSTS) ** 2))(head)
        step, state = adam.update(gradient, state)
        return optax.apply_updates(head, step), state

    return jax.lax.fori_loop(0, 1000, update, (head, adam.init(head)))[0]


@functools.cache
def head_at(name, stage):
    if stage == "built":
        return SMALL[name](SIZE, key=jax.random.key(0))
    if stage == "trained":
        return train(head_at(name, "built"))
    random = np.random.default_rng(1)
    return jax.tree.map(lambda leaf: jnp.asarray(random.normal(size=leaf.shape)), head_at(name, "built"))


@pytest.fixture(autouse=True)
def no_rank_promotion():
    with jax.numpy_rank_promotion("raise"):
        yield


@every_head
@every_stage
def test_is_a_quasimetric(name, stage):
    # Points on one line make the inequality tight, which is where a squared norm or a negative weight shows.
    line = latents(1)[0] + HEIGHTS[:, None] * latents(1)[1]
    for points in (latents(0), line, 1e-2 * latents(2), 100 * (latents(3) - latents(4))):
        d = np.asarray(distances(head_at(name, stage), points), dtype=float)
        assert d.min() >= 0
        assert not d.diagonal().any()
        assert d.max() > 0
        rounding = 1e-5 * (1 + d.max())
        assert np.all(d[:, None, :] <= d[:, :, None] + d[None, :, :] + rounding)


@every_head
@every_stage
def test_is_not_symmetric(name, stage):
    d = np.asarray(distances(head_at(name, stage), latents(0)))
    assert np.abs(d - d.T).max() > 0.01 * d.max()


@every_head
def test_learns_one_way_costs_from_0_to_50(name):
    d = np.asarray(distances(head_at(name, "trained"), latents(0)))
    best_symmetric = (COSTS + COSTS.T) / 2
    assert np.linalg.norm(d - COSTS) < np.linalg.norm(best_symmetric - COSTS) / 4
    assert d[0, -1] == pytest.approx(50, rel=0.2)
    assert d[-1, 0] == pytest.approx(12.5, rel=0.3)


@every_head
@every_stage
def test_gradients_are_finite_where_x_is_y(name, stage):
    _, gradient = error_and_gradient(head_at(name, stage), latents(0), latents(0), 1.0)
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(gradient))


@every_head
def test_every_parameter_is_used(name):
    _, (gradient, _, _) = error_and_gradient(head_at(name, "built"), latents(0), latents(1), 1.0)
    for path, leaf in jax.tree.leaves_with_path(gradient):
        # The last bias of an embedding cancels in the difference.
        assert np.any(leaf) or jax.tree_util.keystr(path).endswith("[1].bias"), path


@every_head
def test_one_pair_agrees_with_a_batch(name):
    head, points = head_at(name, "built"), latents(0)
    one = jax.jit(type(head).__call__)(head, points[2], points[5])
    assert one.shape == ()
    np.testing.assert_allclose(one, distances(head, points)[2, 5], rtol=1e-4)


def parameters(head, size, **sizes):
    shapes = jax.eval_shape(lambda: head(size, key=jax.random.key(0), **sizes))
    return sum(leaf.size for leaf in jax.tree.leaves(shapes))


@pytest.mark.parametrize("head", [IQE, PQE, DeepNorm, WideNorm])
def test_published_sizes_are_matched_to_mrn(head):
    assert parameters(head, 176) == pytest.approx(parameters(MRN, 176), rel=0.07)
    assert parameters(head, 176, hidden=88) < parameters(head, 176)
