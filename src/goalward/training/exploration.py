"""How the policy acts while it collects."""

import numpy as np

from goalward.envs.layout import Observation
from goalward.envs.rollout import Act
from goalward.networks.policy import LOG_STD_RANGE, Policy
from goalward.settings.schema import Settings


def exploring(policy: Policy, settings: Settings, rng: np.random.Generator) -> Act:
    """SAC draws from its own distribution, the others add noise, and any may take a uniform action."""

    def act(observation: Observation) -> np.ndarray:
        outputs = policy.outputs(observation)
        copies, size = len(outputs), policy.layout.action_size
        noise = rng.standard_normal((copies, size), dtype=np.float32)
        if settings.agent == "sac":
            action = np.tanh(outputs[:, :size] + np.exp(outputs[:, size:].clip(*LOG_STD_RANGE)) * noise)
        else:
            action = (np.tanh(outputs) + settings.noise * noise).clip(-1, 1)
        if settings.random_actions:
            replaced = rng.random(copies) < settings.random_actions
            action[replaced] = rng.uniform(-1, 1, (replaced.sum(), size))
        return action

    return act
