"""The MVD paper's Fig. 2b: the error of an LQR policy gradient against the error of its critic."""

import itertools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from matplotlib.figure import Figure

from goalward.figures import new_figure, save_figure
from goalward.files import write_csv
from goalward.gradients import ESTIMATORS
from goalward.studies import lqr
from goalward.studies.lqr_estimates import MEASURES, MODES, Ripple, errors, policy_gradient, rollout
from goalward.studies.options import prepare
from goalward.studies.spread import add_legend, cells, describe, draw_band, table

AMPLITUDES = (1e-4, 1e-3, 1e-2, 1e-1)
FREQUENCIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)

# By mode and estimator, then measure: seeds × amplitudes × frequencies.
Errors = dict[tuple[str, str], dict[str, np.ndarray]]


def run(
    out: Path, *, system: lqr.SystemName = "2x1", seeds: int = 25, trajectories: int = 10, multiples: int = 10
) -> str:
    """Measure the policy gradient's error against the amplitude and frequency of an error in the critic.

    Args:
        out: The folder for lqr-noise.csv and lqr-noise.png.
        system: Which of the authors' systems, as states x actions.
        seeds: Independent estimates at each point. A frozen error is one function for each seed.
        trajectories: Trajectories in each estimate.
        multiples: Actions a state, as a multiple of 2A.
    """
    experiment = lqr.load(system)
    prepare(out, seeds=(seeds, 1, 1000), trajectories=(trajectories, 1, 100), multiples=(multiples, 1, 100))
    with jax.enable_x64():
        _, exact = lqr.return_and_gradient(experiment.system, experiment.gain)
        found = {
            (mode, name): errors(_estimates(experiment, mode, name, seeds, trajectories, multiples), exact)
            for mode, name in itertools.product(MODES, ESTIMATORS)
        }
    rows = [
        {"system": system, "error": mode, "estimator": name, "amplitude": amplitude, "frequency": frequency}
        | {
            key: cell
            for measure in MEASURES
            for key, cell in cells(measure, measured[measure][:, i, j]).items()
        }
        for (mode, name), measured in found.items()
        for i, amplitude in enumerate(AMPLITUDES)
        for j, frequency in enumerate(FREQUENCIES)
    ]
    write_csv(out / "lqr-noise.csv", rows)
    save_figure(_draw(found), out / "lqr-noise.png")

    shown = AMPLITUDES.index(1e-2)
    summary = [
        [f"{mode}, f = {FREQUENCIES[j]:g}"]
        + [describe(found[mode, name]["relative_error"][:, shown, j], ".2g") for name in ESTIMATORS]
        for mode in MODES
        for j in range(0, len(FREQUENCIES), 2)
    ]
    heading = f"LQR {system}, relative absolute error at α = 0.01: median [quartiles] of {seeds} seeds"
    return table(heading, [["", *ESTIMATORS], *summary])


def _estimates(
    experiment: lqr.Experiment, mode: str, estimator: str, seeds: int, trajectories: int, multiples: int
) -> np.ndarray:
    """Gradients by seed, amplitude and frequency."""
    system, gain, _, _ = experiment
    critic = lqr.true_critic(system, gain)
    # An estimate is linear in the amplitude, so amplitudes 0 and 1 give all the others.
    amplitudes, frequencies = np.array([(0.0, 0.0)] + [(1.0, frequency) for frequency in FREQUENCIES]).T

    def along_trajectory(key: Array, ripple_key: Array) -> Array:
        keys = random.split(key, multiples + 1)
        states = rollout(system, gain, keys[0])

        def estimate(key: Array, amplitude: Array, frequency: Array) -> Array:
            ripple = Ripple(amplitude, frequency, mode == "frozen", ripple_key)
            return policy_gradient(critic, gain, states, key, estimator, ripple)

        at_each_ripple = jax.vmap(estimate, (None, 0, 0))
        return jax.lax.map(lambda key: at_each_ripple(key, amplitudes, frequencies), keys[1:]).mean(0)

    @jax.jit
    def of_seed(seed: int) -> Array:
        keys = random.split(random.key(seed), trajectories + 1)
        gradients = jax.lax.map(lambda key: along_trajectory(key, keys[0]), keys[1:]).mean(0)
        clean, rippled = gradients[:1], gradients[1:]
        return jnp.stack([clean + amplitude * (rippled - clean) for amplitude in AMPLITUDES])

    return np.stack([of_seed(seed) for seed in range(seeds)])


def _draw(found: Errors) -> Figure:
    figure, axes = new_figure(len(MEASURES) * len(MODES), len(AMPLITUDES), sharex=True, sharey="row")
    for (mode, measure), panels in zip(itertools.product(MODES, MEASURES), axes, strict=True):
        panels[0].set(ylabel=MEASURES[measure], xscale="log", yscale="log")
        for i, panel in enumerate(panels):
            panel.set_title(f"{mode} error, α = {AMPLITUDES[i]:g}")
            for name in ESTIMATORS:
                draw_band(panel, FREQUENCIES, found[mode, name][measure][:, i], name)
    for panel in axes[-1]:
        panel.set_xlabel("frequency of the critic's error")
    add_legend(figure, axes[0, 0])
    return figure
