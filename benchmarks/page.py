"""The book's performance page, written from one run of the benchmarks."""

import os
import platform
import re
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from threadpoolctl import threadpool_info

from dtcore.atomic import atomic_path
from dtcore.project import PROJECT

INTRODUCTION = """\
# Performance

`make bench` measured each job beside its peers in one run, on {machine}.

A time is the shortest in two turns of up to 15 calls. A peer has one BLAS thread in one turn and
all in the other. A ratio is the fastest peer's time over ours. Every answer
was checked against each peer's, and for a segmentation against the ground truth; `benchmarks/`
has the checks. Inputs are simulated. Short jobs can vary by a third from run to run, and
ratios by more from one machine to another.
"""
LIMITS = """\
Reading and writing files, and finding events in one, are mostly the work of a codec or a parser
that the peer uses too, so they need only keep pace. Synthesis and the Martin matrix spend over
half their time in one matrix product. With values missing at random the smoother's gain never
settles, so it loops over the steps in Python, where statsmodels' loop is compiled.
"""
GROWTH = """\
## How cost grows

Memory is the most that Python and NumPy hold at once during the call, beyond its input. A
command runs in another process, so its memory is in the last table.
"""
SCALE = """\
## Whole processes

Each row is one new process, from start-up to exit. Memory is its peak resident size, with input.
"""


def _machine():
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    blas = f", on OpenBLAS's {' and '.join(sorted(kernels))} kernels" if kernels else ""
    return (
        f"{os.cpu_count()} cores ({named[1] if named else platform.machine()}), with Python "
        f"{platform.python_version()}, NumPy {version('numpy')} and SciPy {version('scipy')}"
        f"{blas}"
    )


def _time(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _ratio(ratio):
    return f"{ratio:.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def _title(row):
    return row["job"][0].upper() + row["job"][1:]


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _headline(row):
    peer = min(row["peers"], key=row["peers"].get)
    floor = row["at_least"] or 0
    target = _ratio(floor) if floor else "none"
    target += f", aim {_ratio(row['aim'])}" if row["aim"] else ""
    missed = " (missed)" * (row["ratio"] < floor)
    return f"{_title(row)}: {row['input']}", peer, f"**{_ratio(row['ratio'])}**", target + missed


def write_page(rows, scale):
    jobs = [list(group) for _, group in groupby(rows, key=lambda row: row["job"])]
    growth = [
        (
            _title(row) * (row is job[0]),
            row["input"],
            _time(row["seconds"]),
            _time(min(row["peers"].values())),
            _ratio(row["ratio"]),
            f"{row['memory']:.0f} MB" if "command" not in row["job"] else "",
        )
        for job in jobs
        for row in job
    ]
    parts = [
        INTRODUCTION.format(machine=_machine()),
        "## Against peers\n",
        _table(["Job", "Fastest peer", "Ratio", "Target"], [_headline(job[0]) for job in jobs]),
        LIMITS,
        GROWTH,
        _table(["Job", "Input", "dtcore", "Peer", "Ratio", "Memory"], growth),
        SCALE,
        _table(["Job", "Time", "Memory"], [(n, _time(s), f"{mb:.0f} MB") for n, s, mb in scale]),
    ]
    with atomic_path(PROJECT / "book/performance.md") as scratch:
        scratch.write_text("\n".join(parts), encoding="utf-8")
