"""`expectation` as users call it: under JAX's transformations, with wrappers, closures and black boxes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gradients.monte_carlo import agrees, gradient_draws, run_once
from numpyro import distributions as dists
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

from goalward.gradients import ESTIMATORS, black_box, expectation, mvd

KEY = jax.random.key(0)


def squares(x):
    return jnp.sum(x**2)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_value_and_gradients_under_jit_scan_and_vmap(estimator):
    def objective(loc, scale, weight, key):
        return expectation(lambda x: weight * squares(x), dists.Normal(loc, scale), key, estimator, 3)

    def total(parameters):
        def step(_, keys):
            return None, jax.vmap(lambda key: objective(*parameters, key))(keys).mean()

        return jax.lax.scan(step, None, jax.random.split(KEY, (4, 20_000)))[1].mean()

    value, gradients = run_once(jax.value_and_grad(total), (jnp.array([1.0, -2.0]), 0.5, 3.0))
    np.testing.assert_allclose(np.hstack([value, *gradients]), [16.5, 6, -12, 6, 5.5], rtol=0.04)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_wrappers_and_broadcast_parameters(estimator):
    weights = np.arange(1.0, 13).reshape(2, 3, 2)

    def make(loc, scale):
        return dists.Normal(loc, scale).expand((3, 2)).to_event(1).mask(False).expand((2, 3))

    loc = jnp.array([[1.0], [-1.0], [0.5]])
    draws = gradient_draws(
        lambda x: jnp.sum(weights * x**2), make, (loc, 0.7), estimator=estimator, samples=2
    )
    assert agrees(draws, [*(2 * loc[:, 0] * weights.sum((0, 2))), 2 * 0.7 * weights.sum()]).all()


@pytest.mark.parametrize("estimator", ["score", "mvd"])
def test_eager_forward_and_reverse_modes_agree_on_python_numbers(estimator):
    def objective(loc):
        return expectation(lambda x: loc * jnp.sin(x), dists.Normal(loc, 1), jax.random.PRNGKey(0), estimator)

    np.testing.assert_allclose(jax.jvp(objective, (0.3,), (1.0,)), jax.value_and_grad(objective)(0.3), 1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_float64(estimator):
    def objective(loc):
        return expectation(jnp.sum, dists.Normal(loc, 1.0), KEY, estimator, 2)

    with jax.enable_x64():
        value, gradient = run_once(jax.value_and_grad(objective), jnp.zeros(2))
    assert value.dtype == gradient.dtype == np.float64


def test_a_distribution_is_differentiated_as_a_pytree():
    gradient = run_once(jax.grad(lambda dist: expectation(lambda x: x, dist, KEY)), dists.Normal(1.0, 2.0))
    assert gradient.loc == pytest.approx(1)


def test_baselines():
    def draws(**options):
        return gradient_draws(
            lambda x: x + 100, dists.Normal, (0.0, 1.0), estimator="score", samples=4, **options
        )

    none, left_out, given = draws(baseline=0.0), draws(), draws(baseline=100.0)
    assert all(agrees(each, [1, 0]).all() for each in (none, left_out, given))
    # Var[(z + b)z] = 2 + b², over four samples; the sample variance of four Normals has variance 2/3.
    assert [each[:, 0].var() for each in (none, left_out, given)] == pytest.approx(
        [2500.5, 2 / 3, 0.5], rel=0.1
    )


def test_a_baseline_may_be_traced_and_gets_no_gradient():
    def objective(loc, baseline):
        return expectation(lambda x: 7.0, dists.Normal(loc, 1.0), KEY, "score", baseline=baseline)

    assert run_once(jax.grad(objective, (0, 1)), 0.0, 7.0) == (0, 0)


def counting(batches):
    def f(x):
        batches.append(len(x))
        return np.sum(x.reshape(len(x), -1) ** 2, axis=1)

    return black_box(f)


@pytest.mark.parametrize(
    ("make", "options", "evaluations"),
    [
        (lambda p: dists.Normal(p, p), {}, 2 * 3 + 1),
        (lambda p: dists.Normal(p, p), {"form": "paper"}, 4 * 3 + 1),
        (lambda p: dists.Normal(p, 1.0), {"form": "paper"}, 2 * 3 + 1),
        (lambda p: dists.Normal(p, p), {"coordinates": 1}, 2 + 1),
        (lambda p: dists.Normal(p, p), {"estimator": "score"}, 1),
        (lambda p: dists.Normal(jnp.zeros(3), 1.0), {}, 1),
        (dists.Exponential, {}, 3 + 1),
        (dists.Bernoulli, {}, 3 + 1),
    ],
)
def test_f_is_evaluated_in_one_batch_of_the_stated_size(make, options, evaluations):
    batches = []

    def objective(parameter, key):
        return expectation(counting(batches), make(parameter), key, samples=2, **options)

    batched = jax.vmap(jax.value_and_grad(objective))
    jax.block_until_ready(run_once(batched, jnp.full((5, 3), 0.5), jax.random.split(KEY, 5)))
    assert batches == [5 * 2 * evaluations]


@pytest.mark.parametrize("estimator", ["score", "mvd"])
def test_a_scikit_learn_model(estimator):
    tree = DecisionTreeRegressor().fit([[0.0], [1.0]], [0.0, 1.0])  # a step at ½
    draws = gradient_draws(black_box(tree.predict), dists.Normal, (jnp.zeros(1), 1.0), estimator=estimator)
    assert agrees(draws, stats.norm.pdf(0.5) * np.array([1, 0.5])).all()


def test_a_black_box_with_two_arguments_in_float64():
    product = black_box(lambda state, action: (state * action).sum(1))

    def objective(loc, state):
        return expectation(lambda action: product(state, action), dists.Normal(loc, 1.0), KEY, samples=2000)

    states = np.array([[1.0, 2.0], [3.0, 4.0]])
    with jax.enable_x64():
        gradients = run_once(jax.vmap(jax.grad(objective), (None, 0)), jnp.zeros(2), states)
        np.testing.assert_allclose(gradients, states, rtol=1e-12)


@pytest.mark.parametrize("estimator", ["score", "mvd"])
def test_only_what_is_differentiated_gets_a_backward_pass(estimator):
    @jax.custom_jvp
    def critic(x):
        return jnp.sum(x)

    critic.defjvp(lambda *_: pytest.fail("the critic was differentiated"))

    def objective(loc, bonus):
        return expectation(lambda x: critic(x) + 2 * bonus, dists.Normal(loc, 1.0), KEY, estimator)

    assert run_once(jax.grad(objective, (0, 1)), jnp.zeros(2), 1.0)[1] == 2


def wide_gradient(loc):
    return jax.grad(lambda loc: expectation(squares, dists.Normal(loc, 1.0), KEY, samples=2))(loc)


def test_batches_give_the_same_gradient(monkeypatch):
    loc = jnp.linspace(-1, 1, 7)
    whole = run_once(lambda loc: wide_gradient(loc), loc)
    monkeypatch.setattr(mvd, "BATCH_NUMBERS", 30)
    np.testing.assert_allclose(run_once(lambda loc: wide_gradient(loc), loc), whole, atol=1e-5)


def test_memory_is_not_quadratic_in_the_coordinates():
    compiled = jax.jit(wide_gradient).lower(jnp.zeros(50_000)).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 100e6  # all copies at once would be 40 GB


def test_the_program_does_not_grow_with_the_coordinates():
    small, large = (jax.jit(wide_gradient).lower(jnp.zeros(size)).as_text() for size in (2, 200))
    assert small.count("\n") == large.count("\n")


def test_coupling_and_the_compact_form_each_lower_the_variance():
    def variance(**options):
        parameters = (jnp.ones(4), jnp.ones(4))
        return (
            gradient_draws(lambda x: jnp.cos(30 * x).sum() + squares(x), dists.Normal, parameters, **options)
            .var(0)
            .sum()
        )

    assert 9 * variance() < 16 * variance(form="paper") < 16 * variance(coupled=False)
