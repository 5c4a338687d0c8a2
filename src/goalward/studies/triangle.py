"""`goalward study triangle`: the quasimetric paper's propositions, on small MDPs solved exactly."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from goalward.figures import save_figure
from goalward.files import write_csv
from goalward.studies.claims import CLAIMS, MARGIN, Solved
from goalward.studies.goal_mdps import GOAL_KINDS, MDP, grid, random_mdp
from goalward.studies.options import prepare
from goalward.studies.triangle_figure import draw

FAMILIES = ("grid", "deterministic", "stochastic")

# States and actions, fewest pairs first.
TINY_SIZES = ((1, 2), (1, 3), (2, 2), (2, 3), (3, 2), (4, 2), (3, 3), (4, 3))
TINY_DRAWS = 12


@dataclass(frozen=True)
class Outcome:
    """One claim on one MDP that meets its premise: a row of triangle.csv."""

    claim: str
    goals: str
    family: str
    instance: int
    checked: int
    violations: int
    worst: float


@dataclass(frozen=True)
class Counterexample:
    """A claim's worst violation in one MDP: a row of counterexamples.csv."""

    claim: str
    goals: str
    states: int
    actions: int
    transitions: str
    where: str
    excess: float


def run(out: Path, *, instances: int = 100, side: int = 5, gamma: float = 0.98, seed: int = 0) -> str:
    """Check the quasimetric paper's claims on small goal MDPs, solved exactly.

    Args:
        out: The folder for triangle.csv, counterexamples.csv and triangle.png.
        instances: MDPs of each family (grids, random deterministic, random stochastic), from 1 to 1000.
        side: The side of a grid, from 3 to 7. A random MDP has half as many states as the grid has cells;
            time grows with the sixth power of the side.
        gamma: The discount, from 0.5 to 0.999.
        seed: The seed of the MDPs and of the flawed policies.
    """
    prepare(
        out,
        instances=(instances, 1, 1000),
        side=(side, 3, 7),
        gamma=(gamma, 0.5, 0.999),
        seed=(seed, 0, 2**32 - 1),
    )
    outcomes = [outcome for family in FAMILIES for outcome in survey(family, instances, side, gamma, seed)]
    rates = failure_rates(outcomes)
    smallest = smallest_counterexamples(gamma, seed)
    write_csv(out / "triangle.csv", [asdict(outcome) for outcome in outcomes])
    write_csv(out / "counterexamples.csv", [asdict(example) for example, _ in smallest.values()])
    first_grid = next(_solve("grid", 0, side, gamma, seed))
    save_figure(draw(rates, FAMILIES, first_grid), out / "triangle.png")
    heading = (
        "Per cent of MDPs in which each claim fails, of those that meet its premise (- if none does).\n"
        f"Under each kind of goal: {instances} grids, random deterministic and random stochastic MDPs; "
        f"γ = {gamma}, seed {seed}."
    )
    written = f"Wrote triangle.csv, counterexamples.csv and triangle.png in {out}"
    return "\n\n".join([heading, _table(rates), _counterexample_text(smallest), written])


def survey(family: str, instances: int, side: int, gamma: float, seed: int) -> Iterator[Outcome]:
    """Every claim, under every kind of goal, on `instances` MDPs of one family."""
    for instance in range(instances):
        for case in _solve(family, instance, side, gamma, seed):
            for name, claim in CLAIMS.items():
                if (excess := claim.check(case)) is not None:
                    violations = int(np.count_nonzero(excess > MARGIN))
                    worst = float(excess.max()) if violations else 0.0
                    yield Outcome(name, case.kind, family, instance, excess.size, violations, worst)


def _solve(family: str, instance: int, side: int, gamma: float, seed: int) -> Iterator[Solved]:
    """One MDP under each kind of goal. It has a stream of its own, so more instances only add to fewer."""
    random = np.random.default_rng([seed, FAMILIES.index(family), instance])
    if family == "grid":
        mdp = grid(random, side)
    else:
        mdp = random_mdp(random, side**2 // 2, 3, stochastic=family == "stochastic")
    return (Solved(mdp, kind, gamma, random) for kind in GOAL_KINDS)


def failure_rates(outcomes: Sequence[Outcome]) -> NDArray:
    """The per cent of MDPs with a violation, as [claim, kind of goal, family]; NaN if none was checked."""
    failed = defaultdict(list)
    for outcome in outcomes:
        failed[outcome.claim, outcome.goals, outcome.family].append(outcome.violations > 0)
    cells = itertools.product(CLAIMS, GOAL_KINDS, FAMILIES)
    rates = [100 * np.mean(failed[cell]) if cell in failed else np.nan for cell in cells]
    return np.reshape(rates, (len(CLAIMS), len(GOAL_KINDS), len(FAMILIES)))


def smallest_counterexamples(gamma: float, seed: int) -> dict[str, tuple[Counterexample, Solved]]:
    """For each claim that some tiny MDP refutes, the first such MDP in order of size."""
    random = np.random.default_rng(seed)
    found: dict[str, tuple[Counterexample, Solved]] = {}
    for size, stochastic, _ in itertools.product(TINY_SIZES, (False, True), range(TINY_DRAWS)):
        mdp = random_mdp(random, *size, stochastic=stochastic)
        for kind in GOAL_KINDS:
            case = Solved(mdp, kind, gamma, random)
            for name, claim in CLAIMS.items():
                if name not in found and (excess := claim.check(case)) is not None and excess.max() > MARGIN:
                    where = _worst_place(mdp, excess)
                    found[name] = Counterexample(name, kind, *size, mdp.describe(), where, excess.max()), case
    return {name: found[name] for name in CLAIMS if name in found}


def _worst(excess: NDArray) -> list[int]:
    """The index of the first of the largest excesses, whatever rounding makes of their tie."""
    return np.argwhere(excess >= excess.max() - MARGIN / 2)[0].tolist()


def _worst_place(mdp: MDP, excess: NDArray) -> str:
    if excess.ndim == 3:
        return "x={} y={} z={}".format(*map(mdp.pair_name, _worst(excess)))
    pair, goal = _worst(excess)
    return f"x={mdp.pair_name(pair)} goal={goal}"


def _table(rates: NDArray) -> str:
    width = max(len(claim.label) for claim in CLAIMS.values())
    lines = [" " * width + "".join(f"{kind:>15}" for kind in GOAL_KINDS)]
    for claim, by_kind in zip(CLAIMS.values(), rates, strict=True):
        groups = ("".join("   -" if np.isnan(rate) else f"{rate:4.0f}" for rate in kind) for kind in by_kind)
        lines.append(f"{claim.label:<{width}}" + "".join(f"{group:>15}" for group in groups))
    return "\n".join(
        [*lines, "", *(f"{kind}: the goal is {meaning}" for kind, meaning in GOAL_KINDS.items())]
    )


def _counterexample_text(smallest: dict[str, tuple[Counterexample, Solved]]) -> str:
    """The smallest counterexample to Proposition 1, with the numbers needed to check it by hand."""
    if "proposition-1" not in smallest:
        return "No tiny MDP refuted Proposition 1."
    example, case = smallest["proposition-1"]
    optimal, potential = (0.0 - case.distances(values) for values in (case.optimal, case.arccos))
    x, y, z = _worst(case.triangle_excess(case.optimal - case.arccos))
    lines = [
        f"The smallest counterexample found to Proposition 1, with {example.goals} goals:",
        f"  {example.transitions}",
        f"  {example.where}",
        f"  {'':8}{'Q*':>10}{'φ':>10}{'Q* − φ':>10}",
    ]
    for name, leg in {"x to y": (x, y), "y to z": (y, z), "x to z": (x, z)}.items():
        numbers = optimal[leg], potential[leg], optimal[leg] - potential[leg]
        lines.append(f"  {name:8}" + "".join(f"{number:z10.4f}" for number in numbers))
    lines.append(
        f"  φ ≥ Q* everywhere, yet the two legs sum to {example.excess:.4f} more than the direct value."
    )
    return "\n".join(lines)
