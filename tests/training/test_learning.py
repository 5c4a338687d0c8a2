"""Tiny tasks that must really be learned."""

import numpy as np
import pytest
import worlds

import goalward


def best(run, measure="success_rate"):
    return max(row[measure] for row in run.metrics)


def until_learned(row):
    return row["success_rate"] >= 0.9


def learns(tmp_path, env, **settings):
    settings = worlds.TINY_GOALS | {"steps": 12_000} | settings
    return best(goalward.train(env, out=tmp_path, callback=until_learned, **settings)) >= 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"shaping": "none"},
        {"shaping": "arccos", "eta": 0.5},
        {"agent": "td3", "critic": "iqe"},
        {"agent": "sac", "gradient": "mvd"},
        {"agent": "sac", "gradient": "score", "critic": "mlp"},
        *({"critic": critic} for critic in ("pqe", "deep-norm", "wide-norm", "bilinear")),
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_every_agent_critic_and_shaping_reaches_goals(tmp_path, settings):
    assert learns(tmp_path, worlds.Point, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"agent": "ddpg"},
        {"agent": "td3"},
        {},
        {"gradient": "mvd"},
        {"gradient": "score", "gradient_samples": 4},
    ],
    ids=["ddpg", "td3", "sac", "sac-mvd", "sac-score"],
)
def test_every_agent_learns_without_goals(tmp_path, settings):
    run = goalward.train(
        worlds.Centre, steps=6000, stop_at_return=-1.2, out=tmp_path, **worlds.TINY, **settings
    )
    assert best(run, "mean_return") >= -1.2
    assert run.metrics[-1]["success_rate"] is None
    assert run.policy([0.9]) < -1 < 1 < run.policy([-0.9])


@pytest.mark.parametrize(
    "env",
    [
        worlds.Crashes,
        worlds.Bonus,
        worlds.PaysOneAndEnds,
        worlds.Scaled,
        worlds.DenseAndEnds,
        worlds.Millimetres,
    ],
)
def test_any_kind_of_reward_is_learned(tmp_path, env):
    assert learns(tmp_path, env)


def test_a_potential_that_badly_overestimates_still_ends_at_the_best_policy(tmp_path):
    """With η ten times too small, a critic held under φ could not tell one action from another."""
    run = goalward.train(worlds.Point, eta=0.025, steps=16_000, out=tmp_path, **worlds.TINY_GOALS)
    env, lost, overestimates = worlds.Point(), [], []
    critic = goalward.load_critic(run, env=worlds.Point)
    for seed in range(100):
        observation, _ = env.reset(seed=seed)
        gap = np.abs(env.position - env.goal)
        fewest_misses = next(
            k for k in range(20) if np.linalg.norm(np.maximum(gap - 0.2 * (k + 1), 0)) < 0.15
        )
        overestimates.append(critic.steps_to_go(observation) - fewest_misses)
        rewards = []
        for _ in range(env.horizon):
            observation, reward, *_ = env.step(critic.policy(observation))
            rewards.append(reward)
        lost.append(-sum(rewards) - fewest_misses)
    assert np.mean(lost) < 0.5
    assert abs(np.median(overestimates)) < 1
    assert not goalward.audit(run, env=worlds.Point)["smallest admissible eta"].holds


def test_fetch_reach_is_learned_and_carries_over_to_gymnasium_robotics(tmp_path):
    import gymnasium as gym

    policy = goalward.load(
        goalward.train("FetchReach", steps=10_000, stop_at=0.9, eval_every=2500, out=tmp_path)
    )
    env, successes = gym.make("gymnasium_robotics:FetchReach-v4"), 0
    for seed in range(10):
        observation, _ = env.reset(seed=seed)
        for _ in range(50):
            observation, *_, info = env.step(policy(observation))
        successes += info["is_success"]
    assert successes >= 8
