"""The variance and the cost of `goalward.gradients`, as medians [quartiles].

python benchmarks/gradients.py [variances] [overheads] [compile_times]
"""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, random
from measuring import Row, print_sections
from numpyro.distributions import Normal

from goalward.gradients import expectation
from goalward.layers import MLP

BATCH, STATE = 256, 16


def quartiles(values: list[float], unit: str) -> str:
    low, median, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{median:.2f}{unit} [{low:.2f}, {high:.2f}]"


def variances() -> Iterator[Row]:
    """The gradient's total variance over means and scales, times the evaluations of f that go into it."""
    parameters = (jnp.linspace(-1, 1, 4), jnp.linspace(0.5, 1.5, 4))

    @functools.partial(jax.jit, static_argnums=(0, 1))
    def variance(f: Callable[[Array], Array], form: str, seed: int) -> Array:
        gradient = jax.grad(lambda parameters, key: expectation(f, Normal(*parameters), key, form=form))
        draws = jax.vmap(gradient, (None, 0))(parameters, random.split(random.key(seed), 100_000))
        return jnp.hstack(draws).var(0).sum()

    for name, f in {"Σx²": lambda x: jnp.sum(x**2), "Σcos 30x": lambda x: jnp.cos(30 * x).sum()}.items():
        ratios = [float(16 * variance(f, "paper", s) / (9 * variance(f, "compact", s))) for s in range(5)]
        yield (
            f"variance × evaluations, paper over compact form, {name}, A = 4",
            "≥ 1.7×",
            quartiles(ratios, "×"),
        )


def q(network: MLP, state: Array, action: Array) -> Array:
    return network(jnp.concatenate([state, action]))[0]


def actor_gradient(actions: int, form: str = "compact") -> tuple[Any, tuple[Any, ...]]:
    """The jitted MVD of a 2 × 256 critic against a batch of means and scales, and its arguments."""

    def objective(parameters: Any, network: MLP, states: Array, key: Array) -> Array:
        def at_state(parameters: Any, state: Array, key: Array) -> Array:
            return expectation(lambda action: q(network, state, action), Normal(*parameters), key, form=form)

        return jax.vmap(at_state)(parameters, states, random.split(key, BATCH)).mean()

    key = random.key(0)
    network = MLP((STATE + actions, 256, 256, 1), key=key)
    parameters = (jnp.zeros((BATCH, actions)), jnp.ones((BATCH, actions)))
    return jax.jit(jax.value_and_grad(objective)), (
        parameters,
        network,
        random.normal(key, (BATCH, STATE)),
        key,
    )


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    jax.block_until_ready(function(*arguments))
    return time.perf_counter() - start


def overheads() -> Iterator[Row]:
    """Against the critic alone on one ready-made matrix of as many rows. The two are timed in turn."""
    alone = jax.jit(lambda network, rows: network(rows))
    for actions in (3, 20):
        for form, evaluations in {"compact": 2 * actions + 1, "paper": 4 * actions + 1}.items():
            gradient, arguments = actor_gradient(actions, form)
            rows = random.normal(random.key(1), (BATCH * evaluations, STATE + actions))
            ratios = [seconds(gradient, *arguments) / seconds(alone, arguments[1], rows) for _ in range(105)]
            yield (
                f"time over the MLP's alone, {form} form, A = {actions}",
                "≤ 1.2×",
                quartiles(ratios[5:], "×"),
            )


def compile_times() -> Iterator[Row]:
    def compile_afresh(actions: int) -> float:
        gradient, arguments = actor_gradient(actions)
        return seconds(lambda: gradient.lower(*arguments).compile())

    for actions in (2, 20, 200):
        times = [compile_afresh(actions) for _ in range(3)]
        yield f"tracing and compiling, A = {actions}", "about flat", quartiles(times, " s")


if __name__ == "__main__":
    print_sections([variances, overheads, compile_times])
