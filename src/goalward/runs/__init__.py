"""The run folder: settings, metrics, the best policy and checkpoints."""
