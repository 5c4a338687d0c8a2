"""A pendulum that fails on request, and notes which processes have trained on it."""

import os
import signal
from pathlib import Path

import gymnasium as gym

FAULT_STEP = 250  # after the first checkpoint, and more than any check of the environment takes


class Faulty(gym.Wrapper):
    def __init__(self, fault):
        super().__init__(gym.make("Pendulum-v1", max_episode_steps=20))
        self.fault, self.steps = fault, 0

    def step(self, action):
        self.steps += 1
        if self.steps == FAULT_STEP:
            cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
            Path(f"worker-{os.getpid()}").write_text(str(cores))
            if self.fault == "raise":
                raise RuntimeError("the gearbox fell off")
            if self.fault == "die" or (self.fault == "die-once" and not Path("died").exists()):
                Path("died").write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
        return super().step(action)


def make(fault="none"):
    return Faulty(fault)
