"""Potentials, the shaping term and value bounds. Pure NumPy."""
