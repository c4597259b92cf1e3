"""Timing a job and its peers in one run, and checking that their answers agree."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

SECONDS_PER_CONTENDER = 1.0
MOST_ROUNDS = 15
SETTLE = 0.15  # seconds for the previous contender's BLAS threads to stop spinning


@dataclass(frozen=True)
class Job:
    """A job on inputs of growing size. The targets are speed ratios on the first input."""

    name: str
    inputs: dict[str, Callable[[], Any]]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]]
    agree: Callable[[Any, Any, Any], bool]
    at_least: float | None = 2
    aim: float | None = None


def best_time(function, data):
    """The answer, and the shortest of several runs."""
    time.sleep(SETTLE)
    times = []
    while len(times) < MOST_ROUNDS and sum(times) < SECONDS_PER_CONTENDER:
        answer = None  # free it outside the timed part
        start = time.perf_counter()
        answer = function(data)
        times.append(time.perf_counter() - start)
    return answer, min(times)


def peak_memory(function, data):
    """The most that Python and NumPy hold at once during a call, in MB, beyond the input."""
    tracemalloc.start()
    try:
        function(data)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(job):
    """Yield a row of results for each input of a job."""
    for label, make_input in job.inputs.items():
        data = make_input()
        memory = peak_memory(job.ours, data)  # also warms up imports
        answer, seconds = best_time(job.ours, data)
        peers, agree = {}, True
        for name, peer in job.peers.items():
            theirs, peers[name] = best_time(peer, data)
            # On small matrices, BLAS threads can slow a peer down and flatter us.
            with threadpool_limits(1, "blas"):
                peers[name] = min(peers[name], best_time(peer, data)[1])
            agree &= bool(job.agree(data, answer, theirs))
        # A peer has two turns, so we do too: one slow spell of the machine then decides nothing.
        seconds = min(seconds, best_time(job.ours, data)[1])
        yield {
            "job": job.name,
            "input": label,
            "seconds": seconds,
            "peers": peers,
            "ratio": min(peers.values()) / seconds,
            "memory": memory,
            "agree": agree,
            "at_least": job.at_least,
            "aim": job.aim,
        }
