"""SAC from SBX or Stable-Baselines3, with relabelling where there are goals. Prints one JSON line."""

import importlib
import json
import math
import time
from typing import Any, Literal

import gymnasium as gym
import tyro


def main(
    library: Literal["sbx", "stable_baselines3"],
    env_id: str,
    /,
    steps: int = 10**6,
    seed: int = 0,
    learning_starts: int = 100,
    learning_rate: float = 3e-4,
    stop_at: float = math.inf,
    eval_every: int = 10**9,
    eval_episodes: int = 10,
    seconds: float = math.inf,
) -> None:
    """The library's defaults are the MVD paper's sizes: 2 × 256, batch 256, one update a step.

    Args:
        library: Whose SAC.
        env_id: A Gymnasium id.
        steps: The most steps to take.
        seed: Of the agent and its environment.
        learning_starts: Steps before the first update.
        learning_rate: Of Adam.
        stop_at: The success rate, or without goals the mean return, to stop at.
        eval_every: Steps between evaluations.
        eval_episodes: Episodes in each. As in goalward, one that cannot reach a success rate is cut short.
        seconds: Give up after this long.
    """
    start = time.perf_counter()
    from stable_baselines3 import HerReplayBuffer

    env, test = gym.make(env_id), gym.make(env_id)
    test.reset(seed=seed + 1000)
    goals = isinstance(env.observation_space, gym.spaces.Dict)
    agent = importlib.import_module(library).SAC(
        "MultiInputPolicy" if goals else "MlpPolicy",
        env,
        replay_buffer_class=HerReplayBuffer if goals else None,
        learning_starts=learning_starts,
        learning_rate=learning_rate,
        seed=seed,
    )
    scores: list[float] = []
    warm: list[float] = []
    warm_at = learning_starts + 200

    def go_on(*_: Any) -> bool:
        if agent.num_timesteps == warm_at:
            warm.append(time.perf_counter())
        if agent.num_timesteps % eval_every == 0:
            scores.append(score(agent, test, eval_episodes, stop_at if goals else None))
        return max(scores, default=-math.inf) < stop_at and time.perf_counter() - start < seconds

    agent.learn(steps, callback=go_on)
    rate = (agent.num_timesteps - warm_at) / (time.perf_counter() - warm[0]) if warm else None
    print(
        json.dumps({"steps": agent.num_timesteps, "steps_a_second": rate, "best": max(scores, default=None)})
    )


def score(agent: Any, env: gym.Env, episodes: int, wanted_rate: float | None) -> float:
    returns, failures = [], 0
    for _ in range(episodes):
        (observation, _), ended, total = env.reset(), False, 0.0
        while not ended:
            observation, reward, *endings, info = env.step(agent.predict(observation, deterministic=True)[0])
            total, ended = total + float(reward), any(endings)
        returns.append(total)
        failures += not info.get("is_success", info.get("success"))
        if wanted_rate is not None and 1 - failures / episodes < wanted_rate - 1e-9:
            break
    return sum(returns) / len(returns) if wanted_rate is None else 1 - failures / len(returns)


if __name__ == "__main__":
    tyro.cli(main)
