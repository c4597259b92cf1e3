"""The limit on how much video is held in memory at once."""

import os
from contextlib import suppress
from math import inf, prod, sqrt
from pathlib import Path
from typing import NamedTuple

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
    return min(DEFAULT_GB * 1e9, _available() / WORKING_COPIES)


def _available() -> float:
    import psutil

    caps = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # a container's cap, if there is one
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if hasattr(psutil, "RLIMIT_AS") and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        taken = max(psutil.Process().memory_info().vms, LIBRARIES)
        caps.append(max(cap - taken, WORKING_COPIES * ALWAYS_FITS))
    return min(caps)


class Work(NamedTuple):
    """The bytes that a job needs beside its video."""

    per_frame: float = 0
    per_pixel: float = 0
    per_pixel_per_frame: float = 0


NO_WORK = Work()


def check_fits(
    name: str, shape: tuple[int, ...], itemsize: int, start: int = 0, work: Work = NO_WORK
) -> None:
    """Refuse a video of this shape if it is over the limit, with options that would fit."""
    frames, pixels, depth = shape[0], shape[1] * shape[2], prod(shape[3:]) * itemsize
    needed = frames * pixels * depth
    extra = frames * work.per_frame + pixels * (work.per_pixel + frames * work.per_pixel_per_frame)
    is_set = bool(os.environ.get("DTCORE_MEMORY_GB"))
    if needed + extra <= ALWAYS_FITS and not is_set:
        return
    limit, room = memory_limit(), inf if is_set else _available()
    if needed <= limit and needed + extra <= room:
        return

    def share(fixed: float) -> float:
        """Of the frames or of the pixels, when ``fixed`` bytes do not depend on them."""
        # The limit moves a little as libraries load.
        return 0.9 * min(limit / needed, max(room - fixed, 0) / (needed + extra - fixed))

    height, width = (int(side * sqrt(share(frames * work.per_frame))) for side in shape[1:3])
    length = int(frames * share(pixels * work.per_pixel))
    smaller = f"size=({height}, {width})", f"--size {height}x{width}"
    shorter = f"stop={start + length}", f"--stop {start + length}"
    options = [smaller] * (min(height, width) > 0) + [shorter] * (length > 0)
    in_code, in_command = zip(*options or [("a smaller size and stop", "--size and --stop")])
    if needed > limit:
        cause = f"{needed / 1e9:.3g} GB in memory, and the limit is {limit / 1e9:.3g} GB"
    else:
        cause = f"{(needed + extra) / 1e9:.3g} GB of memory to work on, out of {room / 1e9:.3g} GB"
    raise ValueError(
        f"{name} would take {cause}. Use {' or '.join(in_code)} (for a command, "
        f"{' or '.join(in_command)}), or raise DTCORE_MEMORY_GB"
    )
