"""Estimates over seeds, with 95% intervals. Pure: arrays of one score a run come in, numbers go out."""

import math
from collections.abc import Sequence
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

    def within_unit(self) -> "Estimate":
        """For a quantity that lies between 0 and 1, whatever a symmetric interval says."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, 0.0), min(self.high, 1.0))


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
    ours, theirs = float(scores.mean()), float(baseline.mean())
    # The means of equal scores can differ in their last digit, which with no spread would pass for a result.
    gap, sizes = 0.0 if math.isclose(ours, theirs) else ours - theirs, np.array([len(scores), len(baseline)])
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
    """The mean of the middle half of all runs, with a bootstrap that resamples seeds within each task.

    The measure and the bootstrap are those of Agarwal et al. (2021). A percentile interval is too narrow
    with a handful of seeds, so this is Student's interval around the bootstrap's standard error.
    """

    def statistic(*samples: np.ndarray, axis: int) -> np.ndarray:
        return stats.trim_mean(np.concatenate(samples, axis), 0.25, axis)

    value, seeds = float(statistic(*by_task, axis=-1)), min(map(len, by_task))
    if len(by_task) < LEAST_TASKS or seeds < LEAST_SEEDS:
        return Estimate(value)
    error = stats.bootstrap(
        by_task,
        statistic,
        n_resamples=_RESAMPLES,
        axis=-1,
        method="percentile",  # unused, and spares the default's jackknife
        random_state=np.random.default_rng(0),  # the same runs give the same report
    ).standard_error
    freedom = (seeds - 1) * len(by_task) / 2  # only about half of the runs move it
    # Resampling n seeds finds (n − 1) / n of their variance.
    margin = float(stats.t.ppf(_UPPER, freedom) * error * math.sqrt(seeds / (seeds - 1)))
    return Estimate(value, value - margin, value + margin)


def probability_of_improvement(by_task: Sequence[np.ndarray], baseline: Sequence[np.ndarray]) -> Estimate:
    """The chance that a run beats one of the baseline on a task drawn at random. A tie counts half.

    A bootstrap would claim certainty whenever a few runs all win. Instead: a task's share of wins averages
    over every way to pair its runs off, so it varies no more than that of min(n, m) independent pairs. The
    interval is Wilson's for so many trials.
    """
    pairs = list(zip(by_task, baseline, strict=True))
    value = float(np.mean([(np.sign(ours[:, None] - theirs).mean() + 1) / 2 for ours, theirs in pairs]))
    trials = len(pairs) * min(map(len, (*by_task, *baseline)))
    pull = stats.norm.ppf(_UPPER) ** 2 / trials
    centre, margin = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    return Estimate(value, float((centre - margin) / (1 + pull)), float((centre + margin) / (1 + pull)))
