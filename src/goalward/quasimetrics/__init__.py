"""Quasimetric heads: Equinox modules with d(x, y) ≥ 0, d(x, x) = 0 and the triangle inequality.

Each is built as `Head(size, key=key)` and called as `head(x, y)` on latents of `size` numbers along the last
axis. The three properties hold for any values of the parameters, so an optimiser needs no projection step.
"""

from goalward.quasimetrics.deep_norm import DeepNorm
from goalward.quasimetrics.iqe import IQE
from goalward.quasimetrics.mrn import MRN
from goalward.quasimetrics.pqe import PQE
from goalward.quasimetrics.wide_norm import WideNorm

__all__ = ["IQE", "MRN", "PQE", "DeepNorm", "WideNorm"]
