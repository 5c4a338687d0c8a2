"""Scoring a policy on simulators of its own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from goalward.envs.interface import Steps, Task
from goalward.envs.probe import LONGEST_UNDECLARED_EPISODE
from goalward.envs.rollout import Act, Rollout
from goalward.errors import GoalwardError
from goalward.seeds import Stream, derive_seeds

_COPIES = 10


@dataclass(frozen=True)
class Score:
    """The success figures are `None` for a task with no notion of success."""

    episodes: int
    mean_return: float
    success_rate: float | None
    """At an episode's last step."""
    success_any_step: float | None
    steps_to_success: float | None
    """The mean number of steps to the first success, among the episodes that had one."""


def evaluation_rollout(task: Task, episodes: int, seed: int, stream: Stream, start: int = 0) -> Rollout:
    return Rollout(task.simulators(derive_seeds(seed, stream, min(episodes, _COPIES), start)))


def episodes_of(rollout: Rollout, task: Task, act: Act, count: int) -> Iterator[list[Steps]]:
    """Rounds of one whole episode from each copy, `count` episodes in all.

    Taking the first episodes to end would favour short ones.
    """
    rollout.restart()
    longest = max(task.traits.episode_steps, LONGEST_UNDECLARED_EPISODE)
    while count > 0:
        blocks = [rollout.advance(act, 1)]
        finished = blocks[0].ended[0]
        while not finished.all():
            if len(blocks) > longest:
                raise GoalwardError(f"an episode passed {longest:,} steps; set time_limit (--time-limit N)")
            blocks.append(rollout.advance(act, 1, active=~finished))
            finished = finished | blocks[-1].ended[0]
        block = Steps.joined(blocks)
        lengths = block.ended.argmax(axis=0)[:count] + 1
        yield [Steps(*(column[:length, copy] for column in block)) for copy, length in enumerate(lengths)]
        count -= len(lengths)


def successes(task: Task, episode: Steps) -> np.ndarray | None:
    """Whether each step was a success: by the environment's flag, or else by a sparse reward."""
    if not np.isnan(episode.success).all():
        return episode.success == 1
    if task.goals is not None and task.goals.levels.sparse:
        return task.goals.hits(episode, episode.goal)
    return None


def evaluate_policy(rollout: Rollout, task: Task, act: Act, count: int, wanted: float | None = None) -> Score:
    """Score `count` episodes, or fewer once so many have failed that the `wanted` rate is out of reach."""
    returns: list[float] = []
    flags: list[np.ndarray | None] = []
    for episodes in episodes_of(rollout, task, act, count):
        returns += [float(episode.reward.sum()) for episode in episodes]
        flags += [successes(task, episode) for episode in episodes]
        failures = sum(each is None or not each[-1] for each in flags)
        if wanted is not None and (count - failures) / count < wanted:
            break
    known = [each for each in flags if each is not None]
    first = [int(each.argmax()) + 1 for each in known if each.any()]
    return Score(
        episodes=len(returns),
        mean_return=math.fsum(returns) / len(returns),
        success_rate=sum(bool(each[-1]) for each in known) / len(returns) if known else None,
        success_any_step=len(first) / len(returns) if known else None,
        steps_to_success=sum(first) / len(first) if first else None,
    )
