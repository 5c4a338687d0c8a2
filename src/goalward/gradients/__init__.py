"""Unbiased gradients of expectations: by reparameterisation, score function or measure-valued derivative."""

from goalward.gradients.decompositions import Triple, register
from goalward.gradients.estimators import ESTIMATORS, FORMS, expectation
from goalward.gradients.integrand import black_box

__all__ = ["ESTIMATORS", "FORMS", "Triple", "black_box", "expectation", "register"]
