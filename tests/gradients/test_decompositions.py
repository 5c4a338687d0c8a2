"""Every decomposition, against SciPy's distributions integrated by quadrature or summed."""

import functools

import jax.numpy as jnp
import numpy as np
import pytest
from gradients.monte_carlo import agrees, central_differences, gradient_draws
from numpyro import distributions as dists
from scipy import special, stats

from goalward.errors import GoalwardError
from goalward.gradients import Triple, register
from goalward.gradients.decompositions import DECOMPOSITIONS

STEP = 0.9


def bump(x, xp=np):
    return xp.tanh(x / 2) + (x > STEP)


def f(x):
    """Two coordinates that interact, so that replacing the wrong one shows; and a step."""
    return bump(x[0], jnp) * (2 + bump(x[1], jnp))


def mean_bump(law):
    if hasattr(law, "pmf"):
        values = np.arange(200)
        return law.pmf(values) @ bump(values)
    quantiles, weights = special.roots_sh_legendre(400)
    return weights @ np.tanh(law.ppf(quantiles) / 2) + law.sf(STEP)


def categorical(weights):
    return stats.rv_discrete(values=(range(len(weights)), weights / weights.sum()))


PROBS, LOGITS = [[0.3, 0.6]], [[-0.8, 0.4]]
# The NumPyro distribution, the same law in SciPy, and the parameters of two coordinates.
FAMILIES = {
    "normal": (dists.Normal, stats.norm, [[1.8, 1.5], [0.7, 1.2]]),
    "bernoulli-probs": (dists.BernoulliProbs, stats.bernoulli, PROBS),
    "bernoulli-logits": (dists.BernoulliLogits, lambda x: stats.bernoulli(special.expit(x)), LOGITS),
    "categorical-probs": (dists.CategoricalProbs, categorical, [[[0.5, 0.2, 0.3], [0.6, 0.3, 0.1]]]),
    "categorical-logits": (
        dists.CategoricalLogits,
        lambda x: categorical(np.exp(x)),
        [[[0.5, -0.2, 0.3], [1.0, 0.0, -1.0]]],
    ),
    "binomial-probs": (lambda p: dists.Binomial(3, p), lambda p: stats.binom(3, p), PROBS),
    "binomial-logits": (
        lambda x: dists.Binomial(3, logits=x),
        lambda x: stats.binom(3, special.expit(x)),
        LOGITS,
    ),
    "poisson": (dists.Poisson, stats.poisson, [[0.7, 1.6]]),
    "geometric-probs": (dists.GeometricProbs, lambda p: stats.geom(p, loc=-1), PROBS),
    "geometric-logits": (dists.GeometricLogits, lambda x: stats.geom(special.expit(x), loc=-1), LOGITS),
    "exponential": (dists.Exponential, lambda rate: stats.expon(scale=1 / rate), [[0.7, 1.6]]),
    "gamma": (dists.Gamma, lambda shape, rate: stats.gamma(shape, scale=1 / rate), [[0.8, 2.5], [0.7, 1.6]]),
    "weibull": (lambda x: dists.Weibull(x, 1.7), lambda x: stats.weibull_min(1.7, scale=x), [[0.7, 1.6]]),
    "laplace": (dists.Laplace, stats.laplace, [[1.8, 1.5], [0.7, 1.2]]),
    "uniform": (dists.Uniform, lambda low, high: stats.uniform(low, high - low), [[-0.5, 0.2], [2.0, 1.5]]),
    "log-normal": (dists.LogNormal, lambda m, s: stats.lognorm(s, scale=np.exp(m)), [[0.6, 0.9], [0.7, 0.8]]),
}


@functools.cache
def exact(family):
    _, law, parameters = FAMILIES[family]

    def mean(*parameters):
        first, second = (mean_bump(law(*coordinate)) for coordinate in zip(*parameters, strict=True))
        return first * (2 + second)

    return central_differences(mean, parameters)


def estimates(family, **options):
    make, _, parameters = FAMILIES[family]
    return gradient_draws(f, make, tuple(map(jnp.array, parameters)), **options)


@pytest.mark.parametrize(
    ("family", "form"),
    [(family, "compact") for family in FAMILIES]
    + [(family, "paper") for family in FAMILIES if family.startswith(("normal", "bernoulli", "categorical"))],
)
def test_mean_is_exact_and_a_wrong_sign_or_constant_would_show(family, form):
    draws = estimates(family, form=form, repeats=60_000)
    assert agrees(draws, exact(family)).all()
    assert not agrees(-draws, exact(family)).any()
    assert not agrees(1.25 * draws, exact(family)).any()


@pytest.mark.parametrize("family", ["normal", "exponential"])
def test_uncoupled_is_unbiased(family):
    assert agrees(estimates(family, coupled=False), exact(family)).all()


def test_gamma_shape_needs_its_coupling():
    with pytest.raises(GoalwardError, match="only when coupled"):
        estimates("gamma", coupled=False)


@pytest.mark.parametrize("family", ["normal", "bernoulli-logits", "categorical-logits", "log-normal"])
def test_score_function_is_unbiased(family):
    assert agrees(estimates(family, estimator="score", samples=2), exact(family)).all()


@pytest.mark.parametrize("options", [{"form": "compact"}, {"form": "paper"}])
def test_one_random_coordinate_is_unbiased(options):
    draws = estimates("normal", coordinates=1, **options)
    assert agrees(draws, exact("normal")).all()
    assert ((draws[:, :2] != 0).sum(1) <= 1).all()


@pytest.fixture
def scratch_registry():
    before = dict(DECOMPOSITIONS)
    yield
    DECOMPOSITIONS.clear()
    DECOMPOSITIONS.update(before)


@pytest.mark.usefixtures("scratch_registry")
@pytest.mark.parametrize("factor", [-1.0, 1.1])
def test_a_corrupted_decomposition_fails_the_check(factor):
    sound = DECOMPOSITIONS[dists.Normal, "loc"]

    @register(dists.Normal, "loc")
    def corrupted(dist, x, key):
        weight, plus, minus = sound(dist, x, key)
        return Triple(factor * weight, plus, minus)

    assert agrees(estimates("normal"), exact("normal")).tolist() == [False, False, True, True]


@pytest.mark.usefixtures("scratch_registry")
def test_a_user_registers_a_decomposition():
    @register(dists.HalfNormal, "scale")
    def half_normal(dist, x, key):
        others = dists.Normal(0, dist.scale).expand((2, *x.shape)).sample(key)
        return Triple(1 / dist.scale, jnp.sqrt(x**2 + (others**2).sum(0)), x)

    # E x³ = 2σ³√(2/π)
    draws = gradient_draws(lambda x: x**3, dists.HalfNormal, (1.5,))
    assert agrees(draws, 6 * 1.5**2 * np.sqrt(2 / np.pi)).all()


def test_register_names_the_mistake():
    with pytest.raises(GoalwardError, match="did you mean 'scale'"):
        register(dists.HalfNormal, "scales")
    with pytest.raises(GoalwardError, match="distribution class"):
        register(dists.Bernoulli, "probs")


@pytest.mark.parametrize("form", ["compact", "paper"])
def test_masked_classes_are_never_evaluated(form):
    payoff = jnp.array([1.0, jnp.nan, 3.0])
    logits = jnp.array([0.0, -1e9, 0.0])
    draws = gradient_draws(lambda x: payoff[x], dists.CategoricalLogits, (logits,), form=form, repeats=50)
    np.testing.assert_allclose(draws.mean(0), [-0.5, 0, 0.5], atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"form": "paper"}, {"coupled": False}, {"coordinates": 2}], ids=str)
def test_full_covariance_normal(options):
    wave = np.array([[0.9, -0.6, 0.5], [0.3, 0.8, -0.4]])
    loc = np.array([0.3, -0.2, 0.5])
    lower = np.array(
        [[[1.0, 0, 0], [0.5, 0.8, 0], [-0.4, 0.3, 0.6]], [[0.7, 0, 0], [0, 1, 0], [0.6, 0, 0.9]]]
    )

    def mean(loc, lower):
        spread = np.einsum("bi,bij->bj", wave, np.tril(lower))
        return np.cos(wave.sum(0) @ loc) * np.exp(-(spread**2).sum() / 2)

    draws = gradient_draws(
        lambda x: jnp.cos(jnp.sum(wave * x)),
        lambda loc, lower: dists.MultivariateNormal(loc, scale_tril=lower),
        (jnp.array(loc), jnp.array(lower)),
        **options,
    )
    truth = central_differences(mean, [loc, lower])
    assert agrees(draws, truth).all()
    assert not agrees(1.25 * draws, truth).all()


def test_covariance_matrix_gets_its_gradient():
    form = jnp.array([[2.0, 0.7], [0.7, -1.0]])
    covariance = jnp.array([[1.0, 0.4], [0.4, 0.5]])
    draws = gradient_draws(
        lambda x: x @ form @ x, lambda c: dists.MultivariateNormal(jnp.ones(2), c), (covariance,)
    )
    assert agrees(draws, np.ravel(form)).all()
