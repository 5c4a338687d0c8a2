"""A pytree's arrays by name, for a checkpoint."""

from collections.abc import Mapping
from typing import Any

import equinox as eqx
import jax
import numpy as np

from goalward.errors import GoalwardError


def _name(path: tuple[Any, ...]) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def named_arrays(tree: Any) -> dict[str, np.ndarray]:
    return {
        _name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree) if eqx.is_array(leaf)
    }


def with_arrays(tree: Any, arrays: Mapping[str, np.ndarray], source: str) -> Any:
    """The tree, with each array replaced by the one of its name from the run at `source`."""

    def replaced(path: tuple[Any, ...], leaf: Any) -> Any:
        if not eqx.is_array(leaf):
            return leaf
        stored = arrays.get(_name(path))
        if stored is None or stored.shape != leaf.shape:
            found = "nothing" if stored is None else f"the shape {stored.shape}"
            raise GoalwardError(
                f"the networks differ: {source} has {found} for {_name(path)}, not {leaf.shape}"
            )
        return jax.device_put(stored)

    return jax.tree.map_with_path(replaced, tree)
