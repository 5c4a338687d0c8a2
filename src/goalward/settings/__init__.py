"""What a run can be told, the presets, and validation. No JAX."""
