"""What an environment's rewards show of its goals: the distance behind them, and which entries count."""

import contextlib
from collections.abc import Iterable

import numpy as np

from goalward.envs.distances import euclidean
from goalward.envs.interface import Distance, Geometry, GoalRules, Steps
from goalward.envs.probe import goal_pairs
from goalward.errors import GoalwardError, blamed_on

WALK = 1000
_MOST_TRIALS = 256


def largest_difference(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    return np.abs(achieved - goal).max(axis=-1)


def manhattan(achieved: np.ndarray, goal: np.ndarray) -> np.ndarray:
    return np.abs(achieved - goal).sum(axis=-1)


USUAL_DISTANCES = (euclidean, largest_difference, manhattan)


def calibrate(walk: Steps, rules: GoalRules, candidates: Iterable[Distance]) -> Geometry | None:
    """The first candidate by which every hit is nearer than every miss."""
    steps, goals = goal_pairs(walk)
    hits = rules.hits(steps, goals)
    if hits.all() or not hits.any():
        return None
    for distance in candidates:
        with blamed_on("the distance, called on batches of flat goals,"):
            apart = np.asarray(distance(steps.next_achieved, goals))
            moves = np.asarray(distance(walk.achieved, walk.next_achieved))
        if apart.shape != hits.shape:
            raise GoalwardError(f"the distance must give a number for each row, not the shape {apart.shape}")
        farthest_hit, nearest_miss = apart[hits].max(), apart[~hits].min()
        if farthest_hit < nearest_miss:
            tolerance = float(farthest_hit + nearest_miss) / 2
            # An object at rest says nothing of how fast it can move; a rare jump says too much.
            moves = moves[moves > 0.01 * tolerance]
            return Geometry(distance, tolerance, float(np.quantile(moves, 0.98)) if len(moves) else tolerance)
    return None


def ignored_entries(walk: Steps, rules: GoalRules) -> tuple[int, ...]:
    """The entries of a goal that vary, yet change neither a dense reward nor an ending, near it or far.

    A mistake here costs only hindsight, as a relabelled step is still paid for the goal that it is given.
    Each trial costs a whole goal's width, so a very wide goal is tried in blocks of neighbouring entries.
    """
    steps, others = goal_pairs(walk, 65)
    goals = np.where(np.arange(len(others))[:, None] % 2, steps.next_achieved, steps.goal)
    outcome = rules.relabel(steps, goals)

    def ignored(entries: np.ndarray) -> bool:
        changed = goals.copy()
        changed[:, entries] = others[:, entries]
        # A mixed goal may be no valid one, such as a quaternion of another length. Then the entries count.
        with contextlib.suppress(GoalwardError), np.errstate(all="ignore"):
            return np.array_equal(rules.relabel(steps, changed), outcome)
        return False

    varying = np.flatnonzero(np.any(goals != others, axis=0))
    blocks = filter(len, np.array_split(varying, _MOST_TRIALS))
    return tuple(int(entry) for block in filter(ignored, blocks) for entry in block)
