"""No silent wrong gradient: what cannot be unbiased raises, and says what can."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpyro import distributions as dists
from numpyro.distributions.transforms import AffineTransform

from goalward.errors import GoalwardError
from goalward.gradients import ESTIMATORS, black_box, expectation

KEY = jax.random.key(0)


def mixture(logit=0.0, loc=0.0):
    weights = dists.Categorical(logits=jnp.array([logit, 0.0]))
    return dists.MixtureSameFamily(weights, dists.Normal(loc + jnp.arange(2.0), 1.0))


def shifted(base, shift):
    return dists.TransformedDistribution(base, AffineTransform(shift, 1.0))


def trace_gradient(objective):
    return jax.eval_shape(jax.grad(objective), 0.5)


# A distribution of one parameter, and the estimators that can differentiate it.
ABLE = {
    "poisson": (dists.Poisson, ["score", "mvd"]),
    "wrapped-bernoulli": (lambda p: dists.Bernoulli(p).expand((2,)).to_event(), ["score", "mvd"]),
    "uniform-bound": (lambda high: dists.Uniform(0.0, high), ["reparam", "mvd"]),
    "weibull-shape": (lambda shape: dists.Weibull(1.0, shape), ["reparam", "score"]),
    "chi2": (dists.Chi2, ["reparam", "score"]),
    "cauchy": (dists.Cauchy, ["reparam", "score"]),
    "pareto-scale": (lambda scale: dists.Pareto(scale, 3.0), ["reparam"]),
    "pareto-shape": (lambda shape: dists.Pareto(1.0, shape), ["reparam", "score", "mvd"]),
    "truncation": (lambda low: dists.TruncatedNormal(low=low), ["reparam"]),
    "shifted-uniform": (lambda shift: shifted(dists.Uniform(), shift), ["reparam"]),
    "shifted-normal": (lambda shift: shifted(dists.Normal(), shift), ["reparam", "score"]),
    "delta": (dists.Delta, ["reparam"]),
    "mixture-weights": (lambda logit: mixture(logit=logit), ["score"]),
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("case", ABLE)
def test_bias_is_refused_and_the_able_estimators_are_named(case, estimator):
    make, able = ABLE[case]

    def objective(parameter):
        return expectation(jnp.sum, make(parameter), KEY, estimator)

    if estimator in able:
        assert trace_gradient(objective).shape == ()
    else:
        with pytest.raises(GoalwardError, match=f"use estimator={' or '.join(map(repr, able))},"):
            trace_gradient(objective)


def through_scan(function):
    return lambda x: jax.lax.scan(lambda total, _: (total + function(x), None), 0.0, length=2)[0]


TRANSFORMS = [lambda function: function, jax.jit, through_scan, jax.checkpoint]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_refusal_survives_transformations(transform):
    with pytest.raises(GoalwardError, match="Uniform's support"):
        trace_gradient(transform(lambda high: expectation(jnp.sin, dists.Uniform(0, high), KEY, "score")))


@pytest.mark.parametrize(
    ("estimator", "dist"), [("reparam", dists.Bernoulli), ("score", dists.Uniform), ("mvd", dists.Cauchy)]
)
def test_a_parameter_held_constant_is_no_obstacle(estimator, dist):
    def objective(weight, parameter):
        return expectation(lambda x: weight + x, dist(parameter), KEY, estimator)

    assert jax.jit(jax.grad(objective))(1.0, 0.5) == 1


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("estimator", ["score", "mvd"])
@pytest.mark.parametrize("inner", [0, 1], ids=["parameter", "closed-over"])
def test_second_derivatives_are_refused(estimator, transform, inner):
    def objective(loc, weight):
        return expectation(lambda x: weight * x**2, dists.Normal(loc, 1.0), KEY, estimator)

    def first(loc):
        arguments = [loc, 2.0]
        along = transform(lambda x: objective(*arguments[:inner], x, *arguments[inner + 1 :]))
        return jax.grad(along)(arguments[inner])

    with pytest.raises(GoalwardError, match="first derivatives only"):
        trace_gradient(transform(first))


def test_reparam_has_second_derivatives():
    second = jax.grad(jax.grad(lambda loc: expectation(jnp.square, dists.Normal(loc, 1.0), KEY, "reparam")))
    assert jax.jit(second)(0.3) == pytest.approx(2)


@pytest.mark.parametrize(
    "f", [lambda x: x > 0, jnp.floor, lambda x: jnp.where(x > 0, 1.0, 0.0), black_box(np.sin)]
)
def test_reparam_refuses_an_f_without_a_derivative(f):
    with pytest.raises(GoalwardError, match="estimator='score' or 'mvd'"):
        trace_gradient(lambda loc: expectation(f, dists.Normal(loc, 1.0), KEY, "reparam"))


def test_reparam_accepts_a_constant_f():
    gradient = jax.grad(lambda loc: expectation(lambda x: 3, dists.Normal(loc, 1.0), KEY, "reparam"))
    assert jax.jit(gradient)(0.5) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": "mdv"}, "did you mean 'mvd'"),
        ({"form": "4A"}, "choose from compact, paper"),
        ({"samples": 0}, "samples must be"),
        ({"samples": 2.5}, "samples must be"),
        ({"coordinates": 0}, "coordinates must be"),
        ({"baseline": "mean"}, "baseline must be"),
        ({"key": 0}, "random key"),
        ({"key": jax.random.split(KEY)}, "random key"),
        ({"dist": 1.0}, "NumPyro distribution"),
        ({"f": lambda x: x}, r"not shape \(2,\)"),
        ({"f": lambda x: np.sin(x).sum()}, "black_box"),
        ({"f": lambda x: 1.0 if x[0] > 0 else 0.0}, "black_box"),
    ],
)
def test_bad_arguments_are_explained(change, message):
    arguments = {"f": jnp.sum, "dist": dists.Normal(np.zeros(2), 1.0), "key": KEY}
    with pytest.raises(GoalwardError, match=message):
        jax.eval_shape(lambda: expectation(**arguments | change))
