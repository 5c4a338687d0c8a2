"""Quasimetric heads: Equinox modules with d(x, y) ≥ 0, d(x, x) = 0 and the triangle inequality."""

from goalward.quasimetrics.mrn import MRN

__all__ = ["MRN"]
