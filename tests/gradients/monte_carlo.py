"""Comparing a Monte Carlo gradient with an exact one, within its standard error."""

import jax
import numpy as np

from goalward.gradients import expectation


def gradient_draws(f, make, parameters, *, repeats=20_000, **options):
    """Independent estimates of the gradient of E f against `make`'s arguments, flattened to a row each."""

    def estimate(key):
        return jax.grad(lambda parameters: expectation(f, make(*parameters), key, **options))(parameters)

    keys = jax.random.split(jax.random.key(0), repeats)
    gradients = run_once(jax.vmap(estimate), keys)
    return np.concatenate([np.reshape(leaf, (repeats, -1)) for leaf in gradients], 1, dtype=float)


def run_once(function, *arguments):
    """`jit`, without the optimisation that would take longer than the one call."""
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})(*arguments)


def agrees(draws, exact):
    """For each column, whether its mean is within four standard errors, and rounding, of the exact value."""
    error = draws.std(0) / np.sqrt(len(draws))
    return np.abs(draws.mean(0) - exact) <= 4 * error + 1e-4


def central_differences(function, parameters, step=1e-5):
    """The gradient of a NumPy function of several arrays, flattened."""
    parameters = [np.array(parameter, float) for parameter in parameters]
    slopes = []
    for which, parameter in enumerate(parameters):
        for nudge in step * np.eye(parameter.size).reshape(-1, *parameter.shape):
            above, below = (
                function(*parameters[:which], parameter + sign * nudge, *parameters[which + 1 :])
                for sign in (1, -1)
            )
            slopes.append((above - below) / (2 * step))
    return np.array(slopes)
