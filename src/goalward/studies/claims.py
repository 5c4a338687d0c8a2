"""The claims of "Quasimetric Value Functions with Dense Rewards", each as a check of one solved MDP.

A check returns by how much the claim fails, in units of reward, at each place where it applies: a triple
[x, y, z] of pairs, or a [pair, goal]. It returns None for an MDP that does not meet the claim's premise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goalward.shaping.potential import (
    arccos_distance,
    cost,
    distance_potential,
    lowest_value,
    shaping_term,
    steps_left,
)
from goalward.studies.exact_values import (
    choosing,
    expected_next,
    expected_steps,
    greedy,
    optimal_values,
    policy_values,
)
from goalward.studies.goal_mdps import MDP, Goals, set_goals
from goalward.studies.slack import every_slack, progress, progress_excess

# A claim has failed when it is out by more than this, which is far above the solver's rounding.
MARGIN = 1e-6


class Solved:
    """An MDP under one kind of goal: its optimal values, both potentials, and three imperfect policies."""

    def __init__(self, mdp: MDP, kind: str, gamma: float, random: np.random.Generator) -> None:
        self.mdp, self.kind, self.gamma = mdp, kind, gamma
        self.goals = set_goals(mdp, kind)
        self.rewards = self.goals.hit - 1.0
        self.optimal = optimal_values(mdp.transitions, self.rewards, gamma)
        self.arccos = arccos_table(mdp, self.goals, gamma)
        self.sound = distance_table(mdp, self.goals, gamma)
        best = greedy(self.optimal)
        shape = self.goals.distance.shape
        wrong = choosing(random.integers(mdp.actions, size=shape), mdp.actions)
        self.policies = {
            "exploring": _noisy(best, 0.3),  # the paper's rate of random actions
            "tuned": self._tuned(best),
            "flawed": np.where(random.random(shape)[:, None] < 0.1, wrong, best),
        }
        self.on_policy = {
            name: policy_values(mdp.transitions, self.rewards, gamma, policy)
            for name, policy in self.policies.items()
        }

    def _tuned(self, best: NDArray) -> NDArray:
        """A nearly optimal policy made to meet Eq. 14, without which Proposition 2 would go almost untested.

        For little noise the gap Q* − Q^π is proportional to it, so a rate for each goal evens out the gaps.
        """
        trial = policy_values(self.mdp.transitions, self.rewards, self.gamma, _noisy(best, 1e-3))
        gaps = np.maximum((self.optimal - trial).max(axis=(0, 1)), MARGIN)
        return _noisy(best, 1e-3 * gaps.min() / gaps)

    def distances(self, values: NDArray) -> NDArray:
        """The table of −Q(x, M(y)) over pairs x and y."""
        return -_by_pair(values)[:, self.goals.achieved.ravel()]

    def triangle_excess(self, values: NDArray) -> NDArray:
        """Q(x, M(y)) + Q(y, M(z)) − Q(x, M(z))."""
        return -every_slack(self.distances(values))

    def shortfall(self, name: str) -> NDArray:
        """Δ* − Δ^π for the named policy."""
        best, own = (
            progress(values, expected_next(self.mdp.transitions, policy, values))
            for policy, values in [
                (greedy(self.optimal), self.optimal),
                (self.policies[name], self.on_policy[name]),
            ]
        )
        return best - own

    def regret(self, values: NDArray) -> NDArray:
        """What each action that is greedy under `values` loses under Q*, where every such action loses."""
        chosen = values >= values.max(axis=1, keepdims=True) - MARGIN / 2
        best_chosen = np.where(chosen, self.optimal, -np.inf).max(axis=1, keepdims=True)
        return _by_pair(chosen * (self.optimal.max(axis=1, keepdims=True) - best_chosen))


def arccos_table(mdp: MDP, goals: Goals, gamma: float) -> NDArray:
    """The paper's φ(s, a, g) = −c(d/η), with η the largest step, so that exact goals meet Eq. 7."""
    # The lattice floats above the origin, as Fetch's table does, so that no two goals share a ray.
    points = np.pad(goals.points, ((0, 0), (0, 1)), constant_values=3)
    between = arccos_distance(points[:, None], points[None])
    np.fill_diagonal(between, 0)  # arccos turns a rounding error of 1e-16 into 1e-8
    distance = between[goals.achieved]
    return -cost(distance / _largest_step(mdp, distance), gamma)


def distance_table(mdp: MDP, goals: Goals, gamma: float) -> NDArray:
    """The sound φ(s, g) = −c((k − 1)₊), k = (d − ε)₊/η, indexed [state, 1, goal] as it ignores the action."""
    distance = goals.distance[:, None]
    steps = steps_left(distance, goals.tolerance, _largest_step(mdp, distance))
    return distance_potential(steps, gamma)


def _largest_step(mdp: MDP, distance: NDArray) -> float:
    """The most that `distance` can shrink in one step, or 1 if it never does."""
    shrinks = distance[:, :, None] - distance.min(axis=1)
    return float(((mdp.transitions > 0)[..., None] * shrinks).max()) or 1.0


def _noisy(policy: NDArray, rate: float | NDArray) -> NDArray:
    return (1 - rate) * policy + rate / policy.shape[1]


def _by_pair(table: NDArray) -> NDArray:
    return table.reshape(-1, table.shape[-1])


def eq_7(case: Solved) -> NDArray:
    """φ ≥ Q*, which is also Eq. 12's upper bound Q*_F ≤ 0."""
    return _by_pair(case.optimal - case.arccos)


def eq_12(case: Solved) -> NDArray:
    """Q*_F ≥ −1/(1 − γ) − φ, which is the paper's −γ^(d/η)/(1 − γ)."""
    return _by_pair(lowest_value(case.arccos, case.gamma) - (case.optimal - case.arccos))


def proposition_1(case: Solved) -> NDArray | None:
    """If φ ≥ Q*, then Q*_F = Q* − φ obeys the triangle inequality."""
    return None if eq_7(case).max() > MARGIN else case.triangle_excess(case.optimal - case.arccos)


def observation_1(case: Solved) -> NDArray:
    """If d ≤ ηL*, then φ ≥ Q*. The hardest case that the premise allows is d = ηL*."""
    return _by_pair(case.optimal + cost(expected_steps(case.mdp.transitions, case.goals.hit), case.gamma))


def eq_10(case: Solved) -> NDArray:
    """Q*(x, g) is the largest Q*(x, x′) over the pairs x′ that achieve g. Checked without shaping."""
    to_pairs = optimal_values(case.mdp.transitions, set_goals(case.mdp, "pair").hit - 1.0, case.gamma)
    best = np.where(_by_pair(case.goals.hit), _by_pair(to_pairs)[:, :, None], -np.inf).max(axis=1)
    return np.abs(_by_pair(case.optimal) - best)


def eq_14(case: Solved, policy: str) -> NDArray | None:
    """ε ≤ Δ* − Δ^π ≤ 2ε for some ε > 0. An optimal policy needs no such ε, so it is left out."""
    shortfall = _by_pair(case.shortfall(policy)) * case.gamma / (1 - case.gamma)  # in units of reward
    return progress_excess(shortfall) if shortfall.max() > 2 * MARGIN else None


def proposition_2(case: Solved, potential: NDArray | float) -> NDArray | None:
    """A policy that meets Eq. 14 has a Q^π that obeys the triangle inequality: the worst over such policies.

    The paper's proof reads Eq. 14 as a bound on Q* − Q^π, which shaping leaves as it is.
    """
    if np.max(case.optimal - potential) > MARGIN:
        return None
    excesses = [
        case.triangle_excess(values - potential)
        for name, values in case.on_policy.items()
        if (excess := eq_14(case, name)) is not None and excess.max() <= MARGIN
    ]
    return np.max(excesses, axis=0) if excesses else None


def distance_invariance(case: Solved) -> NDArray:
    """Solving for the rewards R + γφ(s′, g) − φ(s, g) gives the same best actions."""
    next_potential = case.mdp.transitions @ case.sound[:, 0]
    shaping = shaping_term(case.sound, next_potential, np.array(False), case.gamma)
    return case.regret(optimal_values(case.mdp.transitions, case.rewards + shaping, case.gamma))


@dataclass(frozen=True)
class Claim:
    label: str
    check: Callable[[Solved], NDArray | None]


CLAIMS = {
    "triangle-optimal": Claim("Triangle inequality of Q*", lambda case: case.triangle_excess(case.optimal)),
    "proposition-1": Claim("Prop. 1: of Q* shaped by arccos", proposition_1),
    "triangle-distance": Claim(
        "… of Q* shaped by distance", lambda case: case.triangle_excess(case.optimal - case.sound)
    ),
    "triangle-exploring": Claim(
        "… of Q^π, exploring policy", lambda case: case.triangle_excess(case.on_policy["exploring"])
    ),
    "triangle-flawed": Claim(
        "… of Q^π, flawed policy", lambda case: case.triangle_excess(case.on_policy["flawed"])
    ),
    "eq-14-exploring": Claim("Eq. 14: exploring policy", lambda case: eq_14(case, "exploring")),
    "eq-14-flawed": Claim("Eq. 14: flawed policy", lambda case: eq_14(case, "flawed")),
    "proposition-2": Claim("Prop. 2: sparse", lambda case: proposition_2(case, 0.0)),
    "proposition-2-shaped": Claim("Prop. 2: shaped by arccos", lambda case: proposition_2(case, case.arccos)),
    "observation-1": Claim("Observation 1", observation_1),
    "eq-10": Claim("Eq. 10", eq_10),
    "eq-12": Claim("Eq. 12: lower bound", eq_12),
    "admissible-arccos": Claim("Eq. 7: arccos is admissible", eq_7),
    "admissible-distance": Claim(
        "Eq. 7: distance is admissible", lambda case: _by_pair(case.optimal - case.sound)
    ),
    "invariant-arccos": Claim(
        "Arccos keeps the policy", lambda case: case.regret(case.optimal - case.arccos)
    ),
    "invariant-distance": Claim("Distance keeps the policy", distance_invariance),
}
