"""The triangle study's figure: which claims fail, where on a grid, and why."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from goalward.figures import COLOURS, new_figure
from goalward.studies.claims import CLAIMS, MARGIN, Solved
from goalward.studies.goal_mdps import GOAL_KINDS
from goalward.studies.slack import every_slack


def draw(rates: NDArray, families: Sequence[str], case: Solved) -> Figure:
    """The failure rates [claim, kind of goal, family], beside Proposition 1 on the grid `case`."""
    figure, axes = new_figure(2, 3)
    layout = axes[0, 0].get_gridspec()
    for panel in axes[:, :2].flat:
        panel.remove()
    _draw_rates(figure.add_subplot(layout[:, :2]), rates, families)
    _draw_grid(figure, axes[0, 2], case)
    _draw_slacks(axes[1, 2], case)
    return figure


def _draw_rates(panel: Axes, rates: NDArray, families: Sequence[str]) -> None:
    table = rates.reshape(len(rates), -1)
    panel.imshow(table, cmap="Oranges", vmin=0, vmax=150, aspect="auto")
    for (row, column), rate in np.ndenumerate(table):
        panel.text(column, row, "–" if np.isnan(rate) else f"{rate:.0f}", ha="center", va="center", size=9)
    panel.set_yticks(range(len(table)), [claim.label for claim in CLAIMS.values()])
    panel.set_xticks(range(table.shape[1]), list(families) * len(GOAL_KINDS), rotation=40, ha="right")
    edges = len(families) * np.arange(len(GOAL_KINDS)) - 0.5
    for edge in edges[1:]:
        panel.axvline(edge, color="black", linewidth=0.8)
    top = panel.secondary_xaxis("top")
    top.set_xticks(edges + len(families) / 2, [f"{kind} goals" for kind in GOAL_KINDS])
    panel.set_title("Per cent failing, of MDPs that meet the premise (–: none does)")


def _draw_grid(figure: Figure, panel: Axes, case: Solved) -> None:
    """Colour each cell by the share of the triples through it that break Proposition 1."""
    mdp = case.mdp
    broken = case.triangle_excess(case.optimal - case.arccos) > MARGIN
    shares = np.full(mdp.cells.max(axis=0) + 1, np.nan)
    shares[tuple(mdp.cells.T)] = 100 * broken.mean(axis=(0, 2)).reshape(mdp.states, -1).mean(axis=1)
    panel.grid(False)
    panel.set_facecolor("dimgrey")
    figure.colorbar(panel.imshow(shares, cmap="Oranges", vmin=0), label="triples violated, %")
    leads_to = mdp.transitions.any(axis=1)
    for start, end in mdp.cells[np.argwhere(leads_to & ~leads_to.T)][..., ::-1]:
        panel.arrow(*(start + 0.25 * (end - start)), *(0.3 * (end - start)), width=0.05, color="black", lw=0)
    panel.set(xticks=[], yticks=[], title="Prop. 1 by waypoint y", xlabel="grey: wall; arrow: one-way door")


def _draw_slacks(panel: Axes, case: Solved) -> None:
    """The corrected condition: the shaped value fails exactly where the potential has the larger slack."""
    true, guessed = (every_slack(case.distances(values)).ravel() for values in (case.optimal, case.arccos))
    # A triple with much slack to spare cannot fail, and would squeeze the rest against the axis.
    shown = np.random.default_rng(0).permutation(np.flatnonzero(true <= 2 * guessed.max()))[:10_000]
    true, guessed = true[shown], guessed[shown]
    broken = guessed > true + MARGIN
    for chosen, colour, label in [(~broken, COLOURS[0], "holds"), (broken, COLOURS[1], "violated")]:
        panel.scatter(true[chosen], guessed[chosen], s=3, color=colour, linewidths=0, label=label)
    panel.plot([0, guessed.max()], [0, guessed.max()], color="black", linewidth=0.8)
    panel.set(xlabel="slack of −Q*", ylabel="slack of −φ", title="That grid's tighter triples, sampled")
    panel.legend(markerscale=4, loc="upper left", handletextpad=0, borderaxespad=0.2)
