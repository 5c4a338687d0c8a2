"""That each critic learns, and what its update costs. `experiments/critics.toml` compares them further.

python benchmarks/critics.py [reach] [update_time]
"""

from collections.abc import Iterator

from measuring import Row, print_sections, train
from parts import Parts

from goalward.settings.schema import CRITICS


def reach() -> Iterator[Row]:
    for critic in CRITICS:
        trained = train("FetchReach", critic=critic, steps=30_000, stop_at=0.95, eval_every=2500)
        steps = trained.first("steps", "success_rate", 0.95)
        yield f"`{critic}` on FetchReach to 95%, steps", "≤ 30,000", f"{steps:,}"


def _seconds_an_update(critic: str, batch_size: int) -> float:
    updates = 2**13 // batch_size
    return Parts("FetchPush", critic=critic, batch_size=batch_size, updates=updates).learning() / updates


def update_time() -> Iterator[Row]:
    for batch_size in (256, 4096):
        times = {critic: _seconds_an_update(critic, batch_size) for critic in CRITICS}
        ratios = ", ".join(f"`{critic}` {seconds / times['mrn']:.2f}" for critic, seconds in times.items())
        yield f"An update at batch {batch_size}, over MRN's {1000 * times['mrn']:.1f} ms", "≤ 2", ratios


if __name__ == "__main__":
    print_sections([reach, update_time])
