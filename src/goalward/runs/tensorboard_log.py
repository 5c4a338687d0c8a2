"""A run's evaluations as TensorBoard events."""

import contextlib
from collections.abc import Callable, Iterator

from goalward.errors import import_extra
from goalward.runs.folder import Row, Run
from goalward.runs.progress import Progress
from goalward.settings.schema import Settings


@contextlib.contextmanager
def tensorboard_log(run: Run, settings: Settings, progress: Progress) -> Iterator[Callable[[Row], None]]:
    """Gives a function that logs a row, or does nothing without the `tensorboard` setting."""
    if not settings.tensorboard:
        yield lambda row: None
        return
    module = import_extra("tensorboardX", "tensorboard")
    with module.SummaryWriter(str(run.path / "tensorboard"), purge_step=progress.steps + 1) as writer:

        def log(row: Row) -> None:
            for name, value in row.items():
                if value is not None and name != "steps":
                    writer.add_scalar(name, value, row["steps"])
            writer.flush()

        yield log
