"""The MVD paper's closing point: an actor can learn from a critic that has no gradient."""

from pathlib import Path

import numpy as np

from goalward.errors import import_extra
from goalward.figures import new_figure, save_figure
from goalward.files import write_csv
from goalward.studies.options import prepare
from goalward.studies.spread import add_legend, draw_band, table
from goalward.studies.tree_agent import SAMPLES, STEPS_PER_ITERATION, TEST_EPISODES, Schedule, learn


def run(
    out: Path,
    *,
    seeds: int = 3,
    iterations: int = 20,
    trees: int = 10,
    refits: int = 5,
    replayed: int = 15_000,
    learning_rate: float = 3e-3,
) -> str:
    """Learn Pendulum with an Extra-Trees critic, by MVD and by the score function at equal evaluations.

    Args:
        out: The folder for tree-critic.csv and tree-critic.png.
        seeds: Runs of each estimator.
        iterations: Rounds of 3,000 steps, a new critic and four epochs of the policy. The authors ran 100.
        trees: Trees in the critic. The authors used 100.
        refits: Fits of the critic to its own Bellman targets in each round. The authors made 100.
        replayed: Stored steps that each round's critic is fitted to. The authors used 25,000.
        learning_rate: Adam's for the policy, which falls linearly to zero. The authors used 0.0003.
    """
    forest = import_extra("sklearn.ensemble", "trees").ExtraTreesRegressor
    prepare(
        out,
        seeds=(seeds, 1, 100),
        iterations=(iterations, 1, 1000),
        trees=(trees, 1, 1000),
        refits=(refits, 1, 1000),
        replayed=(replayed, 100, 1_000_000),
        learning_rate=(learning_rate, 0, 1),
    )
    schedule = Schedule(iterations, trees, refits, replayed, learning_rate)
    steps = STEPS_PER_ITERATION * np.arange(iterations + 1)
    figure, axes = new_figure()
    figure.set_size_inches(5.5, 3.8)
    rows, summary = [], [["", "mean", "each seed"]]
    for estimator in SAMPLES:
        returns = np.array([learn(forest, estimator, seed, schedule) for seed in range(seeds)])
        rows += [
            {"estimator": estimator, "seed": seed, "steps": steps[iteration], "mean_return": value}
            for (seed, iteration), value in np.ndenumerate(returns)
        ]
        draw_band(axes[0, 0], steps / 1000, returns, estimator)
        final = returns[:, -1]
        summary.append([estimator, f"{final.mean():.0f}", ", ".join(f"{value:.0f}" for value in final)])
    axes[0, 0].set(
        title="Pendulum, Extra-Trees critic", xlabel="environment steps (thousands)", ylabel="return"
    )
    add_legend(figure, axes[0, 0])
    write_csv(out / "tree-critic.csv", rows)
    save_figure(figure, out / "tree-critic.png")
    return table(f"Pendulum's return after {steps[-1]:,} steps, over {TEST_EPISODES} episodes", summary)
