"""The store of past steps, and hindsight relabelling."""
