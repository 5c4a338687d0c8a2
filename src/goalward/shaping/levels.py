"""Rewards of any scale, brought to the −1/0 form that distance critics and potentials assume."""

from typing import NamedTuple

import numpy as np

from goalward.shaping.potential import shaping_term


class RewardLevels(NamedTuple):
    """What a goal task pays for a step at the goal and for one away from it."""

    hit: float = 0.0
    miss: float = -1.0
    ends: bool = False
    """Whether success ends the episode."""
    sparse: bool = True
    """Whether these are the goal reward's only values. If not, `miss` is a typical one."""

    def standardise(self, reward: np.ndarray, terminated: np.ndarray, gamma: float) -> np.ndarray:
        """Rewards with the same best policy, in which a hit pays 0 and a miss −1.

        Subtracting a constant would change the best policy wherever episodes can end. Shaping with a
        constant potential, the value of being at the goal, does not.
        """
        at_goal = np.asarray(self.hit if self.ends else self.hit / (1 - gamma))
        # The first is not positive when staying away pays better than arriving.
        scale = max((1 - gamma) * at_goal - self.miss, 0) or abs(self.hit - self.miss) or 1
        return (reward + shaping_term(at_goal, at_goal, terminated, gamma)) / scale
