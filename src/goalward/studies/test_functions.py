"""The MVD paper's Fig. 1: gradient ascent on E f over a diagonal Normal, at equal evaluations of f."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import Normal

from goalward.figures import new_figure, save_figure
from goalward.files import write_csv
from goalward.gradients import expectation
from goalward.studies.options import prepare
from goalward.studies.spread import STYLES, add_legend, cells, describe, draw_band, note_divergence, table

INITIAL_SCALE = 2.0
LEARNING_RATE = 5e-4
LIMIT = 20.0  # a run has diverged once a mean or a log σ is this far from zero
# Eight evaluations of f a step go into each gradient but the last, which needs only five.
METHODS: dict[str, dict[str, Any]] = {
    "reparam": {"estimator": "reparam", "samples": 8},
    "score": {"estimator": "score", "samples": 8},
    "mvd": {"estimator": "mvd", "form": "paper"},
    "mvd-compact": {"estimator": "mvd"},
}


class Problem(NamedTuple):
    """A function of two coordinates to maximise, the mean to start from, and its greatest value."""

    f: Callable[[Any, Any], Any]
    start: tuple[float, float]
    maximum: float


PROBLEMS = {
    "Quadratic": Problem(lambda x, y: -(x**2) - y**2, (-5, -5), 0),
    "Himmelblau": Problem(lambda x, y: -((x**2 + y - 11) ** 2) - (x + y**2 - 7) ** 2, (0, -6), 0),
    "Styblinski-Tang": Problem(
        lambda x, y: -sum(z**4 - 16 * z**2 + 5 * z for z in (x, y)) / 2, (0, 0), 78.33233140754282
    ),
}


def run(out: Path, *, seeds: int = 25, steps: int = 1500) -> str:
    """Climb three test functions with each gradient estimator.

    Args:
        out: The folder for test-functions.csv and test-functions.png.
        seeds: Runs of each estimator on each function.
        steps: Steps of gradient ascent.
    """
    prepare(out, seeds=(seeds, 1, 200), steps=(steps, 1, 20_000))
    figure, axes = new_figure(2, len(PROBLEMS))
    rows, summary = [], [["", *METHODS]]
    for (name, problem), (plane, curve) in zip(PROBLEMS.items(), axes.T, strict=True):
        _draw_landscape(plane, name, problem)
        finals = {}
        for method in METHODS:
            means, scales = ascend(problem, method, seeds, steps)
            values = np.nan_to_num(exact_value(problem, means, scales), nan=-np.inf)
            path = means[np.isfinite(values).sum(1).argmax()]  # the first of the seeds that last longest
            rows += [
                {"function": name, "estimator": method, "step": step}
                | {"diverged": np.isinf(values[:, step]).sum()}
                | cells("value", values[:, step])
                | {
                    f"path_{axis}": None if np.isnan(at) else at
                    for axis, at in zip("xy", path[step], strict=True)
                }
                for step in range(steps + 1)
            ]
            plane.plot(*path.T, linewidth=1.2, **STYLES[method])
            plane.plot(*means[:, -1].T, ".", color=STYLES[method]["color"], markersize=4)
            draw_band(curve, np.arange(steps + 1), problem.maximum - values, method)
            finals[method] = values[:, -1]
        note_divergence(curve, finals, 0.9)
        summary.append([name, *map(describe, finals.values())])
        curve.set(xlabel="step", ylabel="max f − E f", yscale="log", ylim=(0.3, 3000))
    add_legend(figure, axes[1, 0])
    write_csv(out / "test-functions.csv", rows)
    save_figure(figure, out / "test-functions.png")
    return table(f"E f after {steps} steps: median [quartiles] of {seeds} seeds", summary)


def ascend(problem: Problem, method: str, seeds: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The means and the scales along the way, each seeds × (steps + 1) × 2, NaN once a run has diverged.

    Steps are taken in log σ.
    """

    def objective(parameters: Array, key: Array) -> Array:
        dist = Normal(parameters[0], jnp.exp(parameters[1]))
        return expectation(lambda x: problem.f(*x), dist, key, **METHODS[method])

    def step(parameters: Array, key: Array) -> tuple[Array, Array]:
        return parameters + LEARNING_RATE * jax.grad(objective)(parameters, key), parameters

    def path(seed: Array) -> Array:
        start = jnp.array([problem.start, np.full(2, np.log(INITIAL_SCALE))])
        return jax.lax.scan(step, start, jax.random.split(jax.random.key(seed), steps + 1))[1]

    with jax.enable_x64():
        paths = np.asarray(jax.jit(jax.vmap(path))(jnp.arange(seeds)))
    in_range = (np.abs(paths) < LIMIT).all((2, 3), keepdims=True)
    paths = np.where(np.logical_and.accumulate(in_range, axis=1), paths, np.nan)
    return paths[:, :, 0], np.exp(paths[:, :, 1])


def exact_value(problem: Problem, means: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """E f by three-point Gauss–Hermite quadrature, which is exact up to degree five."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    x, y = np.moveaxis(means[..., None] + scales[..., None] * nodes, -2, 0)
    return problem.f(x[..., :, None], y[..., None, :]) @ weights @ weights / weights.sum() ** 2


def _draw_landscape(panel: Any, name: str, problem: Problem) -> None:
    x, y = np.meshgrid(*[np.linspace(-6.5, 6.5, 200)] * 2)
    panel.contour(x, y, np.log1p(problem.maximum - problem.f(x, y)), 12, colors="0.8", linewidths=0.6)
    panel.plot(*problem.start, "ko", markersize=4, zorder=3)
    panel.set(title=name, xlim=(-6.5, 6.5), ylim=(-6.5, 6.5), xlabel="mean of x", ylabel="mean of y")
    panel.grid(False)
