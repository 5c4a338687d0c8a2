"""Estimates over seeds, with 95% intervals. Pure: arrays of one score a run come in, numbers go out."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
_UPPER = (1 + CONFIDENCE) / 2
_RESAMPLES = 2000
# With fewer, resampling has too few outcomes to reach the stated rate.
LEAST_TASKS, LEAST_SEEDS = 2, 3


class Estimate(NamedTuple):
    """The ends are `None` where the runs are too few for an interval."""

    value: float
    low: float | None = None
    high: float | None = None


def mean_margin(scores: np.ndarray) -> np.ndarray:
    """Half the width of Student's interval for the mean over the first axis."""
    return stats.t.ppf(_UPPER, len(scores) - 1) * scores.std(axis=0, ddof=1) / math.sqrt(len(scores))


def mean(scores: np.ndarray) -> Estimate:
    centre = float(scores.mean())
    if len(scores) < 2:
        return Estimate(centre)
    margin = float(mean_margin(scores))
    return Estimate(centre, centre - margin, centre + margin)


def difference(scores: np.ndarray, baseline: np.ndarray) -> Estimate:
    """The difference of the means, with Welch's interval."""
    gap, sizes = float(scores.mean() - baseline.mean()), np.array([len(scores), len(baseline)])
    if sizes.min() < 2:
        return Estimate(gap)
    if np.ptp(scores) == np.ptp(baseline) == 0:
        # Rates often tie at 0 or 1. No spread gives no width, which is trusted only where so clean a split
        # would be rare by chance: the exact permutation test.
        rare = 2 / math.comb(int(sizes.sum()), len(scores)) <= 1 - CONFIDENCE
        return Estimate(gap, gap, gap) if rare else Estimate(gap)
    # By hand, since `ttest_ind` warns of lost precision whenever one side's scores tie.
    variances = np.array([scores.var(ddof=1), baseline.var(ddof=1)]) / sizes
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    low, high = stats.t.interval(CONFIDENCE, freedom, gap, math.sqrt(variances.sum()))
    return Estimate(gap, float(low), float(high))


def verdict(gap: Estimate) -> str:
    if gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
        return "not shown"
    return "better" if gap.low > 0 else "worse"


def interquartile_mean(by_task: Sequence[np.ndarray]) -> Estimate:
    """The mean of the middle half of all runs (Agarwal et al., 2021)."""

    def statistic(*samples: np.ndarray, axis: int) -> np.ndarray:
        return stats.trim_mean(np.concatenate(samples, axis), 0.25, axis)

    return _stratified(by_task, statistic, len(by_task))


def probability_of_improvement(by_task: Sequence[np.ndarray], baseline: Sequence[np.ndarray]) -> Estimate:
    """The chance that a run beats one of the baseline on a task drawn at random. A tie counts half."""

    def wins(ours: np.ndarray, theirs: np.ndarray, axis: int) -> np.ndarray:
        n, m = ours.shape[axis], theirs.shape[axis]
        ranks = stats.rankdata(np.concatenate([ours, theirs], axis), axis=axis)
        return (ranks.take(range(n), axis).sum(axis) - n * (n + 1) / 2) / (n * m)  # Mann and Whitney's U

    def statistic(*samples: np.ndarray, axis: int) -> np.ndarray:
        pairs = zip(samples[: len(by_task)], samples[len(by_task) :], strict=True)
        return np.mean([wins(ours, theirs, axis) for ours, theirs in pairs], axis=0)

    return _stratified([*by_task, *baseline], statistic, len(by_task))


def _stratified(samples: Sequence[np.ndarray], statistic: Callable[..., np.ndarray], tasks: int) -> Estimate:
    """A bootstrap that resamples the seeds within each sample.

    With a handful of seeds the plain percentile interval is too narrow. So it is read further out in the
    tails, as Student's interval would be (the expanded percentile interval of Hesterberg, 2015).
    """
    value, seeds = float(statistic(*samples, axis=-1)), min(map(len, samples))
    if tasks < LEAST_TASKS or seeds < LEAST_SEEDS:
        return Estimate(value)
    freedom = (seeds - 1) * tasks / 2  # only about half of the tasks move either statistic
    reach = math.sqrt(seeds / (seeds - 1)) * stats.t.ppf(_UPPER, freedom)
    low, high = stats.bootstrap(
        samples,
        statistic,
        n_resamples=_RESAMPLES,
        vectorized=True,
        axis=-1,
        confidence_level=2 * stats.norm.cdf(reach) - 1,
        method="percentile",
        random_state=np.random.default_rng(0),  # the same runs give the same report
    ).confidence_interval
    return Estimate(value, float(low), float(high))
