"""The MVD paper's Fig. 2c: learning the LQR's gain from a critic with an error."""

import itertools
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, random
from matplotlib.figure import Figure

from goalward.figures import new_figure, save_figure
from goalward.files import write_csv
from goalward.gradients import ESTIMATORS
from goalward.studies import lqr
from goalward.studies.lqr_estimates import HORIZON, MODES, Ripple, policy_gradient, rollout
from goalward.studies.options import prepare
from goalward.studies.spread import add_legend, cells, describe, draw_band, note_divergence, table

AMPLITUDES = (0.0, 1e-3, 1e-2)
FREQUENCIES = (1.0, 10.0, 100.0)
RIPPLES = tuple(itertools.product(AMPLITUDES, FREQUENCIES))

# By mode and estimator: seeds × ripples × iterations, −∞ from the first unstable gain on.
Returns = dict[tuple[str, str], np.ndarray]


def run(
    out: Path,
    *,
    system: lqr.SystemName = "2x1",
    seeds: int = 25,
    iterations: int | None = None,
    learning_rate: float | None = None,
) -> str:
    """Learn the gain with each estimator, under errors in the critic of several sizes and frequencies.

    Args:
        out: The folder for lqr-learning.csv and lqr-learning.png.
        system: Which of the authors' systems, as states x actions.
        seeds: Runs of each estimator under each error. A frozen error is one function for a whole run.
        iterations: Adam steps, each from one trajectory. By default the authors': 50, 200, 1500 and 1000 for
            the four systems.
        learning_rate: Adam's. By default the authors' for the system.
    """
    experiment = lqr.load(system)
    iterations = experiment.iterations if iterations is None else iterations
    learning_rate = experiment.learning_rate if learning_rate is None else learning_rate
    prepare(
        out, seeds=(seeds, 1, 200), iterations=(iterations, 1, 5000), learning_rate=(learning_rate, 0, 100)
    )
    experiment = experiment._replace(iterations=iterations, learning_rate=learning_rate)
    with jax.enable_x64():
        best, _ = lqr.return_and_gradient(experiment.system, lqr.optimal_gain(experiment.system))
        found = {run: _learn(experiment, *run, seeds) for run in itertools.product(MODES, ESTIMATORS)}

    rows = [
        {"system": system, "error": mode, "estimator": name, "amplitude": amplitude, "frequency": frequency}
        | {"steps": iteration * HORIZON, "diverged": np.isinf(by_seed).sum()}
        | cells("return", by_seed)
        for (mode, name), returns in found.items()
        for index, (amplitude, frequency) in enumerate(RIPPLES)
        for iteration, by_seed in enumerate(returns[:, index].T)
    ]
    write_csv(out / "lqr-learning.csv", rows)
    save_figure(_draw(found, best), out / "lqr-learning.png")

    summary = [
        [f"{mode}, α = {amplitude:g}, f = {frequency:g}" if amplitude else "no error"]
        + [describe(found[mode, name][:, index, -1], ".0f") for name in ESTIMATORS]
        for mode in MODES
        for index, (amplitude, frequency) in enumerate(RIPPLES)
        if amplitude or (mode, index) == (MODES[0], 0)
    ]
    heading = f"LQR {system}, final return (the optimum is {best:.0f}): median [quartiles] of {seeds} seeds"
    return table(heading, [["", *ESTIMATORS], *summary])


def _learn(experiment: lqr.Experiment, mode: str, estimator: str, seeds: int) -> np.ndarray:
    system, initial_gain, learning_rate, iterations = experiment
    adam = optax.adam(learning_rate)

    def curve(seed: Array, amplitude: Array, frequency: Array) -> Array:
        ripple_key, key = random.split(random.key(seed))
        ripple = Ripple(amplitude, frequency, mode == "frozen", ripple_key)

        def step(carry: Any, keys: Array) -> tuple[Any, Array]:
            gain, moments, stable = carry
            critic = lqr.true_critic(system, gain)
            stable &= critic.stable
            gradient = policy_gradient(
                critic, gain, rollout(system, gain, keys[0]), keys[1], estimator, ripple
            )
            update, moments = adam.update(-gradient, moments)
            gain = jnp.where(stable, gain + update, gain)
            return (gain, moments, stable), jnp.where(stable, critic.value(system.start), -jnp.inf)

        start = (initial_gain, adam.init(initial_gain), True)
        return jax.lax.scan(step, start, random.split(key, (iterations + 1, 2)))[1]

    # Without an amplitude the frequency changes nothing, so those runs are one.
    distinct, index = np.unique([(a, f if a else 0) for a, f in RIPPLES], axis=0, return_inverse=True)
    of_seed = jax.jit(jax.vmap(curve, (None, 0, 0)))
    return np.stack([of_seed(seed, *distinct.T) for seed in range(seeds)])[:, index.ravel()]


def _draw(found: Returns, best: float) -> Figure:
    layout = [(MODES[0], 0.0), *itertools.product(MODES, AMPLITUDES[1:])]
    figure, axes = new_figure(len(FREQUENCIES), len(layout), sharex=True, sharey=True)
    for (mode, amplitude), panels in zip(layout, axes.T, strict=True):
        panels[-1].set_xlabel("environment steps (thousands)")
        for frequency, panel in zip(FREQUENCIES, panels, strict=True):
            panel.set_title(
                f"{mode} error, α = {amplitude:g}, f = {frequency:g}" if amplitude else "no error"
            )
            finals = {}
            for name in ESTIMATORS:
                returns = found[mode, name][:, RIPPLES.index((amplitude, frequency))]
                start = returns[0, 0]
                # A diverged seed leaves by the bottom of the panel.
                draw_band(
                    panel, np.arange(returns.shape[1]) * HORIZON / 1000, returns.clip(100 * start), name
                )
                finals[name] = returns[:, -1]
            panel.axhline(best, color="black", linestyle=":", label="Optimum")
            panel.set_ylim(1.2 * start, best - 0.05 * start)
            note_divergence(panel, finals, 0.14)
    for panel in axes[:, 0]:
        panel.set_ylabel("discounted return")
    add_legend(figure, axes[0, 0])
    return figure
