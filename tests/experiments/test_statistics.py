"""The estimates against SciPy's own, and the intervals against populations whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from goalward.experiments import statistics


def coverage(draw, truth, trials):
    return np.mean([low <= truth <= high for _, low, high in (draw() for _ in range(trials))])


def least_coverage(trials):
    """An interval that covers 95% of the time falls below this once in a hundred tries."""
    return stats.binom.ppf(0.01, trials, 0.95) / trials


def test_the_intervals_are_students_and_welchs():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 7))
    assert statistics.mean(ours)[1:] == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())
    welch = stats.ttest_ind(ours[:4], 3 * theirs, equal_var=False).confidence_interval()
    assert statistics.difference(ours[:4], 3 * theirs)[1:] == pytest.approx(welch)


def test_the_difference_covers_for_success_rates():
    rng = np.random.default_rng(1)

    def rates(a, b):
        return rng.binomial(100, rng.beta(a, b, 5)) / 100

    covered = coverage(lambda: statistics.difference(rates(8, 2), rates(3, 3)), 0.3, 1000)
    assert least_coverage(1000) <= covered <= 0.98


@pytest.mark.parametrize(("tasks", "seeds"), [(2, 3), (4, 5)])
def test_the_interquartile_mean_covers(tasks, seeds, monkeypatch):
    monkeypatch.setattr(statistics, "_RESAMPLES", 200)
    rng = np.random.default_rng(2)

    def scores(count):
        return rng.beta(np.linspace(3, 12, tasks), 5, (count, tasks)).T

    population = np.sort(scores(100_000), axis=None)
    truth = population[len(population) // 4 : -len(population) // 4].mean()
    covered = coverage(lambda: statistics.interquartile_mean(list(scores(seeds))), truth, 400)
    assert least_coverage(400) <= covered <= 0.99


@pytest.mark.parametrize(("tasks", "seeds", "gap", "spread"), [(2, 3, 2, 1), (4, 5, 0, 1), (4, 5, 1, 0.01)])
def test_the_probability_of_improvement_covers(tasks, seeds, gap, spread):
    rng = np.random.default_rng(3)

    def draw():
        ours, theirs = rng.normal(size=(2, tasks, seeds))
        return statistics.probability_of_improvement(list(gap + ours), list(spread * theirs))

    assert coverage(draw, stats.norm.cdf(gap / np.hypot(1, spread)), 500) >= least_coverage(500)


def test_the_probability_of_improvement_is_mann_and_whitneys():
    ours, theirs = np.random.default_rng(4).integers(4, size=(2, 3, 6))
    shares = stats.mannwhitneyu(ours, theirs[:, :4], axis=1).statistic / 24
    assert statistics.probability_of_improvement(list(ours), list(theirs[:, :4])).value == pytest.approx(
        shares.mean()
    )


def test_a_clean_sweep_of_wins_is_not_certainty():
    chance = statistics.probability_of_improvement([np.ones(5)] * 2, [np.zeros(5)] * 2)
    assert chance[1:] == pytest.approx(stats.binomtest(10, 10).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ([0.9, 0.95, 1.0], [0.1, 0.2, 0.15], "better"),
        ([0.1, 0.2, 0.15], [1.0, 1.0, 1.0], "worse"),
        ([0.9, 0.2, 0.6], [0.5, 0.4, 0.6], "not shown"),
        ([1.0], [0.0, 0.1, 0.0], "not shown"),
        ([1.0, 1.0], [0.99, 0.99], "not shown"),
        ([0.11] * 5, [0.11] * 4, "not shown"),
        ([0.05] * 5, [0.05] * 6, "not shown"),
        ([1.0] * 5, [1.0] * 5, "not shown"),
        ([1.0] * 5, [0.0] * 5, "better"),
    ],
)
def test_verdicts(ours, theirs, verdict):
    assert statistics.verdict(statistics.difference(np.array(ours), np.array(theirs))) == verdict
