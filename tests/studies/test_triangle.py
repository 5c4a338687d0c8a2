"""The triangle study: its solver, its MDPs, and what it reports."""

import csv
import itertools
import re

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from goalward.errors import GoalwardError
from goalward.shaping.potential import cost
from goalward.studies import triangle
from goalward.studies.claims import CLAIMS, Solved
from goalward.studies.exact_values import expected_steps, optimal_values, policy_values
from goalward.studies.goal_mdps import MDP, grid, random_mdp, set_goals
from goalward.studies.slack import every_slack, progress_excess


@pytest.mark.parametrize("seed", range(3))
def test_values_on_a_grid_are_the_costs_of_shortest_paths(seed):
    mdp = grid(np.random.default_rng(seed), 5)
    hit = set_goals(mdp, "state").hit
    steps = mdp.transitions @ shortest_path(mdp.transitions.any(axis=1), unweighted=True)
    np.testing.assert_allclose(expected_steps(mdp.transitions, hit), steps, atol=1e-9)
    np.testing.assert_allclose(
        optimal_values(mdp.transitions, hit - 1.0, 0.98), -cost(steps, 0.98), atol=1e-9
    )


def test_optimal_values_are_the_best_of_all_policies():
    mdp = random_mdp(np.random.default_rng(0), 3, 3, stochastic=True)
    rewards = np.random.default_rng(1).normal(size=(3, 3, 1))
    each = []
    for chosen in itertools.product(range(3), repeat=3):
        policy = np.eye(3)[list(chosen)][..., None]
        flow = (mdp.transitions[..., None] * policy[..., 0]).reshape(9, 9)
        each.append(np.linalg.solve(np.eye(9) - 0.9 * flow, rewards.ravel()))
        np.testing.assert_allclose(policy_values(mdp.transitions, rewards, 0.9, policy).ravel(), each[-1])
    np.testing.assert_allclose(optimal_values(mdp.transitions, rewards, 0.9).ravel(), np.max(each, axis=0))


def test_a_grid_has_walls_and_one_way_doors_and_moves_one_cell():
    mdp = grid(np.random.default_rng(0), 5)
    leads_to = mdp.transitions.any(axis=1)
    assert mdp.states < 25
    assert np.any(leads_to != leads_to.T)
    assert np.abs(mdp.cells[:, None] - mdp.cells).sum(axis=-1)[leads_to].max() == 1
    np.testing.assert_array_equal(mdp.transitions.sum(axis=-1), 1)


def test_slack_is_indexed_by_start_waypoint_and_end():
    d = np.random.default_rng(0).random((4, 4))
    for x, y, z in np.ndindex(4, 4, 4):
        assert every_slack(d)[x, y, z] == d[x, y] + d[y, z] - d[x, z]


def test_eq_14_allows_a_factor_of_two():
    assert progress_excess(np.array([1, 1.5, 2])).max() <= 0
    assert progress_excess(np.array([1, 1.5, 2.1])).max() > 0
    assert progress_excess(np.array([0, 0.1])).max() > 0


def test_the_shortfall_in_progress_is_proportional_to_the_gap_in_value():
    random = np.random.default_rng(0)
    case = Solved(random_mdp(random, 5, 3, stochastic=True), "part", 0.8, random)
    for name, values in case.on_policy.items():
        np.testing.assert_allclose(case.shortfall(name), (1 / 0.8 - 1) * (case.optimal - values), atol=1e-9)


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("triangle") / "new" / "folder"
    return out, triangle.run(out, instances=4, side=4)


def violations(out, claim, goals=None, families=triangle.FAMILIES):
    rows = [row for row in read(out / "triangle.csv") if row["claim"] == claim and row["family"] in families]
    counts = [int(row["violations"]) for row in rows if goals in (None, row["goals"])]
    assert counts
    return sum(counts)


@pytest.mark.parametrize(
    ("claim", "goals", "families"),
    [
        ("triangle-optimal", "pair", triangle.FAMILIES),
        ("triangle-optimal", "state", ["grid", "deterministic"]),
        ("proposition-2", "pair", triangle.FAMILIES),
        ("observation-1", None, ["grid", "deterministic"]),
        ("eq-10", "pair", triangle.FAMILIES),
        ("eq-12", None, triangle.FAMILIES),
        ("admissible-arccos", "pair", triangle.FAMILIES),
        ("admissible-arccos", "state", triangle.FAMILIES),
        ("admissible-arccos", "part", triangle.FAMILIES),
        ("admissible-distance", None, triangle.FAMILIES),
        ("invariant-distance", None, triangle.FAMILIES),
    ],
)
def test_it_finds_no_violation_of_a_theorem(study, claim, goals, families):
    assert violations(study[0], claim, goals, families) == 0


@pytest.mark.parametrize(
    ("claim", "goals"),
    [
        ("triangle-optimal", "part"),
        ("triangle-optimal", "near"),
        ("proposition-1", "pair"),
        ("triangle-flawed", "pair"),
        ("eq-14-flawed", "pair"),
        ("proposition-2-shaped", "pair"),
        ("observation-1", "state"),
        ("eq-10", "state"),
        ("admissible-arccos", "near"),
        ("invariant-arccos", "state"),
    ],
)
def test_it_refutes_what_is_false(study, claim, goals):
    assert violations(study[0], claim, goals) > 0


def test_the_printed_counterexample_adds_up(study):
    legs = np.array(re.findall(r"[xy] to [yz] +(\S+) +(\S+) +(\S+)", study[1]), dtype=float)
    optimal, potential, shaped = legs.T
    assert np.all(potential >= optimal)
    np.testing.assert_allclose(shaped, optimal - potential, atol=2e-4)
    assert shaped[0] + shaped[1] > shaped[2] + 1e-3


def test_a_counterexample_can_be_rebuilt_from_its_row(study):
    (row,) = (row for row in read(study[0] / "counterexamples.csv") if row["claim"] == "triangle-optimal")
    states, actions = int(row["states"]), int(row["actions"])
    transitions = np.zeros((states, actions, states))
    for state, action, outcomes in re.findall(r"s(\d)a(\d)→([^,]+)", row["transitions"]):
        for probability, after in re.findall(r"(?:([\d.]+)·)?s(\d)", outcomes):
            transitions[int(state), int(action), int(after)] = float(probability or 1)
    cells = random_mdp(np.random.default_rng(0), states, actions, stochastic=False).cells
    case = Solved(MDP(transitions, cells), row["goals"], 0.98, np.random.default_rng(0))
    x, y, z = ((int(s), int(a)) for s, a in re.findall(r"s(\d)a(\d)", row["where"]))
    q, m = case.optimal, case.goals.achieved
    assert q[x][m[y]] + q[y][m[z]] - q[x][m[z]] == pytest.approx(float(row["excess"]))


def test_it_draws_a_figure_and_prints_every_claim(study):
    out, summary = study
    assert (out / "triangle.png").read_bytes().startswith(b"\x89PNG")
    assert all(claim.label in summary for claim in CLAIMS.values())


def test_a_seed_fixes_each_instance():
    def survey(instances, seed):
        return list(triangle.survey("stochastic", instances, 3, 0.9, seed))

    one = survey(1, seed=0)
    assert survey(2, seed=0)[: len(one)] == one
    assert survey(1, seed=1) != one


@pytest.mark.parametrize(
    "option", [{"instances": 0}, {"side": 2}, {"side": 50}, {"gamma": 1.0}, {"gamma": np.nan}, {"seed": -1}]
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, option):
    with pytest.raises(GoalwardError, match=f"--{next(iter(option))} must be from"):
        triangle.run(tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(GoalwardError, match="cannot make the folder"):
        triangle.run(tmp_path / "out")
