"""What `fast` and `paper` mean for each family of tasks."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Family = Literal["fetch", "hand", "goals", "locomotion", "plain"]
Values = dict[str, Any]

STOP_AT_EPISODES = 100
"""The fewest episodes on which a success rate may stop a run."""


class Traits(NamedTuple):
    """What the presets need to know of a task."""

    family: Family
    episode_steps: int = 50
    paper_epochs: int = 50
    fast_steps: int = 200_000
    actions: int = 1
    has_distance: bool = False
    """Whether a distance explains its successes, so that `distance` shaping is possible."""
    has_success: bool = True
    ignored: tuple[int, ...] = ()
    """The entries of a flat goal that change neither a reward nor an ending."""
    offsets: tuple[int, ...] = ()
    """The entries of an observation that say where the object is, from the gripper."""
    symmetric: bool = False
    """Whether we know how to turn its steps into others."""
    revision: int = 0
    """How many times a built-in task has been corrected."""

    @property
    def has_goals(self) -> bool:
        return self.family in ("fetch", "hand", "goals")


def preset_values(traits: Traits, given: Mapping[str, Any]) -> Values:
    """The preset's settings. Some follow from the agent, the critic and the others that were `given`."""
    paper = given.get("preset") == "paper"
    agent = given.get("agent", "ddpg" if traits.has_goals else "sac")
    critic = given.get("critic", "mrn" if traits.has_goals else "mlp")
    if traits.has_goals:
        values = _paper_with_goals(traits, critic) if paper else _fast_with_goals(traits, critic, given)
        values["temperature"] = 0.01  # one step is worth 1, so entropy must count for much less
        if agent == "sac":
            values["action_penalty"] = 0.0
    else:
        values = _paper_without_goals(traits, agent) if paper else _fast_without_goals(traits)
    if given.get("distance_reward"):
        values["shaping"] = "none"
    if agent == "td3":
        values["actor_every"] = 2
    if paper:
        values |= {"mvd_form": "paper", "score_baseline": False}
    elif given.get("gradient") == "mvd":
        values["mvd_coordinates"] = min(traits.actions, 2)
    if not paper:
        values |= _evaluated_less(values, traits.episode_steps, given.get("steps", values["steps"]))
    if "stop_at" in given:
        values["eval_episodes"] = STOP_AT_EPISODES
    return {"agent": agent, "critic": critic, "task_revision": traits.revision} | values


def _evaluated_less(values: Values, episode_steps: int, steps: int) -> Values:
    """Long episodes would take most of a run's steps, so there are fewer evaluations, of fewer of them.

    A time limit may be far above the episodes' real lengths, so a long run keeps four evaluations.
    """
    episodes = min(values["eval_episodes"], 10 * max(1000 // episode_steps, 1))
    every = max(values["eval_every"], min(episodes * episode_steps, steps // 4))
    return {"eval_every": every, "eval_episodes": episodes}


def _paper_epoch(traits: Traits) -> int:
    """50 cycles of 20 episodes."""
    return 50 * 20 * traits.episode_steps


_PAPER_CRITIC_LAYERS = {"mlp": (256, 256, 256), "bilinear": (176, 176, 176)}


def _paper_with_goals(traits: Traits, critic: str) -> Values:
    """The MRN authors' code, which the quasimetric paper ran unchanged, and that paper's shaping."""
    return {
        "shaping": "arccos",
        "steps": traits.paper_epochs * _paper_epoch(traits),
        "copies": 20,
        "cycle_steps": traits.episode_steps,
        "updates": 40,
        "batch_size": 1024,
        "overlap": False,
        "eval_every": _paper_epoch(traits),
        "eval_episodes": 100,
        "actor_layers": (256, 256, 256),
        "critic_layers": _PAPER_CRITIC_LAYERS.get(critic, (176, 176)),
        "scale_inputs": True,
        "input_limit": 200.0,
        "gamma": 0.98,
        "actor_lr": 1e-3,
        "critic_lr": 1e-3,
        "tau": 0.1,
        "targets_move": "cycle",
        "action_penalty": 1.0,
        "noise": 0.2,
        "random_actions": 0.3,
        "buffer_steps": 1_000_000,
        "future_goals": 0.8,
    }


# Each comes to about the parameter count of the MRN. Under the MRN's rates, an MLP's values sink past the
# potential before the actor has followed it to the object.
_FAST_BY_CRITIC: dict[str, Values] = {
    "mlp": {"critic_layers": (164, 164, 164), "actor_lr": 5e-4, "critic_lr": 1e-3, "tau": 0.008},
    "bilinear": {"critic_layers": (112, 112, 112)},
}

_FAST_BY_FAMILY: dict[str, Values] = {
    # A uniform action opens the gripper half the time, so there are fewer of them and more noise.
    "fetch": {
        "mirror": True,
        "gripper_term": True,
        "random_actions": 0.1,
        "noise": 0.3,
        "early_gamma": 0.95,
    },
    "hand": {"actor_lr": 1e-3, "critic_lr": 1e-3, "action_penalty": 1.0},
    "goals": {"min_std": 1e-4},  # a user's units are unknown
}


def _fast_with_goals(traits: Traits, critic: str, given: Mapping[str, Any]) -> Values:
    values = _paper_with_goals(traits, critic) | {
        "shaping": "distance" if traits.has_distance else "none",
        "steps": traits.fast_steps,
        "copies": 10,
        "cycle_steps": 25,
        "updates": 124,
        "batch_size": 128,
        "overlap": True,
        # An evaluation that cannot reach `stop_at` is cut short, so more of them cost little.
        "eval_every": (100 if "stop_at" in given else 200) * min(max(traits.episode_steps, 25), 100),
        "actor_layers": (128, 128, 128),
        "critic_layers": (128, 128),
        "head_width": 64,
        "layer_norm": True,
        "input_limit": None,
        "offsets": traits.offsets,
        "relative_goal": True,
        "actor_lr": 2e-3,
        "critic_lr": 2e-3,
        "tau": 0.04,
        "targets_move": "update",
        "actor_every": 2,
        "averaging": 0.25,
        "action_penalty": 0.1,
        "future_goals": min(0.6, 1 - given.get("other_goals", 0)),
        "other_goals": 0.0 if "future_goals" in given else 0.25,
        "keep_ignored": bool(traits.ignored),
        "moved_share": 0.5,
        "symmetry": traits.symmetric,
    }
    values |= _FAST_BY_FAMILY[traits.family] | _FAST_BY_CRITIC.get(critic, {})
    if "gamma" in given:
        values["early_gamma"] = None
    return values


def _paper_without_goals(traits: Traits, agent: str) -> Values:
    """The MVD authors' code."""
    large = traits.family == "locomotion"
    width = 256 if large else 64
    layers = (width, width) if agent == "sac" else (400, 300)
    return {
        "shaping": "none",
        "steps": 1_000_000 if large else 100_000,
        "copies": 1,
        "cycle_steps": 50,
        "updates": 50,
        "batch_size": width if agent == "sac" else 128,
        "overlap": False,
        "warmup_steps": 5_000 if large else 128,
        "actor_warmup_steps": 10_000 if large and agent == "sac" else 0,
        "eval_every": 20_000 if large else 5_000,
        "eval_episodes": 10,
        "actor_layers": layers,
        "critic_layers": layers,
        "scale_inputs": False,
        "gamma": 0.99,
        "actor_lr": 1e-4,
        "critic_lr": 3e-4,
        "tau": 0.005,
        "noise": 0.1,
        "buffer_steps": 500_000,
    }


def _fast_without_goals(traits: Traits) -> Values:
    large = traits.family == "locomotion"
    return _paper_without_goals(traits, "sac") | {
        "steps": 300_000 if large else 50_000,
        "copies": 4,
        "cycle_steps": 25,
        "updates": 100,
        "batch_size": 128,
        "overlap": True,
        "warmup_steps": 2_000 if large else 400,
        "actor_warmup_steps": 0,
        "eval_every": 10_000 if large else 2_000,
        "actor_layers": (128, 128),
        "critic_layers": (128, 128),
        "scale_inputs": True,
        "actor_lr": 1e-3,
        "critic_lr": 2e-3,
        "tau": 0.05,
        "actor_every": 2,
        "averaging": 0.1 if large else 0.3,
    }
