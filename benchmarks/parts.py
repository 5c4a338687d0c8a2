"""The parts of a training cycle, each timed alone."""

import functools
from typing import Any

import jax
import numpy as np
from measuring import fastest

from goalward.agents.update import Cycle
from goalward.envs.rollout import Rollout, uniform_actions
from goalward.envs.sources import EnvSource
from goalward.settings.custom import Custom
from goalward.training.memory import Memory
from goalward.training.planning import plan
from goalward.training.student import Student


class Parts:
    """A run as it stands after one cycle of random steps."""

    def __init__(self, env: EnvSource, **given: Any) -> None:
        self.settings, self.task = settings, task = plan(env, None, given, Custom())
        self.student, rng = Student(settings, task, Custom()), np.random.default_rng(0)
        self.memory = Memory(self.student, rng)
        with Rollout(task.simulators(range(settings.copies))) as rollout:
            self.block = rollout.advance(uniform_actions(task.layout.action_size, rng), settings.cycle_steps)
        self.memory.add(self.block)
        self._cycle = Cycle(settings, soft=task.goals is None, learner=self.student.learner)

    def learning(self) -> float:
        """The seconds of a cycle's compiled updates."""
        batches = self.memory.draw()
        return fastest(lambda: self._cycle(self.student.learner, batches, True), 4)  # the first compiles

    def arithmetic(self) -> float:
        """The seconds that those updates' operations would take, were they all in large matrix products."""
        # XLA counts a loop's body once, and the body is `actor_every` updates.
        once = self._cycle.compile(self.student.learner, self.memory.blank(), True).cost_analysis()["flops"]
        return once * self.settings.updates / self.settings.actor_every / _operations_a_second()


@functools.cache
def _operations_a_second() -> float:
    """Of products of a batch of 256 with a layer of 128."""
    chain = jax.jit(lambda x, layer: jax.lax.fori_loop(0, 1000, lambda _, x: x @ layer, x))
    x, layer = jax.numpy.ones((256, 128)), jax.numpy.eye(128)
    return 1000 * 2 * 256 * 128 * 128 / fastest(lambda: chain(x, layer).block_until_ready(), 5)
