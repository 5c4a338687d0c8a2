"""The function whose expectation is taken, whether it is written in JAX or not."""

import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from goalward.errors import GoalwardError
from goalward.gradients.tangents import detach, tripwire

_NEEDS_CONCRETE_VALUES = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)


class Integrand(eqx.Module):
    """f, traced once, with the arrays that it closes over as leaves, where a `custom_jvp` can see them."""

    program: Any = eqx.field(static=True)
    closed_over: list[Array]

    def __init__(self, f: Callable[[Array], ArrayLike], draws: Array) -> None:
        try:
            traced = jax.make_jaxpr(lambda x: _real_scalar(f(x)))(
                jax.ShapeDtypeStruct(draws.shape[1:], draws.dtype)
            )
        except _NEEDS_CONCRETE_VALUES as error:
            raise GoalwardError(
                "JAX cannot trace f, which uses NumPy or Python control flow on its draw; write it with "
                "jax.numpy, or wrap a function of a batch of draws in goalward.gradients.black_box"
            ) from error
        self.program, self.closed_over = traced.jaxpr, list(traced.consts)

    def __call__(self, draws: Array) -> Array:
        """f at each draw along the first axis."""
        return jax.vmap(lambda x: jax.core.eval_jaxpr(self.program, self.closed_over, x)[0])(draws)

    @property
    def reads_draw(self) -> bool:
        draw = self.program.invars[-1]
        return any(operand is draw for equation in self.program.eqns for operand in equation.invars)


def _real_scalar(result: Any) -> Array:
    if not eqx.is_array_like(result) or jnp.shape(result) != ():
        found = f"shape {result.shape}" if eqx.is_array(result) else type(result).__name__
        raise GoalwardError(
            f"f must return one number for one whole draw, not {found}; sum it, or use jax.vmap over "
            "expectation for a batch of separate expectations"
        )
    return jnp.asarray(result, jnp.result_type(result, float))


def black_box(function: Callable[..., Any]) -> Callable[..., Array]:
    """Make a function outside JAX, such as a scikit-learn model's `predict`, usable as f or inside it.

    Args:
        function: Takes NumPy arrays that share a first axis of rows, and returns one number a row. It must
            be pure: JAX may skip or repeat a call.

    Returns:
        A JAX function of one row of each array. However many `vmap`s surround it, their rows reach
        `function` together, in one call.
    """

    def refuse(perturbed: set[str]) -> None:
        if perturbed:
            raise GoalwardError(
                "a black box has no derivative; use estimator='score' or 'mvd', and give it only the draw "
                "and values that are not differentiated"
            )

    def of_one_row(*row: ArrayLike) -> Array:
        arguments = [jnp.asarray(argument) for argument in row]
        layouts = [(argument.shape, argument.dtype) for argument in arguments]
        dtype = jnp.result_type(float)

        def of_all_rows(*batches: Array) -> np.ndarray:
            leading = batches[0].shape[:-1]
            rows = math.prod(leading)
            # Copies, since JAX's own buffers are read-only and a simulator may write to its input.
            copies = [
                np.array(batch, order="C").view(kind).reshape(rows, *shape)
                for batch, (shape, kind) in zip(batches, layouts, strict=True)
            ]
            results = np.ascontiguousarray(function(*copies), dtype)
            if results.size != rows:
                raise GoalwardError(f"a black box was given {rows} rows, and returned shape {results.shape}")
            return results.reshape(*leading, 1).view(np.uint8)

        zero = tripwire({"arguments": arguments}, refuse)
        # Numbers cross as bytes: the callback's thread is outside a `jax.enable_x64` block, and would
        # round float64 to float32.
        as_bytes = [argument.ravel().view(np.uint8) for argument in detach(arguments)]
        expected = jax.ShapeDtypeStruct((dtype.itemsize,), np.uint8)
        result = jax.pure_callback(of_all_rows, expected, *as_bytes, vmap_method="broadcast_all")
        return zero + result.view(dtype)[0]

    return of_one_row
