"""The goal rules of a user's environment: its own functions, and what its real steps show beyond them."""

import dataclasses
import math
from typing import Any

import numpy as np

from goalward.envs.goal_function import GoalFunction
from goalward.envs.interface import Steps
from goalward.envs.probe import goal_pairs
from goalward.errors import GoalwardError
from goalward.shaping.levels import RewardLevels

_KEPT = 200


@dataclasses.dataclass
class _Evidence:
    """Rewards here are those of `compute_reward`. A term is what a step paid beyond that."""

    best_continuing: float = -math.inf
    """The best reward of a step that did not end its episode."""
    better_endings: list[float] = dataclasses.field(default_factory=list)
    """The lowest rewards of the endings that beat it."""
    endings_in_success: int = 0
    other_endings: int = 0
    terms_at_hits: list[float] = dataclasses.field(default_factory=list)
    terms_at_misses: list[float] = dataclasses.field(default_factory=list)
    successes: int = 0
    contradictions: int = 0
    obeys_compute_terminated: bool = True


class InferredRules:
    """A relabelled step pays `compute_reward` for its new goal, plus whatever the real step paid beyond it.

    The first success may come long after the probe, so the evidence on endings and bonuses keeps growing,
    and is applied when steps are replayed.
    """

    def __init__(self, reward: GoalFunction, terminated: GoalFunction | None, walk: Steps) -> None:
        _require_pure(reward, walk)
        pairs = goal_pairs(walk)
        values = reward.try_batches(*pairs.arguments)
        # With each step's own info, so that only what depends on the goal is left in the difference.
        at_goal = reward(pairs.steps.next_achieved, pairs.steps.next_achieved, pairs.steps.info)
        shortfalls = np.unique(np.round(at_goal - values, 6))
        if len(shortfalls) == 1 and walk.info.any():
            raise GoalwardError(
                "compute_reward gives the same for every goal, so relabelling cannot work; "
                "compute it from achieved_goal and desired_goal, not from a success flag in info"
            )
        self._sparse = len(shortfalls) <= 2
        self._hit = float(np.median(at_goal))
        gap = (shortfalls[-1] or 1) if self._sparse else np.median(at_goal - reward(*_own_goals(pairs.steps)))
        self._miss = self._hit - float(gap)
        self._gain = 1.0 if self._sparse else _gain(walk)
        self._reward = reward
        informative = terminated is not None and np.ptp(terminated.try_batches(*pairs.arguments)) > 0
        self._terminated = terminated if informative else None
        self._seen = _Evidence()
        self.observe(walk)

    @property
    def takes_batches(self) -> bool:
        return self._reward.takes_batches

    @property
    def levels(self) -> RewardLevels:
        term = float(np.median(self._seen.terms_at_misses or [0]))
        hit, miss = self._gain * self._hit + term + self._bonus, self._gain * self._miss + term
        return RewardLevels(
            hit, miss, self._ending_function is not None or self._ending_above < math.inf, self._sparse
        )

    def hits(self, steps: Steps, goals: np.ndarray) -> np.ndarray:
        return self._are_hits(self._reward(steps.next_achieved, goals, steps.info), steps)

    def relabel(self, steps: Steps, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self._reward(steps.next_achieved, goals, steps.info)
        reward = steps.reward + self._gain * (values - steps.goal_reward)
        if bonus := self._bonus:
            reward += bonus * (1.0 * self._are_hits(values, steps) - self._are_hits(steps.goal_reward, steps))
        if function := self._ending_function:
            ended = np.flatnonzero(steps.terminated)
            otherwise = steps.terminated.copy()
            otherwise[ended] = function(*_own_goals(steps.take(ended))) == 0 if len(ended) else False
            return reward, otherwise | (function(steps.next_achieved, goals, steps.info) != 0)
        for_its_goal = steps.goal_reward > self._ending_above
        if self._seen.endings_in_success > self._seen.other_endings:
            for_its_goal |= steps.success == 1
        return reward, steps.terminated & ~for_its_goal | (values > self._ending_above)

    def observe(self, steps: Steps) -> None:
        self._observe_endings(steps)
        hits = self._are_hits(steps.goal_reward, steps)
        if self._sparse:
            self._require_agreement(steps, hits)
        seen, terms = self._seen, steps.reward - self._gain * steps.goal_reward
        seen.terms_at_hits = [*seen.terms_at_hits, *terms[hits].tolist()][-_KEPT:]
        seen.terms_at_misses = [*seen.terms_at_misses, *terms[~hits].tolist()][-_KEPT:]

    def evidence(self) -> dict[str, Any]:
        return dataclasses.asdict(self._seen)

    def restore(self, evidence: dict[str, Any]) -> None:
        self._seen = _Evidence(**evidence)

    def _are_hits(self, values: np.ndarray, steps: Steps) -> np.ndarray:
        if not self._sparse:
            return values > self._ending_above
        at_goal: np.ndarray | float = self._hit
        if steps.info.any():  # a cost read from info moves both levels
            at_goal = self._reward(steps.next_achieved, steps.next_achieved, steps.info)
        return at_goal - values < (self._hit - self._miss) / 2

    @property
    def _ending_function(self) -> GoalFunction | None:
        return self._terminated if self._seen.obeys_compute_terminated else None

    @property
    def _ending_above(self) -> float:
        """The reward above which every real step has ended its episode."""
        seen = self._seen
        # Among dense rewards, a crash or two can be the best so far by chance.
        if len(seen.better_endings) < (1 if self._sparse or seen.endings_in_success else 3):
            return math.inf
        return (max(seen.best_continuing, self._miss) + seen.better_endings[0]) / 2

    @property
    def _bonus(self) -> float:
        """A term that comes exactly with success. One that merely varies, like a cost of effort, is none."""
        at_hits, at_misses = np.array(self._seen.terms_at_hits), np.array(self._seen.terms_at_misses)
        if not len(at_hits) or not len(at_misses):
            return 0.0
        bonus = float(np.median(at_hits) - np.median(at_misses))
        spread = np.subtract(*np.quantile(at_misses, [0.75, 0.25]))
        return bonus if abs(bonus) > 4 * spread + 1e-6 else 0.0

    def _observe_endings(self, steps: Steps) -> None:
        seen, ended = self._seen, steps.terminated
        if (function := self._ending_function) and function(*_own_goals(steps))[~ended].any():
            seen.obeys_compute_terminated = False
        seen.endings_in_success += int(np.sum(ended & (steps.success == 1)))
        seen.other_endings += int(np.sum(ended & (steps.success != 1)))
        seen.best_continuing = float(steps.goal_reward[~ended].max(initial=seen.best_continuing))
        endings = [*seen.better_endings, *steps.goal_reward[ended & (steps.success != 0)].tolist()]
        floor = max(seen.best_continuing, self._miss)
        seen.better_endings = sorted(value for value in endings if value > floor)[:_KEPT]

    def _require_agreement(self, steps: Steps, hits: np.ndarray) -> None:
        """Refuse an environment whose flag and reward both deny what `compute_reward` says of its goals."""
        flagged = steps.success == 1
        paid_as_flagged = np.isclose(steps.reward, np.where(flagged, self._hit, self._miss))
        denied = ~np.isnan(steps.success) & (flagged != hits) & paid_as_flagged
        self._seen.successes += int(np.sum(flagged | hits))
        self._seen.contradictions += int(denied.sum())
        # A few may come from rounding at the tolerance.
        if self._seen.contradictions > 1 + 0.05 * self._seen.successes:
            raise GoalwardError(
                "compute_reward on the observed goals contradicts the environment's success flag, as when "
                "a wrapper rescales the goals; remove that wrapper (goalward scales inputs itself), "
                "or give it a compute_reward of its own"
            )


def _own_goals(steps: Steps) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return steps.next_achieved, steps.goal, steps.info


def _require_pure(reward: GoalFunction, walk: Steps) -> None:
    if np.mean(~np.isclose(reward(*_own_goals(walk)), walk.goal_reward, rtol=1e-3, atol=1e-5)) > 0.02:
        raise GoalwardError(
            "compute_reward gives other values when it is called again later, so it reads the environment's "
            "state; pass what it needs through info"
        )


def _gain(walk: Steps) -> float:
    """The factor by which a wrapper scales a dense reward, or 1 if the step's reward is no multiple of it."""
    moved = np.abs(change := np.diff(walk.goal_reward)) > 1e-6 * np.abs(walk.goal_reward[1:])
    ratios = np.diff(walk.reward)[moved] / change[moved]
    if not len(ratios):
        return 1.0
    ratio = float(np.median(ratios))
    return round(ratio, 6) if np.mean(np.isclose(ratios, ratio, rtol=1e-2)) > 0.75 else 1.0
