"""How far a distance is from breaking the triangle inequality, and a policy from being progressive.

These take plain arrays, so they serve exact tables and a trained critic's samples alike.
"""

from numpy.typing import NDArray


def slack(xy: NDArray, yz: NDArray, xz: NDArray) -> NDArray:
    """slack(x, y, z) = d(x, y) + d(y, z) − d(x, z), negative where the triangle inequality fails."""
    return xy + yz - xz


def every_slack(distances: NDArray) -> NDArray:
    """The slack of all triples, indexed [x, y, z], from the square table of d(x, y)."""
    return slack(distances[:, :, None], distances[None, :, :], distances[:, None, :])


def progress(value: NDArray, next_value: NDArray) -> NDArray:
    """Definition 1: Δ(s, a, g) = E Q(s′, a′, g) − Q(s, a, g), given that expectation or a sample of it."""
    return next_value - value


def progress_excess(shortfall: NDArray) -> NDArray:
    """By how much each shortfall Δ* − Δ^π exceeds twice the smallest.

    Eq. 14 asks for an ε > 0 with ε ≤ Δ* − Δ^π ≤ 2ε everywhere. The best candidate is the smallest shortfall,
    so it holds when that is positive and no excess is.
    """
    return shortfall - 2 * shortfall.min()
