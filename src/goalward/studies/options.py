"""What a study does before any work: check its options and make its folder."""

from pathlib import Path

from goalward.errors import GoalwardError


def prepare(out: Path, **ranges: tuple[float, float, float]) -> None:
    """Check that each option, given as (value, least, most), is in range; then create `out`."""
    for name, (value, least, most) in ranges.items():
        if not least <= value <= most:
            raise GoalwardError(f"--{name.replace('_', '-')} must be from {least} to {most}, not {value}")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GoalwardError(f"cannot make the folder {out}: {error.strerror}") from error
