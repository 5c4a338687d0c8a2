"""Unbiased gradients of expectations: reparameterisation, the score function and measure-valued derivatives."""

from goalward.gradients.decompositions import Triple, register
from goalward.gradients.estimators import ESTIMATORS, FORMS, expectation
from goalward.gradients.integrand import black_box

__all__ = ["ESTIMATORS", "FORMS", "Triple", "black_box", "expectation", "register"]
