"""The limit on how much video is held in memory at once."""

import os
from contextlib import suppress
from math import prod, sqrt
from pathlib import Path

DEFAULT_GB = 4.0
ALWAYS_FITS = 10**7
LIBRARIES = 600e6  # bytes of address space that they reserve once all are loaded
WORKING_COPIES = 3  # room for a model and its results beside the video


def memory_limit() -> float:
    """Bytes: ``DTCORE_MEMORY_GB``, or else 4 GB or a third of what this process may use."""
    if setting := os.environ.get("DTCORE_MEMORY_GB"):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise ValueError(f"DTCORE_MEMORY_GB must be a number, got {setting!r}") from None
    import psutil

    caps = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # a container's cap, if there is one
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if hasattr(psutil, "RLIMIT_AS") and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        taken = max(psutil.Process().memory_info().vms, LIBRARIES)
        caps.append(max(cap - taken, WORKING_COPIES * ALWAYS_FITS))
    return min(DEFAULT_GB * 1e9, min(caps) / WORKING_COPIES)


def check_fits(name: str, shape: tuple[int, ...], itemsize: int, start: int = 0) -> None:
    """Refuse a video of this shape if it is over the limit, with options that would fit."""
    needed = prod(shape) * itemsize
    if needed <= ALWAYS_FITS and "DTCORE_MEMORY_GB" not in os.environ:
        return
    limit = memory_limit()
    if needed > limit:
        share = 0.9 * limit / needed  # the limit moves a little as libraries load
        height, width = (max(int(side * sqrt(share)), 1) for side in shape[1:3])
        stop = start + max(int(shape[0] * share), 1)
        raise ValueError(
            f"{name} would take {needed / 1e9:.3g} GB in memory, and the limit is "
            f"{limit / 1e9:.3g} GB. Use size=({height}, {width}) or stop={stop} (for a command, "
            f"--size {height}x{width} or --stop {stop}), or raise DTCORE_MEMORY_GB"
        )
