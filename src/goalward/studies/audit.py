"""Whether the theory's conditions hold for a trained run, measured on fresh episodes."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goalward.envs.interface import Steps
from goalward.envs.layout import Observation
from goalward.envs.sources import EnvSource
from goalward.errors import GoalwardError
from goalward.files import StrPath, replace_file
from goalward.seeds import Stream
from goalward.settings.schema import SEED
from goalward.settings.values import Integer
from goalward.shaping.potential import arccos_distance, steps_costing, steps_left
from goalward.studies.audit_figure import Samples, draw_audit
from goalward.studies.slack import progress, slack
from goalward.training.evaluation import episodes_of, evaluation_rollout
from goalward.training.trained_critic import TrainedCritic, load_critic

_TRIPLES = 10_000
_HINDSIGHT_GOALS = 4
_RARE = 0.05
"""Violations up to this share are put down to the physics or to the fit."""


class Finding(NamedTuple):
    value: float | None
    measured: str
    holds: bool | None
    """`None` where the check does not apply."""
    verdict: str


def audit(
    run: StrPath,
    *,
    episodes: int = 50,
    seed: int = 0,
    env: EnvSource | None = None,
    out: StrPath | None = None,
    **parts: Any,
) -> dict[str, Finding]:
    """Check the potential, the critic and the policy of a run's last checkpoint.

    Args:
        run: The run's folder.
        episodes: How many fresh episodes to measure on.
        seed: Chooses the episodes.
        env: The environment again, if opening it means running code.
        out: A folder for `audit.json` and `audit.png`.
        **parts: The `head`, `critic`, `distance` or `potential` that the run was given.
    """
    episodes, seed = Integer(2, 10_000).read("episodes", episodes), SEED.read("seed", seed)
    critic = load_critic(run, env=env, **parts)
    task, rng = critic.student.task, np.random.default_rng(seed)
    if not critic.student.objective.counts_steps:
        raise GoalwardError("the audit is for tasks with goals and a sparse reward")
    with evaluation_rollout(task, episodes, seed, Stream.LATER_EVALUATION) as rollout:
        played = [each for batch in episodes_of(rollout, task, critic.policy.act, episodes) for each in batch]
    samples = Samples()
    findings = _potential(critic, played, rng, samples) | _value_and_progress(critic, played, samples)
    findings["triangle violations"] = _triangle(critic, played, rng, samples)
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
        text = json.dumps({name: finding._asdict() for name, finding in findings.items()}, indent=2)
        replace_file(Path(out, "audit.json"), text.encode())
        draw_audit(samples, Path(out, "audit.png"))
    return findings


def _arrivals(
    critic: TrainedCritic, played: list[Steps], rng: np.random.Generator
) -> tuple[Steps, np.ndarray]:
    """Steps from which a real or hindsight goal was later reached, and how many steps missed it first."""
    rules = critic.student.task.goals
    assert rules is not None
    steps, misses = [], []
    for episode in played:
        times = np.arange(len(episode.reward))
        for goal in (episode.goal[-1], *rng.choice(episode.next_achieved, _HINDSIGHT_GOALS)):
            goals = np.broadcast_to(goal, episode.goal.shape)
            hit_times = np.flatnonzero(rules.hits(episode, goals))
            before = times[: hit_times[-1] + 1 if len(hit_times) else 0]
            steps.append(episode._replace(goal=goals).take(before))
            misses.append(hit_times[np.searchsorted(hit_times, before)] - before)
    return Steps.joined(steps), np.concatenate(misses)


def _potential(
    critic: TrainedCritic, played: list[Steps], rng: np.random.Generator, samples: Samples
) -> dict[str, Finding]:
    """The policy's steps bound the best policy's from above, so every overestimate found is a real one."""
    objective, geometry = critic.student.objective, critic.student.task.geometry
    settings = objective.settings
    if settings.shaping == "none":
        return {"potential": Finding(None, "none", None, "This run has no potential.")}
    steps, misses = _arrivals(critic, played, rng)
    potential = objective.potential(steps.observation) + objective.action_potential(
        steps.next_achieved, steps.goal
    )
    claimed = steps_costing(-potential, objective.gamma)
    rules = critic.student.task.goals
    assert rules is not None
    inside = (misses == 0) & rules.hits(steps._replace(next_achieved=steps.achieved), steps.goal)
    samples.steps_needed, samples.steps_claimed = misses[~inside], claimed[~inside]
    share = float(np.mean((claimed > misses + 1e-6)[~inside])) if not inside.all() else 0.0
    lowest = float(potential[inside].min(initial=0)) + 0.0
    verdict = "Not admissible." if share > _RARE else "Nearly admissible." if share else "Admissible here."
    at_goal = lowest > -1e-6
    findings = {
        "potential overestimates": Finding(
            share,
            f"{share:.1%} of {np.sum(~inside):,} steps on the way to a goal",
            share <= _RARE,
            verdict,
        ),
        "potential at the goal": Finding(
            lowest,
            f"as low as {lowest:.3g} inside the tolerance",
            at_goal,
            "0 at the goal, as it must be."
            if at_goal
            else "Not admissible: below 0 inside the success tolerance.",
        ),
    }
    if settings.shaping == "arccos":
        angles = arccos_distance(steps.next_achieved, steps.goal)
        return findings | {"smallest admissible eta": _eta(angles[~inside], misses[~inside], objective.eta)}
    if geometry is None or objective.custom.potential:
        return findings
    beyond = steps_left(geometry.distance(steps.achieved, steps.goal), geometry.tolerance, 1)
    return findings | {"smallest admissible eta": _eta(beyond[~inside], misses[~inside] + 1, objective.eta)}


def _eta(distance: np.ndarray, steps: np.ndarray, eta: float) -> Finding:
    """Observation 1 asks for d ≤ η·steps."""
    needed = distance[steps > 0] / steps[steps > 0]
    smallest, short = float(needed.max(initial=0)), float(np.sum(needed > eta) / max(len(needed), 1))
    verdict = f"η = {eta:.3g} is " + (
        "large enough." if short == 0 else f"too small on {'only ' * (short <= _RARE)}{short:.1%} of steps."
    )
    return Finding(smallest, f"{smallest:.3g}", short <= _RARE, verdict)


def value_against_return(value: np.ndarray, earned: np.ndarray) -> Finding:
    """The median gap decides, so that a few failed episodes are named but do not condemn the critic."""
    bias, error = float(np.mean(value - earned)), float(np.median(np.abs(value - earned)))
    allowed, leaning = 1 + 0.25 * np.median(np.abs(earned)), "optimistic" if bias > 0 else "pessimistic"
    close = bool(error <= allowed)
    if not close:
        verdict = f"The critic is {leaning}."
    elif abs(bias) > allowed:
        verdict = f"Right on most steps, and far too {leaning} on some."
    else:
        verdict = "The critic is calibrated."
    return Finding(bias, f"{bias:+.2f} on average; the median gap is {error:.2f}", close, verdict)


def _value_and_progress(critic: TrainedCritic, played: list[Steps], samples: Samples) -> dict[str, Finding]:
    """A time limit cuts a return short, so the critic's own last value stands in for the rest."""
    steps, objective = Steps.joined(played), critic.student.objective
    value = critic.flat_value(steps.observation, steps.action, steps.next_achieved)
    following = _policy_value(critic, steps.next_observation) * ~steps.terminated
    earned, rewards = np.empty(len(value)), objective.rewards(steps)
    for t in reversed(range(len(value))):
        earned[t] = rewards[t] + objective.gamma * (following[t] if steps.ended[t] else earned[t + 1])
    away = rewards < -0.5
    if not away.any():
        return {
            "value against return": Finding(None, "no step away from the goal", None, "Nothing to measure.")
        }
    samples.value, samples.earned = value[away], earned[away]
    samples.progress = progress(value, following)[away]
    rising = float(np.mean(samples.progress > 0))
    return {
        "value against return": value_against_return(samples.value, samples.earned),
        "progress": Finding(
            rising,
            f"the value rises on {rising:.1%} of steps away from the goal",
            rising >= 0.75,
            "The policy mostly makes progress."
            if rising >= 0.75
            else "The policy often stalls or falls back.",
        ),
    }


def _policy_value(critic: TrainedCritic, rows: Observation) -> np.ndarray:
    return critic.flat_value(rows, critic.policy.act(rows), rows.achieved)


def _triangle(
    critic: TrainedCritic, played: list[Steps], rng: np.random.Generator, samples: Samples
) -> Finding:
    """D(x, y) = −Q from the state x to the goal that y achieves, on three states of one episode."""
    steps, geometry = Steps.joined(played), critic.student.task.geometry
    lengths = np.array([len(episode.reward) for episode in played])
    chosen = rng.integers(len(played), size=_TRIPLES)
    x, y, z = (lengths.cumsum() - lengths)[chosen] + rng.integers(lengths[chosen], size=(3, _TRIPLES))

    def distance(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return -_policy_value(
            critic, Observation(steps.state[start], steps.achieved[start], steps.achieved[end])
        )

    samples.slack = slack(distance(x, y), distance(y, z), distance(x, z))
    # Each leg's arriving step is free, and the first leg may stop a tolerance short of y.
    samples.allowance = 2 + (geometry.tolerance / geometry.eta if geometry else 0)
    share = float(np.mean(samples.slack < -samples.allowance))
    return Finding(
        share,
        f"{share:.1%} of {_TRIPLES:,} triples, by over {samples.allowance:.1f} steps",
        share <= _RARE,
        "Close to a quasimetric." if share <= _RARE else "Not a quasimetric.",
    )
