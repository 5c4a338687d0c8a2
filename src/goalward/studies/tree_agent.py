"""An actor-critic for Pendulum whose critic is a forest, trained by fitted Q evaluation."""

from typing import Any, NamedTuple

import equinox as eqx
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, random
from numpyro.distributions import Normal

from goalward.gradients import black_box, expectation
from goalward.layers import MLP

# Both make three evaluations of the critic a state: the MVD's is 2A + 1.
SAMPLES = {"mvd": 1, "score": 3}
EPISODES, EPISODE_STEPS, TEST_EPISODES = 15, 200, 50
STEPS_PER_ITERATION = EPISODES * EPISODE_STEPS
BATCH = 256
UPDATES = 4 * STEPS_PER_ITERATION // BATCH  # four epochs an iteration
GAMMA = 0.95
# The first critics are short-sighted and push the mean deep into the tanh's flat part. Without this pull
# back it can stay there, at full torque for ever.
MEAN_PENALTY = 0.05
MAX_TORQUE, MAX_SPEED = 2.0, 8.0


class Schedule(NamedTuple):
    """How much work `learn` does; the study's options describe each."""

    iterations: int
    trees: int
    refits: int
    replayed: int
    learning_rate: float


class Policy(eqx.Module):
    """A Gaussian, whose draws a tanh squashes into torques."""

    network: MLP
    log_scale: Array

    def __call__(self, observation: Any) -> Normal:
        mean = self.network(observation.at[..., 2].divide(MAX_SPEED))
        return Normal(mean, jnp.exp(self.log_scale[0]))


def _torque(draw: Array) -> Array:
    return MAX_TORQUE * jnp.tanh(draw)


@jax.jit
def _act(policy: Policy, observations: Array, noise: Array) -> Array:
    dist = policy(observations)
    return _torque(dist.loc + dist.scale * noise)


class Steps(NamedTuple):
    """Transitions. Pendulum ends only by its time limit, so every one bootstraps."""

    observation: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_observation: np.ndarray


def _play(envs: Any, policy: Policy, seed: int, noise: np.ndarray) -> Steps:
    """One episode in each copy, with standard `noise` of steps × copies × 1."""
    observation, _ = envs.reset(seed=seed)
    steps = []
    for row in noise:
        action = np.asarray(_act(policy, observation, row))
        next_observation, reward, *_ = envs.step(action)
        steps.append((observation, action, reward, next_observation))
        observation = next_observation
    return Steps(*map(np.concatenate, zip(*steps, strict=True)))


def _refit(forest: Any, policy: Policy, steps: Steps, rng: np.random.Generator, *, first: bool) -> None:
    """One backup of fitted Q evaluation: Q ← r + γQ(s′, a′), a′ ~ π."""
    targets = steps.reward
    if not first:
        next_action = _act(policy, steps.next_observation, rng.standard_normal(steps.action.shape))
        targets = targets + GAMMA * forest.predict(np.hstack([steps.next_observation, next_action]))
    forest.set_params(random_state=rng.integers(2**31))
    forest.fit(np.hstack([steps.observation, steps.action]), targets)


def learn(forest_class: Any, estimator: str, seed: int, schedule: Schedule) -> list[float]:
    """The mean return of the policy's mode on fixed test episodes, at first and after each iteration."""
    rng = np.random.default_rng(seed)
    network_key, key = random.split(random.key(seed))
    policy = Policy(MLP((3, 32, 32, 1), key=network_key), jnp.zeros(1))
    # At a constant rate the policy keeps chasing each new forest's noise, and loses what it has learned.
    adam = optax.adam(optax.linear_schedule(schedule.learning_rate, 0, schedule.iterations * UPDATES))
    moments = adam.init(policy)
    forest = forest_class(schedule.trees, min_samples_split=5)
    critic = black_box(lambda observations, actions: forest.predict(np.hstack([observations, actions])))

    def value(policy: Policy, observation: Array, key: Array) -> Array:
        def q(draw: Array) -> Array:
            return critic(observation, _torque(draw))

        dist = policy(observation)
        return expectation(q, dist, key, estimator, SAMPLES[estimator]) - MEAN_PENALTY * dist.loc[0] ** 2

    @jax.jit
    def improve(policy: Policy, moments: Any, observations: Array, key: Array) -> tuple[Policy, Any]:
        keys = random.split(key, len(observations))
        gradient = jax.grad(lambda policy: -jax.vmap(value, (None, 0, 0))(policy, observations, keys).mean())
        update, moments = adam.update(gradient(policy), moments)
        return eqx.apply_updates(policy, update), moments

    envs, test_envs = (gymnasium.make_vec("Pendulum-v1", copies) for copies in (EPISODES, TEST_EPISODES))

    def test() -> float:
        steps = _play(test_envs, policy, 0, np.zeros((EPISODE_STEPS, TEST_EPISODES, 1)))
        return float(steps.reward.sum() / TEST_EPISODES)

    returns, history = [test()], []
    for iteration in range(schedule.iterations):
        noise = rng.standard_normal((EPISODE_STEPS, EPISODES, 1))
        history.append(_play(envs, policy, int(rng.integers(TEST_EPISODES, 2**31)), noise))
        replay = Steps(*map(np.concatenate, zip(*history, strict=True)))
        for refit in range(schedule.refits):
            chosen = rng.permutation(len(replay.reward))[: schedule.replayed]
            sample = Steps(*(column[chosen] for column in replay))
            _refit(forest, policy, sample, rng, first=iteration == refit == 0)
        for _ in range(UPDATES):
            key, batch_key = random.split(key)
            policy, moments = improve(policy, moments, rng.choice(replay.observation, BATCH), batch_key)
        # Testing also waits for those updates, which must finish before the forest changes under them.
        returns.append(test())
    return returns
