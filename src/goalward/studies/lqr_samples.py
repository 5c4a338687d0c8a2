"""The MVD paper's Fig. 2a: the error of an LQR policy gradient against the samples that it is given."""

from pathlib import Path

import jax
import numpy as np
from jax import Array, random

from goalward.figures import new_figure, save_figure
from goalward.files import write_csv
from goalward.gradients import ESTIMATORS
from goalward.studies import lqr
from goalward.studies.lqr_estimates import MEASURES, errors, policy_gradient, rollout
from goalward.studies.options import prepare
from goalward.studies.spread import add_legend, cells, describe, draw_band, table

TRAJECTORIES = (1, 5, 10, 25)


def run(out: Path, *, system: lqr.SystemName = "2x1", seeds: int = 25, multiples: int = 25) -> str:
    """Measure the policy gradient's error against trajectories and actions, with the true critic.

    Args:
        out: The folder for lqr-samples.csv and lqr-samples.png.
        system: Which of the authors' systems, as states x actions.
        seeds: Independent estimates at each point.
        multiples: Try 2A, 4A and so on actions a state, up to this multiple of 2A.
    """
    experiment = lqr.load(system)
    prepare(out, seeds=(seeds, 1, 1000), multiples=(multiples, 1, 100))
    actions = 2 * len(experiment.gain) * np.arange(1, multiples + 1)
    with jax.enable_x64():
        _, exact = lqr.return_and_gradient(experiment.system, experiment.gain)
        found = {name: errors(_estimates(experiment, name, seeds, multiples), exact) for name in ESTIMATORS}

    rows = [
        {"system": system, "estimator": name, "trajectories": count, "actions": actions[column]}
        | {
            key: cell
            for measure in MEASURES
            for key, cell in cells(measure, found[name][measure][:, count - 1, column]).items()
        }
        for name in ESTIMATORS
        for count in TRAJECTORIES
        for column in range(multiples)
    ]
    write_csv(out / "lqr-samples.csv", rows)

    figure, axes = new_figure(len(MEASURES), len(TRAJECTORIES), sharex=True, sharey="row")
    for (measure, label), panels in zip(MEASURES.items(), axes, strict=True):
        panels[0].set(ylabel=label, yscale="log")
        for count, panel in zip(TRAJECTORIES, panels, strict=True):
            for name in ESTIMATORS:
                draw_band(panel, actions, found[name][measure][:, count - 1], name)
    for count, top, bottom in zip(TRAJECTORIES, *axes, strict=True):
        top.set_title(f"{count} trajectories" if count > 1 else "1 trajectory")
        bottom.set_xlabel("actions a state")
    add_legend(figure, axes[0, 0])
    save_figure(figure, out / "lqr-samples.png")

    summary = [
        [f"{label}, {count} × {actions[column]}"]
        + [describe(found[name][measure][:, count - 1, column], ".1e") for name in ESTIMATORS]
        for measure, label in MEASURES.items()
        for count, column in ((1, 0), (10, multiples // 3), (TRAJECTORIES[-1], -1))
    ]
    heading = f"LQR {system}, trajectories × actions: median [quartiles] of {seeds} seeds"
    return table(heading, [["", *ESTIMATORS], *summary])


def _estimates(experiment: lqr.Experiment, estimator: str, seeds: int, multiples: int) -> np.ndarray:
    """Gradients by seed, trajectories − 1 and multiple − 1. A larger sample extends a smaller one."""
    system, gain, _, _ = experiment
    critic = lqr.true_critic(system, gain)

    def along_trajectory(key: Array) -> Array:
        keys = random.split(key, multiples + 1)
        states = rollout(system, gain, keys[0])
        return jax.lax.map(lambda key: policy_gradient(critic, gain, states, key, estimator), keys[1:])

    of_seed = jax.jit(
        lambda seed: jax.lax.map(along_trajectory, random.split(random.key(seed), TRAJECTORIES[-1]))
    )
    totals = np.stack([of_seed(seed) for seed in range(seeds)]).cumsum(1).cumsum(2)
    return totals / np.ones_like(totals).cumsum(1).cumsum(2)
