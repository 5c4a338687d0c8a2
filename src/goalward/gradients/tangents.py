"""Finding out which values a derivative is being taken against, and acting on only those."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero


def _is_differentiable(leaf: object) -> bool:
    return isinstance(leaf, Array) and jnp.issubdtype(leaf.dtype, jnp.inexact)


def is_perturbed(tangent: Any) -> bool:
    """Whether any leaf of a tangent, as a `custom_jvp` rule receives it, may be other than zero."""
    # Outside `jit` a tangent may be a plain Python or NumPy number.
    return any(
        not isinstance(leaf, SymbolicZero) and getattr(leaf, "dtype", None) != jax.dtypes.float0
        for leaf in jax.tree.leaves(tangent)
    )


def detach(tree: Any) -> Any:
    """`stop_gradient` that leaves Python and NumPy numbers concrete, as some samplers need them."""
    return jax.tree.map(lambda leaf: jax.lax.stop_gradient(leaf) if _is_differentiable(leaf) else leaf, tree)


def sparse_jvp(function: Callable[[Any], Array], primal: Any, tangent: Any) -> tuple[Array, Array]:
    """`jax.jvp` along the perturbed leaves alone, so that what depends only on the rest costs nothing."""
    leaves, structure = jax.tree.flatten(primal)
    moving = {index: leaf for index, leaf in enumerate(jax.tree.leaves(tangent)) if is_perturbed(leaf)}

    def of_moving(moved: dict[int, Array]) -> Array:
        merged = [moved.get(index, leaf) for index, leaf in enumerate(leaves)]
        return function(jax.tree.unflatten(structure, merged))

    return jax.jvp(of_moving, ({index: leaves[index] for index in moving},), (moving,))


def tripwire(watched: Mapping[Any, Any], check: Callable[[set[Any]], None]) -> Array:
    """Zero. Differentiating it calls `check` with the labels of the watched pytrees that are perturbed.

    `check` runs while JAX traces, and may raise. Add the zero to a result, or JAX may prune it first.
    """
    # The rule below outlives this call, so it must not hold on to the watched tracers.
    labels = list(watched)

    def zero(_: Any) -> Array:
        return jnp.asarray(0.0)

    def derivative(primals: Any, tangents: Any) -> tuple[Array, Array]:
        check({label for label, tangent in zip(labels, tangents[0], strict=True) if is_perturbed(tangent)})
        # Still wired, for a derivative of this derivative may perturb other values.
        return wired(*primals), zero(None)

    wired = jax.custom_jvp(zero)
    wired.defjvp(derivative, symbolic_zeros=True)
    return wired([list(filter(_is_differentiable, jax.tree.leaves(tree))) for tree in watched.values()])
