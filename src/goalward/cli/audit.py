from pathlib import Path

import goalward
from goalward.cli.output import print_table, reserve_stdout_for_json


def run(
    run: Path,
    /,
    *,
    episodes: int = 50,
    seed: int = 0,
    json: bool = False,
    out: Path | None = None,
    env: str | None = None,
) -> None:
    """Ask of a trained run: is the potential admissible, the critic a quasimetric, the policy progressive?

    Args:
        run: The run's folder.
        episodes: How many fresh episodes to measure on.
        seed: Chooses the episodes.
        json: Print one JSON object, and nothing else.
        out: The folder for audit.json and audit.png. Unset: the run's.
        env: The environment again, if opening it means running code.
    """
    print_json = reserve_stdout_for_json() if json else None
    out = out or run
    findings = goalward.audit(run, episodes=episodes, seed=seed, env=env, out=out)
    if print_json:
        print_json({name: finding._asdict() for name, finding in findings.items()})
        return
    print_table([(name, finding.measured, finding.verdict) for name, finding in findings.items()])
    print(f"Wrote {out / 'audit.json'} and {out / 'audit.png'}")
