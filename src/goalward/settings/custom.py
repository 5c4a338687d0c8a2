"""The parts of a run that a user may pass as Python code. A run folder records only which they were."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Custom(NamedTuple):
    head: Callable[..., Any] | None = None
    """`head(size, key=key)` ↦ an Equinox module (x, y) ↦ distance."""
    critic: Callable[..., Any] | None = None
    """`critic(sizes, key=key)` ↦ an Equinox module (state, action, goal) ↦ Q."""
    distance: Callable[..., Any] | None = None
    """(achieved goals, desired goals) ↦ distances, on batches of NumPy rows."""
    potential: Callable[..., Any] | None = None
    """(states, achieved goals, desired goals) ↦ φ ≤ 0, on batches of NumPy rows."""

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> "Custom":
        """Move the keywords that are code out of the settings. `critic` may be either."""
        return cls(**{name: keywords.pop(name) for name in cls._fields if callable(keywords.get(name))})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, part in self._asdict().items() if part is not None)
