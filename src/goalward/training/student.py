"""All that a run has learned."""

import functools
from collections.abc import Mapping
from typing import Any

import equinox as eqx
import numpy as np

from goalward.agents.state import Learner, new_learner
from goalward.envs.interface import Task
from goalward.envs.layout import Observation
from goalward.layers import MLP
from goalward.networks.critics import Situation, Sizes
from goalward.networks.policy import Policy
from goalward.networks.scaling import Moments, Scaling
from goalward.runs.trees import named_arrays, with_arrays
from goalward.seeds import Stream, derive_seeds
from goalward.settings.custom import Custom
from goalward.settings.schema import Settings
from goalward.training.objective import Objective
from goalward.training.process import cache_compilations


class Student:
    """The networks, their input statistics and the objective: enough to act and to judge actions."""

    def __init__(self, settings: Settings, task: Task, custom: Custom) -> None:
        self.settings, self.task = settings, task
        self.objective = Objective(settings, task, custom)
        layout = task.layout
        sizes = Sizes(layout.state_size, layout.action_size, layout.goal_size * (1 + settings.relative_goal))
        self.moments = Moments(0, np.zeros(sizes.state + sizes.goal), np.ones(sizes.state + sizes.goal))
        # Only a user's task can pay more than its goal does.
        build = functools.partial(new_learner, settings, sizes, custom, task.traits.family == "goals")
        key = np.array(derive_seeds(settings.seed, Stream.NETWORKS, 2), np.uint32)
        cache_compilations()
        # This runs once, so optimising it would cost more than it saved.
        once: dict[str, Any] = {"compiler_options": {"xla_backend_optimization_level": 0}}
        self.learner: Learner = eqx.filter_jit(build, **once)(key)

    @property
    def scaling(self) -> Scaling:
        s, moments = self.settings, self.moments
        mean, std = moments.mean.copy(), np.maximum(np.sqrt(moments.variance), s.min_std)
        # An object that slides away would set their scale, and hide the millimetres that decide a contact.
        mean[list(s.offsets)], std[list(s.offsets)] = 0, s.offset_scale
        relative = self.task.relative if s.relative_goal else None
        return Scaling(mean, std, relative, s.input_limit, s.scale_inputs)

    def policy(self, actor: MLP, scaling: Scaling) -> Policy:
        layers = tuple((np.asarray(layer.weight), np.asarray(layer.bias)) for layer in actor.layers)
        return Policy(self.task.layout, scaling, layers)

    def situation(self, observation: Observation) -> Situation:
        potential = self.objective.potential(observation).astype(np.float32)
        return Situation(self.scaling(observation), potential, np.full(len(potential), self.objective.capped))

    def saved(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = named_arrays(self.learner) | {
            "inputs.mean": self.moments.mean,
            "inputs.variance": self.moments.variance,
        }
        evidence = self.task.goals.evidence() if self.task.goals else {}
        return arrays, {
            "input_rows": self.moments.rows,
            "reward_range": self.objective.reward_range,
            "goals": evidence,
        }

    def restore_networks(
        self, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any], source: str
    ) -> None:
        self.learner = with_arrays(self.learner, arrays, source)
        self.moments = Moments(facts["input_rows"], arrays["inputs.mean"], arrays["inputs.variance"])

    def restore(self, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any], source: str) -> None:
        self.restore_networks(arrays, facts, source)
        self.objective.reward_range = tuple(facts["reward_range"])
        self.objective.steps_taken = facts["progress"]["steps"]
        if self.task.goals:
            self.task.goals.restore(facts["goals"])
