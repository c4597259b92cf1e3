"""Working under a cap on address space, as ``ulimit -v`` and many batch queues set.

Libraries reserve far more addresses than they use, and OpenBLAS retries for ever if it gets none.
"""

import os
import sys

SMALLEST_CAP = 700e6  # bytes; what the libraries reserve, and room for a small clip
BYTES_PER_THREAD = 1e9
M_ARENA_MAX = -8  # glibc's option for the number of heaps; each reserves 64 MB


def prepare_for_cap() -> None:
    """Before NumPy loads: refuse a cap that nothing fits under, and reserve less under another."""
    if sys.platform != "linux":
        return
    import ctypes
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap == resource.RLIM_INFINITY:
        return
    if cap < SMALLEST_CAP:
        raise ValueError(
            f"memory is capped at {cap / 1e6:.0f} MB (ulimit -v), and the libraries alone need "
            f"{SMALLEST_CAP / 1e6:.0f} MB, so no --size or --stop would fit; raise the limit"
        )
    threads = min(int(cap / BYTES_PER_THREAD), os.cpu_count() or 1)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads or 1))  # OpenBLAS obeys it too
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")  # the same, for kernels
