"""Working through a wide matrix in blocks that stay in the processor's cache, on every core."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

BLOCK_VALUES = 300_000
NARROWEST_BLOCK = 512
BLOCKS_PER_THREAD = 4  # fewer do not repay starting a thread


class _BlasThreads:
    """The BLAS thread count is global, so overlapping callers share one change to it."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.users = 0
        self.cores = 1
        self.limit: Any = None


_STATE = _BlasThreads()


@cache
def _libraries(scipy_is_loaded: bool) -> Any:
    """The loaded copies of BLAS. SciPy brings a second, and looking for them is slow."""
    return ThreadpoolController().select(user_api="blas")


def _cores() -> int:
    """The threads to use where BLAS does not say, as Apple's Accelerate does not."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (int(asked) if asked.isdecimal() else os.cpu_count()) or 1


@contextmanager
def serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield how many it had.

    On small matrices its threads cost more than they give, and they spin on after each call.
    """
    state = _STATE
    with state.lock:
        if state.users == 0:
            blas = _libraries("scipy.linalg" in sys.modules)
            state.cores = min([lib.num_threads for lib in blas.lib_controllers] or [_cores()])
            state.limit = blas.limit(limits=1)
        state.users += 1
    try:
        yield state.cores
    finally:
        with state.lock:
            state.users -= 1
            if state.users == 0:
                state.limit.restore_original_limits()


def in_parallel(work: Callable[[Any], Result], parts: Sequence[Any]) -> list[Result]:
    """``work`` on each part, in order, on as many threads as BLAS would have used."""
    with serial_blas() as cores:
        if min(cores, len(parts)) <= 1:
            return [work(part) for part in parts]
        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(work, parts))


def over_blocks(work: Callable[[list[slice]], Result], shape: tuple[int, int]) -> list[Result]:
    """Deal out a matrix's columns in blocks; each thread calls ``work`` once, on its share."""
    rows, columns = shape
    width = max(BLOCK_VALUES // rows // 16 * 16, NARROWEST_BLOCK)
    blocks = [slice(left, min(left + width, columns)) for left in range(0, columns, width)]
    with serial_blas() as cores:
        threads = min(cores, rows * columns // (BLOCK_VALUES * BLOCKS_PER_THREAD), len(blocks))
        return in_parallel(work, [blocks[first::threads] for first in range(threads)] or [blocks])
