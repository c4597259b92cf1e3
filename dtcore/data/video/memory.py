"""The limit on how much video is held in memory at once."""

import os
from math import prod, sqrt

DEFAULT_GB = 4.0


def memory_limit() -> float:
    """Bytes: ``DTCORE_MEMORY_GB``, or else 4 GB."""
    setting = os.environ.get("DTCORE_MEMORY_GB") or DEFAULT_GB
    try:
        return float(setting) * 1e9
    except ValueError:
        raise ValueError(f"DTCORE_MEMORY_GB must be a number, got {setting!r}") from None


def check_fits(name: str, shape: tuple[int, ...], itemsize: int, start: int = 0) -> None:
    """Refuse a video of this shape if it is over the limit, with options that would fit."""
    needed, limit = prod(shape) * itemsize, memory_limit()
    if needed <= limit:
        return
    share = 0.9 * max(limit, 0) / needed
    height, width = (max(int(side * sqrt(share)), 1) for side in shape[1:3])
    stop = start + max(int(shape[0] * share), 1)
    raise ValueError(
        f"{name} would take {needed / 1e9:.3g} GB in memory, and the limit is {limit / 1e9:.3g} "
        f"GB. Use size=({height}, {width}) or stop={stop} (for a command, --size {height}x{width} "
        f"or --stop {stop}), or raise DTCORE_MEMORY_GB"
    )
