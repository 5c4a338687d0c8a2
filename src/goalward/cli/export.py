from pathlib import Path

import goalward


def run(run: Path, /, *, out: Path) -> None:
    """Write a run's best policy as ONNX, with its input and output scaling inside.

    Args:
        run: The run's folder.
        out: The .onnx file to write.
    """
    print(f"Wrote {goalward.export(run, out)}")
