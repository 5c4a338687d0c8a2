"""Run folders with made-up curves, and the settings that the presets would really give them."""

import numpy as np

from goalward.envs.builtin import TASKS
from goalward.files import write_csv
from goalward.runs.folder import Run
from goalward.settings.file import write_settings
from goalward.settings.presets import Traits
from goalward.settings.resolve import resolve

TRAITS = {
    **{name: task.traits for name, task in TASKS.items()},
    "Pendulum-v1": Traits("plain", 200, has_success=False),
    "AntBulletEnv-v0": Traits("locomotion", 1000, actions=8, has_success=False),
}


def write_run(path, curve, env="FetchPush", share=1.0, **given):
    """A run whose evaluations are evenly spread over a `share` of its budget, at 1,000 steps a second."""
    traits = TRAITS.get(env, TRAITS["FetchPush"])
    settings = resolve({"env": env, **given}, traits)
    path.mkdir(parents=True)
    write_settings(Run(path).config_file, settings)
    steps = np.linspace(0, share * settings.steps, len(curve) + 1)[1:].round().astype(int)
    rows = [
        {"steps": step, "updates": step, "seconds": step / 1000, "episodes": 100}
        | (
            {"mean_return": y - 1, "success_rate": y}
            if traits.has_success
            else {"mean_return": y, "success_rate": None}
        )
        for step, y in zip(steps, curve, strict=True)
    ]
    if rows:
        write_csv(Run(path).metrics_file, rows)


def learning_curve(rng, midpoint, points=20):
    """A noisy S, whose middle is at about `midpoint` of the run."""
    x = np.linspace(0, 1, points + 1)[1:]
    return rng.binomial(100, 0.98 / (1 + np.exp(-12 * (x - midpoint * rng.lognormal(0, 0.15))))) / 100
