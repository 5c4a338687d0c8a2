"""Each study of the gradient estimators at a small size: its files, and its main finding."""

import csv

import jax
import numpy as np
import pytest

from goalward.errors import GoalwardError
from goalward.studies import lqr_learning, lqr_noise, lqr_samples, tree_agent, tree_critic
from goalward.studies import test_functions as functions


def results(folder, name):
    """A look-up of one number in the study's table, once its files have passed the checks common to all."""
    text = (folder / f"{name}.csv").read_text()
    assert "nan" not in text
    assert "inf" not in text
    assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert not jax.config.jax_enable_x64
    rows = list(csv.DictReader(text.splitlines()))

    def look_up(column, **where):
        (row,) = (row for row in rows if all(row[key] == str(value) for key, value in where.items()))
        return float(row[column]) if row[column] else None

    return look_up


@pytest.fixture(autouse=True)
def quick_compiles():
    """Compiling is most of these tests' time."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


def test_test_functions(tmp_path, monkeypatch):
    monkeypatch.setattr(functions, "PROBLEMS", {"Quadratic": functions.PROBLEMS["Quadratic"]})
    monkeypatch.setattr(functions, "METHODS", {name: functions.METHODS[name] for name in ("score", "mvd")})
    functions.run(tmp_path / "new", seeds=3, steps=200)
    found = results(tmp_path / "new", "test-functions")
    for method in functions.METHODS:
        assert found("value_median", estimator=method, step=0) == pytest.approx(-(50 + 8))
        assert found("path_x", estimator=method, step=200) == pytest.approx(-5 * (1 - 1e-3) ** 200, abs=0.2)


@pytest.mark.parametrize("name", functions.PROBLEMS)
def test_exact_values_and_maxima(name):
    problem = functions.PROBLEMS[name]
    means, scales = np.array([1.0, -2.0]), np.array([0.5, 1.5])
    values = problem.f(*np.random.default_rng(0).normal(means, scales, (200_000, 2)).T)
    assert functions.exact_value(problem, means, scales) == pytest.approx(values.mean(), rel=0.02)
    grid = np.meshgrid(*[np.linspace(-5, 5, 501)] * 2)
    assert problem.f(*grid).max() == pytest.approx(problem.maximum, abs=0.01)


def test_lqr_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(lqr_samples, "ESTIMATORS", ("mvd",))
    monkeypatch.setattr(lqr_samples, "TRAJECTORIES", (1, 10))
    lqr_samples.run(tmp_path, system="2x2", seeds=5, multiples=3)
    found = results(tmp_path, "lqr-samples")
    few, many = (
        found("relative_error_median", estimator="mvd", trajectories=count, actions=actions)
        for count, actions in ((1, 4), (10, 12))
    )
    assert many < few < 0.5


def test_lqr_noise(tmp_path, monkeypatch):
    monkeypatch.setattr(lqr_noise, "ESTIMATORS", ("reparam", "mvd"))
    monkeypatch.setattr(lqr_noise, "FREQUENCIES", (0.01, 1.0, 100.0, 1000.0))
    monkeypatch.setattr(lqr_noise, "AMPLITUDES", (1e-2,))
    lqr_noise.run(tmp_path, seeds=5, trajectories=2, multiples=5)
    found = results(tmp_path, "lqr-noise")

    def error(estimator, mode, frequency):
        return found("relative_error_median", estimator=estimator, error=mode, frequency=frequency)

    assert error("reparam", "redrawn", 0.01) < error("mvd", "redrawn", 1000.0) < 0.2
    assert error("reparam", "redrawn", 1000.0) > 1
    assert error("mvd", "frozen", 1.0) > 3 * error("mvd", "frozen", 100.0)


@pytest.mark.parametrize("learning_rate", [None, 50.0])
def test_lqr_learning_converges_or_is_shown_to_diverge(tmp_path, monkeypatch, learning_rate):
    monkeypatch.setattr(lqr_learning, "ESTIMATORS", ("mvd",))
    monkeypatch.setattr(lqr_learning, "MODES", ("frozen",))
    summary = lqr_learning.run(tmp_path, seeds=2, learning_rate=learning_rate)
    found = results(tmp_path, "lqr-learning")
    last = {"amplitude": 0.001, "frequency": 100.0, "steps": 50_000}
    if learning_rate:
        assert (found("diverged", **last), found("return_median", **last)) == (2, None)
        assert "2 diverged" in summary
    else:
        assert -1000 < found("return_median", **last) < -900.29


def test_a_forest_teaches_the_pendulum(tmp_path, monkeypatch):
    monkeypatch.setattr(tree_critic, "SAMPLES", {"mvd": 1})
    monkeypatch.setattr(tree_agent, "TEST_EPISODES", 5)
    tree_critic.run(tmp_path, seeds=1, iterations=12, trees=8, replayed=10_000)
    found = results(tmp_path, "tree-critic")
    returns = [found("mean_return", steps=3000 * iteration) for iteration in range(13)]
    assert returns[0] < -1000 < -600 < max(returns)


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (functions, {"steps": 0}, "--steps must be from 1"),
        (lqr_samples, {"system": "4by4"}, "did you mean '4x4'"),
        (lqr_noise, {"seeds": -1}, "--seeds"),
        (lqr_learning, {"learning_rate": float("nan")}, "--learning-rate"),
        (tree_critic, {"trees": 0}, "--trees"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, study, options, message):
    with pytest.raises(GoalwardError, match=message):
        study.run(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(GoalwardError, match="cannot make the folder"):
        lqr_noise.run(tmp_path / "out")
