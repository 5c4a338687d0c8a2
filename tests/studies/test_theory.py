"""Each statement of docs/theory.md, derived from an MDP by plain value iteration."""

import itertools

import numpy as np
import pytest

from goalward.shaping.potential import arccos_potential, cost, distance_potential, steps_left
from goalward.studies.goal_mdps import grid, random_mdp, set_goals
from goalward.studies.slack import every_slack

GAMMA = 0.9
ROUNDING = 1e-9


def iterate(transitions, rewards, gamma=GAMMA, *, potential=0.0, policy=None):
    """Q [state, action, goal] for the rewards R + γφ(s′, a′) − φ(s, a): optimal, unless a policy is given."""
    values = np.zeros(rewards.shape)
    for _ in range(300):
        ahead = potential + values
        state_values = ahead.max(axis=1) if policy is None else (policy * ahead).sum(axis=1)
        values = rewards - potential + gamma * transitions @ state_values
    return values


def deterministic(next_states):
    return np.eye(len(next_states))[np.array(next_states)]


def pair_rewards(transitions):
    states, actions, _ = transitions.shape
    return np.eye(states * actions).reshape(states, actions, -1) - 1


def slacks(values, achieved=slice(None)):
    """The slack of −Q(x, M(y)); M is the identity unless given."""
    return every_slack(-values.reshape(-1, values.shape[-1])[:, achieved])


def corridor(length):
    """The next cell under stay, left and right."""
    return np.clip(np.arange(length)[:, None] + [0, -1, 1], 0, length - 1)


@pytest.fixture(params=list(itertools.product(["grid", "deterministic", "stochastic"], range(3))), ids=str)
def mdp(request):
    family, seed = request.param
    random = np.random.default_rng(seed)
    return (
        grid(random, 3) if family == "grid" else random_mdp(random, 6, 3, stochastic=family == "stochastic")
    )


def test_proposition_1_is_false():
    gamma, transitions = 0.81, np.ones((1, 3, 1))
    metric = np.array([[0, 1, 0.5], [1, 0, 1], [0.5, 1, 0]])
    potential = -cost(metric, gamma)[None]
    assert every_slack(metric).min() >= 0
    assert np.all(potential >= iterate(transitions, pair_rewards(transitions), gamma) - ROUNDING)

    shaped = iterate(transitions, pair_rewards(transitions), gamma, potential=potential)[0]
    np.testing.assert_allclose([shaped[0, 1], shaped[1, 2], shaped[0, 2]], [0, 0, -9 / 19], atol=ROUNDING)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_the_inequality_holds_unshaped_and_for_a_share_of_the_optimal_value(mdp, share):
    rewards = pair_rewards(mdp.transitions)
    potential = share * iterate(mdp.transitions, rewards)
    assert slacks(iterate(mdp.transitions, rewards, potential=potential)).min() > -ROUNDING


def test_the_shaped_value_fails_exactly_where_the_potential_has_more_slack(mdp):
    rewards = pair_rewards(mdp.transitions)
    optimal = iterate(mdp.transitions, rewards)
    potential = np.random.default_rng(0).random(optimal.shape) * optimal  # admissible, as Q* ≤ 0
    violated = slacks(iterate(mdp.transitions, rewards, potential=potential)) < -ROUNDING
    assert 0 < violated.mean() < 1
    np.testing.assert_array_equal(violated, slacks(potential) > slacks(optimal) + ROUNDING)


def test_whole_states_as_goals_keep_the_inequality_under_deterministic_dynamics():
    walled = grid(np.random.default_rng(0), 4)
    after = walled.transitions.argmax(axis=-1)
    assert slacks(iterate(walled.transitions, walled.transitions - 1), after.ravel()).min() > -ROUNDING


def test_many_to_one_goals_break_the_inequality_without_tolerance_or_shaping():
    # The corridor's first three cells are one goal and its last another. From cell 0, cell 2's goal is
    # achieved already, and cell 2 is one step from the last; yet cell 0 is three steps from it.
    after = corridor(4)
    achieved = np.array([0, 0, 0, 1])[after]
    values = iterate(deterministic(after), np.eye(2)[achieved] - 1)
    x, y = (0, 0), (1, 2)
    assert values[x][achieved[y]] == 0
    assert values[y][1] - values[x][1] == pytest.approx(cost(3, GAMMA) - cost(1, GAMMA))
    assert slacks(values, achieved.ravel()).min() < -1


@pytest.mark.parametrize("tolerance", [1, 2, 3])
def test_a_tolerance_breaks_the_inequality_by_the_cost_of_crossing_it(tolerance):
    after = corridor(9)
    hit = np.abs(after[..., None] - np.arange(9)) <= tolerance
    values = iterate(deterministic(after), hit - 1.0)
    assert -slacks(values, after.ravel()).min() == pytest.approx(cost(tolerance, GAMMA))


@pytest.mark.parametrize("kind", ["state", "part", "near"])
def test_a_violation_is_at_most_the_cost_of_crossing_the_waypoints_goal(mdp, kind):
    goals = set_goals(mdp, kind)
    achieved, pairs = goals.achieved.ravel(), goals.achieved.size
    between = -iterate(mdp.transitions, pair_rewards(mdp.transitions)).reshape(pairs, pairs)
    crossing = np.where(goals.hit.reshape(pairs, -1)[:, achieved], between, 0).max(axis=0)
    violation = -slacks(iterate(mdp.transitions, goals.hit - 1.0), achieved).min(axis=(0, 2))
    assert np.all(violation <= crossing + ROUNDING)


def test_eq_10_fails_where_no_single_pair_can_be_repeated():
    # Two states swap for ever and both achieve the goal, but each pair comes up only every other step.
    transitions = deterministic([[1], [0]])
    to_goal = iterate(transitions, np.zeros((2, 1, 1)))[0, 0, 0]
    to_best_pair = iterate(transitions, pair_rewards(transitions))[0, 0].max()
    assert to_goal - to_best_pair == pytest.approx(GAMMA / (1 - GAMMA**2))


def test_observation_1_fails_under_random_dynamics():
    # Each try reaches the goal half of the time, so L* = 2 steps are expected to fail.
    transitions = np.array([[[0.5, 0.5]], [[0.0, 1.0]]])
    optimal = iterate(transitions, np.array([[[-1.0]], [[0.0]]]))[0, 0, 0]
    assert optimal == pytest.approx(-1 / (1 - GAMMA / 2))
    assert -cost(2, GAMMA) < optimal - 0.05


def test_the_papers_shaping_changes_the_greedy_action():
    go, stay = 0, 1
    after = np.array([[1, 0], [2, 1], [2, 2]])  # S → U → G
    transitions, rewards = deterministic(after), (after == 2)[..., None] - 1.0
    potential = np.array([-1.9, -0.5, 0])[after][..., None]
    optimal, shaped = iterate(transitions, rewards), iterate(transitions, rewards, potential=potential)
    assert np.all(potential >= optimal - ROUNDING)
    assert optimal[0, [go, stay], 0] == pytest.approx([-1, -1.9])
    assert shaped[0, [go, stay], 0] == pytest.approx([-0.5, 0])
    np.testing.assert_allclose(shaped + potential, optimal, atol=ROUNDING)


def test_the_arccos_potential_is_blind_along_a_ray_and_inadmissible_within_the_tolerance():
    goal = np.array([[1.3, 0.75, 0.42]])  # the middle of Fetch's table
    assert arccos_potential(0.8 * goal, goal, 0.02, 0.98) == pytest.approx(0, abs=1e-5)
    across = np.array([-0.75, 1.3, 0]) / np.hypot(0.75, 1.3)
    expected = -cost(np.arctan(0.049 / np.linalg.norm(goal)) / np.pi / 0.02, 0.98)
    assert arccos_potential(goal + 0.049 * across, goal, 0.02, 0.98) == pytest.approx(expected)
    assert expected == pytest.approx(-0.5, abs=0.01)


def corridor_task(eta):
    """The dynamics, rewards and distance potential of a corridor with a tolerance of one cell."""
    after, cells = corridor(8), np.arange(8)
    rewards = (np.abs(after[..., None] - cells) <= 1) - 1.0
    potential = distance_potential(steps_left(np.abs(cells[:, None] - cells), 1, eta), GAMMA)
    return deterministic(after), rewards, potential[:, None]


@pytest.mark.parametrize("eta", [0.1, 1, 5])
def test_distance_shaping_keeps_every_advantage_and_the_bounds_whatever_eta(eta):
    transitions, rewards, potential = corridor_task(eta)
    optimal = iterate(transitions, rewards)
    shaped = iterate(transitions, rewards + GAMMA * transitions @ potential[:, 0] - potential)
    np.testing.assert_allclose(shaped, optimal - potential, atol=ROUNDING)
    assert np.all(shaped >= -1 / (1 - GAMMA) - potential)
    assert np.all(shaped <= -potential + ROUNDING)
    assert (shaped.max() < ROUNDING) == (eta >= 1)


def test_the_distance_potential_is_tight_in_a_corridor():
    transitions, rewards, potential = corridor_task(eta=1)
    np.testing.assert_allclose(potential[:, 0], iterate(transitions, rewards).max(axis=1), atol=ROUNDING)


def test_a_fixed_inadmissible_ceiling_loses_the_best_action_and_a_learned_weight_does_not():
    walled = grid(np.random.default_rng(0), 5)
    transitions, rewards = walled.transitions, walled.transitions - 1
    distance = np.linalg.norm(walled.cells[:, None] - walled.cells, axis=-1)
    potential = distance_potential(steps_left(distance, 0, eta=0.25), GAMMA)[:, None]
    optimal = iterate(transitions, rewards)

    def regret(ceiling):
        values = np.zeros(rewards.shape)
        for _ in range(300):
            values = np.minimum(rewards + GAMMA * transitions @ values.max(axis=1), ceiling)
        chosen = values >= values.max(axis=1, keepdims=True) - ROUNDING
        return np.max(chosen * (optimal.max(axis=1, keepdims=True) - optimal))

    best = optimal.max(axis=1, keepdims=True)
    weight = np.divide(best, potential, out=np.ones_like(best), where=potential < best)
    assert np.all((weight >= 0) & (weight <= 1))
    assert regret(potential) > 0.5
    assert regret(weight * potential) < 1e-6


def noisy(optimal, noise):
    actions = optimal.shape[1]
    return (1 - noise) * np.eye(actions)[optimal.argmax(axis=1)].transpose(0, 2, 1) + noise / actions


def test_eq_14_bounds_the_gaps_between_optimal_and_on_policy_values(mdp):
    rewards = pair_rewards(mdp.transitions)
    optimal = iterate(mdp.transitions, rewards)
    policy = noisy(optimal, 0.3)
    own = iterate(mdp.transitions, rewards, policy=policy)
    best_progress = mdp.transitions @ optimal.max(axis=1) - optimal
    own_progress = mdp.transitions @ (policy * own).sum(axis=1) - own
    np.testing.assert_allclose(best_progress - own_progress, (1 / GAMMA - 1) * (optimal - own), atol=ROUNDING)


def test_proposition_2_holds_for_sparse_rewards_and_not_for_shaped():
    transitions = np.ones((1, 3, 1))
    rewards = pair_rewards(transitions)
    optimal = iterate(transitions, rewards, 0.81)
    policy = np.where(rewards == 0, 0.98, 0.01)
    own = iterate(transitions, rewards, 0.81, policy=policy)
    assert 0 < (optimal - own).max() <= 2 * (optimal - own).min()
    assert slacks(own).min() >= 0

    potential = -cost(np.array([[[0, 1, 0.5], [1, 0, 1], [0.5, 1, 0]]]), 0.81)
    shaped = iterate(transitions, rewards, 0.81, potential=potential, policy=policy)
    assert shaped.max() <= 0
    assert slacks(shaped).min() < -0.1
