"""Every setting of a run, once. The flags, the keywords, the file's keys and their help come from here."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from goalward.settings.values import (
    Choice,
    Flag,
    Indices,
    Integer,
    Keywords,
    Kind,
    Names,
    Number,
    Text,
    Widths,
)

PRESETS = {"fast": "the best settings that we know", "paper": "the published settings, literally"}
AGENTS = {
    "ddpg": "a deterministic actor and one critic",
    "td3": "DDPG with twin critics, smoothed targets and a slower actor",
    "sac": "a squashed Gaussian actor, twin critics and a learned temperature",
}
CRITICS = {
    "mrn": "metric residual network",
    "iqe": "interval quasimetric embedding",
    "pqe": "Poisson quasimetric embedding",
    "deep-norm": "deep norm",
    "wide-norm": "wide norm",
    "bilinear": "bilinear value network; not a quasimetric",
    "mlp": "plain network; not a quasimetric",
}
SHAPINGS = ("distance", "arccos", "none")
GRADIENTS = ("reparam", "score", "mvd")

SEED = Integer(0, 2**63 - 1)
EPISODES = Integer(1, 10**6)
_MOST_STEPS = 10**10
_SHARE = Number(0, 1)
_RATE = Number(0, 1, open_below=True)
_DISCOUNT = Number(0, 1, open_below=True, open_above=True)
_POSITIVE = Number(0, open_below=True)


def _setting(kind: Kind, meaning: str, default: object = dataclasses.MISSING) -> Any:
    return dataclasses.field(default=default, metadata={"kind": kind, "help": meaning})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A run's resolved settings. Those without a default here get theirs from `presets`."""

    env: str = _setting(Text(), "a task name, a Gymnasium id, or path/to/file.py:function")
    preset: str = _setting(Choice(PRESETS), "where unset settings come from", "fast")
    agent: str = _setting(Choice(AGENTS), "ddpg on tasks with goals, sac on others")
    critic: str = _setting(Choice(CRITICS), "mrn on tasks with goals, mlp on others")
    shaping: str = _setting(Choice(SHAPINGS), "distance is sound; arccos is the paper's form")
    gradient: str = _setting(Choice(GRADIENTS), "the estimator of SAC's actor gradient", "reparam")
    steps: int = _setting(Integer(1, _MOST_STEPS), "environment steps, summed over copies, evaluation apart")
    stop_at: float | None = _setting(_RATE, "stop at this success rate over 100 or more episodes", None)
    stop_at_return: float | None = _setting(Number(), "stop at this mean return in an evaluation", None)
    seed: int = _setting(SEED, "the same seed gives the same run on one machine", 0)

    env_kwargs: Mapping[str, object] | None = _setting(Keywords(), "the environment's own arguments", None)
    time_limit: int | None = _setting(Integer(1, 10**7), "cut episodes after this many steps", None)
    task_revision: int = _setting(Integer(0, 1000), "which form of a built-in task; unset: the latest", 0)

    copies: int = _setting(Integer(1, 1024), "simulator copies that collect together")
    cycle_steps: int = _setting(Integer(1, 10**5), "steps that each copy takes in a cycle")
    updates: int = _setting(Integer(1, 10**5), "updates after each cycle")
    batch_size: int = _setting(Integer(1, 2**16), "steps replayed in one update")
    overlap: bool = _setting(Flag(), "collect the next cycle while this one is learned")
    warmup_steps: int = _setting(Integer(0, _MOST_STEPS), "random steps before any update", 0)
    actor_warmup_steps: int = _setting(Integer(0, _MOST_STEPS), "steps before the actor learns", 0)
    eval_every: int = _setting(Integer(1, _MOST_STEPS), "steps between evaluations and checkpoints")
    eval_episodes: int = _setting(EPISODES, "episodes in an evaluation")

    actor_layers: tuple[int, ...] = _setting(Widths(), "the actor's hidden widths")
    critic_layers: tuple[int, ...] = _setting(Widths(), "the hidden widths of the critic, or its encoders")
    head_width: int | None = _setting(Integer(1, 8192), "a quasimetric head's width; unset: published", None)
    layer_norm: bool = _setting(Flag(), "LayerNorm in the critic", False)
    scale_inputs: bool = _setting(Flag(), "standardise inputs by running statistics, and clip them to ±5")
    input_limit: float | None = _setting(_POSITIVE, "clip inputs to ± this before standardising", None)
    min_std: float = _setting(_POSITIVE, "the least standard deviation that inputs are divided by", 0.01)
    offsets: tuple[int, ...] = _setting(Indices(), "observed entries that matter only near 0, or none", ())
    offset_scale: float = _setting(_POSITIVE, "what offsets are divided by, in place of standardising", 0.03)
    relative_goal: bool = _setting(Flag(), "also feed the goal relative to the achieved one", False)

    gamma: float = _setting(_DISCOUNT, "the discount")
    early_gamma: float | None = _setting(_DISCOUNT, "a lower first discount, which rises to gamma", None)
    early_steps: int = _setting(
        Integer(1, _MOST_STEPS), "when early_gamma and Fetch's turns start to fade", 30_000
    )
    actor_lr: float = _setting(_RATE, "Adam's rate for the actor and SAC's temperature")
    critic_lr: float = _setting(_RATE, "Adam's rate for the critic")
    tau: float = _setting(_RATE, "how far the target networks move")
    targets_move: str = _setting(Choice(("update", "cycle")), "once in each actor update, or cycle", "update")
    actor_every: int = _setting(Integer(1, 100), "critic updates for each actor update", 1)
    action_penalty: float = _setting(Number(0), "the weight of mean a² in the actor's loss", 0.0)
    averaging: float = _setting(_RATE, "how far the evaluated policy moves to the actor each cycle", 1.0)
    temperature: float = _setting(_POSITIVE, "SAC's first temperature", 1.0)
    gradient_samples: int = _setting(Integer(1, 4096), "draws for each state in SAC's actor gradient", 1)
    mvd_form: str = _setting(Choice(("compact", "paper")), "2A + 1 evaluations, or the paper's 4A", "compact")
    mvd_coordinates: int | None = _setting(Integer(1, 4096), "differentiate this many; unset: all", None)
    score_baseline: bool = _setting(Flag(), "give the score function a baseline", True)

    noise: float = _setting(Number(0), "Gaussian noise on a deterministic actor's actions in [−1, 1]")
    random_actions: float = _setting(_SHARE, "the chance of a uniform random action", 0.0)

    buffer_steps: int = _setting(Integer(1, 10**9), "steps kept for replay")
    future_goals: float = _setting(_SHARE, "the share of goals replaced by a later achieved one", 0.0)
    other_goals: float = _setting(_SHARE, "the share replaced by another episode's desired goal", 0.0)
    keep_ignored: bool = _setting(Flag(), "do not relabel goal entries that the reward ignores", False)
    moved_share: float = _setting(_SHARE, "the share drawn from episodes whose achieved goal moved", 0.0)
    mirror: bool = _setting(Flag(), "also replay the mirror image of each Fetch step", False)
    symmetry: bool = _setting(Flag(), "replay a built-in task's steps turned or shifted at random", False)

    eta: float | None = _setting(_POSITIVE, "η, the distance that one step covers; unset: the task's", None)
    gripper_term: bool = _setting(Flag(), "count the gripper's way to the object in Fetch's potential", False)
    distance_reward: bool = _setting(Flag(), "a control: learn from −distance, not the task's reward", False)

    tensorboard: bool = _setting(Flag(), "also log evaluations for TensorBoard", False)
    custom: tuple[str, ...] = _setting(Names(), "the parts that were passed as Python code", ())

    @property
    def steps_a_cycle(self) -> int:
        return self.copies * self.cycle_steps

    @property
    def replay_rows(self) -> int:
        return min(self.buffer_steps, self.steps) * (1 + self.mirror)


FIELDS = {field.name: field for field in dataclasses.fields(Settings)}
