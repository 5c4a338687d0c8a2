"""Independent random streams from one seed."""

import enum

import numpy as np


class Stream(enum.IntEnum):
    NETWORKS = 0
    SAMPLING = 1
    TRAINING_COPIES = 2
    EVALUATION_COPIES = 3
    LATER_EVALUATION = 4
    """For `eval` and `audit`, so that they never see the goals by which the best policy was chosen."""


def derive_seeds(seed: int, stream: Stream, count: int, start: int = 0) -> list[int]:
    """`count` 31-bit seeds. `start`, the step at which a run was resumed, gives it new ones."""
    words = np.random.SeedSequence(seed, spawn_key=(stream, start)).generate_state(count)
    return (words >> 1).tolist()
