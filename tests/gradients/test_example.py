import runpy
from pathlib import Path

import numpy as np
from scipy import special


def test_the_example_finds_the_best_rates():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gradient_of_a_simulator.py"))
    # One more visit is worth 3·P − 2·(1 − P) − 1, with P the chance of a free place: zero at P = 0.6.
    np.testing.assert_allclose(example["rates"], special.pdtri(example["PLACES"] - 1, 0.6), atol=0.3)
