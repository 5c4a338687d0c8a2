"""Small MDPs, and the kinds of goal that can be set in them.

In every MDP action 0 stays put, as a robot can, and each state can reach every other. A pair x = (s, a) has
the index s·actions + a.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

MOVES = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])

GOAL_KINDS = {
    "pair": "a state-action pair (Case I)",
    "state": "the state after the step (Case II)",
    "part": "only that state's row (Case II), as Fetch's goal is only the block's position",
    "near": "any state within a tolerance of one cell",
}


@dataclass(frozen=True)
class MDP:
    """Dynamics, and a place on a lattice for each state, from which potentials measure distance."""

    transitions: NDArray  # [state, action, next state], probabilities
    cells: NDArray  # [state, 2], row and column

    @property
    def states(self) -> int:
        return self.transitions.shape[0]

    @property
    def actions(self) -> int:
        return self.transitions.shape[1]

    def pair_name(self, pair: int) -> str:
        return "s{}a{}".format(*divmod(pair, self.actions))

    def describe(self) -> str:
        """The transitions in one line, such as `s0a0→s0, s0a1→0.75·s1+0.25·s0`."""

        def outcomes(row: NDArray) -> str:
            return "+".join(f"s{s}" if row[s] == 1 else f"{row[s]:g}·s{s}" for s in np.flatnonzero(row))

        rows = self.transitions.reshape(-1, self.states)
        return ", ".join(f"{self.pair_name(pair)}→{outcomes(row)}" for pair, row in enumerate(rows))


@dataclass(frozen=True)
class Goals:
    """A goal space, and the paper's map M from pairs onto it."""

    achieved: NDArray  # [state, action], the index of M(s, a)
    hit: NDArray  # [state, action, goal], whether the step succeeds
    points: NDArray  # [goal, 2], where each goal lies
    distance: NDArray  # [state, goal], the task's own goal distance
    tolerance: float


def set_goals(mdp: MDP, kind: str) -> Goals:
    """The goals of one of `GOAL_KINDS`. Under random dynamics M(s, a) reads the likeliest next state."""
    seen = mdp.cells * (1, 0) if kind == "part" else mdp.cells
    if kind == "pair":
        achieved = np.arange(mdp.states * mdp.actions).reshape(mdp.states, mdp.actions)
        places = np.repeat(seen, mdp.actions, axis=0)
        # The actions of one state are different goals, which a metric must tell apart.
        points = places + np.tile(MOVES[: mdp.actions], (mdp.states, 1)) / 3
    else:
        places, place_of_state = np.unique(seen, axis=0, return_inverse=True)
        achieved, points = place_of_state[mdp.transitions.argmax(axis=-1)], places
    tolerance = 1.0 if kind == "near" else 0.0
    hit = np.linalg.norm(points[achieved][:, :, None] - points, axis=-1) <= tolerance
    return Goals(achieved, hit, points, np.linalg.norm(seen[:, None] - places, axis=-1), tolerance)


def grid(random: np.random.Generator, side: int) -> MDP:
    """A square of cells, a fifth of them walls, with a one-way door on about a fifth of the edges."""
    while True:
        free = np.sort(random.permutation(side**2)[side**2 // 5 :])
        cells = np.stack(np.divmod(free, side), axis=-1)
        leads_to = (cells[:, None, None] + MOVES[:, None] == cells).all(axis=-1)
        shut = random.random((len(cells), len(cells))) < 0.1
        leads_to &= ~(shut & ~shut.T)[:, None]
        transitions = leads_to + ~leads_to.any(axis=-1, keepdims=True) * np.eye(len(cells))[:, None]
        if _communicates(transitions):
            return MDP(transitions, cells)


def random_mdp(random: np.random.Generator, states: int, actions: int, *, stochastic: bool) -> MDP:
    """Each action but the first leads to a random state; if `stochastic`, to another one time in four."""
    cells = np.stack(np.divmod(np.arange(states), math.ceil(math.sqrt(states))), axis=-1)
    while True:
        usual, rare = np.eye(states)[random.integers(states, size=(2, states, actions))]
        transitions = 0.75 * usual + 0.25 * rare if stochastic else usual
        transitions[:, 0] = np.eye(states)
        if _communicates(transitions):
            return MDP(transitions, cells)


def _communicates(transitions: NDArray) -> bool:
    return connected_components(transitions.any(axis=1), connection="strong", return_labels=False) == 1
