"""The twelve tasks and users' Gymnasium environments, behind one batched interface."""
