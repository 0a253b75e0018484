"""Progress and notes go to standard error, so that standard output holds only results."""

import sys
from typing import Any


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bar(description: str, total: int | None, unit: str, initial: int = 0) -> Any:
    """A bar that appears only when the work takes a while, and redraws rarely in a log file."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 5.0
    return tqdm(
        desc=f"  {description}",
        total=total,
        initial=initial,
        unit=unit,
        unit_scale=unit == "B",
        delay=1,
        mininterval=interval,
        leave=False,
    )
