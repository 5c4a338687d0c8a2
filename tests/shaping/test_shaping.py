import numpy as np
import pytest

from goalward.shaping.levels import RewardLevels
from goalward.shaping.potential import (
    arccos_distance,
    arccos_potential,
    cost,
    distance_potential,
    lowest_value,
    shaping_term,
    steps_costing,
    steps_left,
)

GAMMA = 0.9


def solve(successor, reward, terminated):
    """Q* of a deterministic MDP, by value iteration."""
    q = np.zeros(reward.shape)
    for _ in range(400):
        q = reward + GAMMA * ~terminated * q.max(axis=1)[successor]
    return q


def random_mdp(seed):
    """Twelve states, of which 0 is the goal and 1 a crash."""
    successor = np.random.default_rng(seed).integers(12, size=(12, 3))
    return successor, successor == 0, successor == 1


def test_cost_is_the_discounted_sum_and_can_be_undone():
    steps = np.arange(30)
    np.testing.assert_allclose(cost(steps, GAMMA), [sum(GAMMA**t for t in range(k)) for k in steps])
    np.testing.assert_allclose(steps_costing(cost(steps, GAMMA), GAMMA), steps, atol=1e-9)
    assert steps_costing(np.array([-1, 11]), GAMMA).tolist() == [0, np.inf]


def test_the_distance_potential_is_the_best_value_on_a_line():
    cells = np.arange(15)
    successor = np.clip(cells[:, None] + [-1, 0, 1], 0, 14)
    best = solve(successor, (successor <= 2) - 1.0, np.zeros((15, 3), bool)).max(axis=1)
    np.testing.assert_allclose(distance_potential(steps_left(cells, 2, 1), GAMMA), best, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_shaping_shifts_every_value_by_the_potential_and_stays_above_eq_12(seed):
    successor, hit, crash = random_mdp(seed)
    potential = -np.random.default_rng(seed).uniform(0, 10, 12)
    term = shaping_term(potential[:, None], potential[successor], crash, GAMMA)
    shaped = solve(successor, hit - 1.0 + term, crash)
    np.testing.assert_allclose(shaped + potential[:, None], solve(successor, hit - 1.0, crash), atol=1e-9)
    assert np.all(shaped >= lowest_value(potential, GAMMA)[:, None] - 1e-9)


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize(("hit", "miss"), [(0, -1), (1, 0), (250, -50), (-1, -2), (2, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_standardised_rewards_keep_the_order_of_actions(seed, hit, miss, ends):
    successor, hits, crash = random_mdp(seed)
    terminated, reward = crash | (hits & ends), np.where(hits, hit, miss) * 1.0
    standard = RewardLevels(hit, miss, ends).standardise(reward, terminated, GAMMA)
    before, after = (solve(successor, each, terminated).ravel() for each in (reward, standard))
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(1)
    np.testing.assert_allclose(standard[hits], 0, atol=1e-9)
    if miss <= 0 or not ends:
        np.testing.assert_allclose(standard[~hits & ~crash], -1)


def test_arccos_is_an_angle_and_is_blind_along_a_ray():
    goal = np.array([[2.0, 0], [0, 3], [-1, 0], [0, 0]])
    np.testing.assert_allclose(arccos_distance(np.array([[1.0, 0]] * 4), goal), [0, 0.5, 1, 0])
    potential = arccos_potential(np.array([[1.0, 0]]), np.array([[0.0, 1]]), 0.25, GAMMA)
    assert potential == pytest.approx(-1 - GAMMA)
