"""Evaluating a stored run."""

from goalward.envs.sources import EnvSource
from goalward.files import StrPath
from goalward.runs.folder import existing_run
from goalward.seeds import Stream
from goalward.settings.schema import EPISODES, SEED
from goalward.training.evaluation import Score, evaluate_policy, evaluation_rollout
from goalward.training.reopening import reopen_task


def evaluate(run: StrPath, *, episodes: int = 100, seed: int = 0, env: EnvSource | None = None) -> Score:
    """Score a run's best policy on goals that it has not seen.

    Args:
        run: The run's folder.
        episodes: How many episodes to run.
        seed: Chooses the episodes.
        env: The environment again, if opening it means running code.
    """
    episodes = EPISODES.read("episodes", episodes)
    seed = SEED.read("seed", seed)
    run = existing_run(run)
    policy, task = run.policy, reopen_task(run, env)
    with evaluation_rollout(task, episodes, seed, Stream.LATER_EVALUATION) as rollout:
        return evaluate_policy(rollout, task, policy.act, episodes)
