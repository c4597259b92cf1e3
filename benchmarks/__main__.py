"""Run the benchmarks. A run of all of them rewrites the book's performance page."""

import sys
from importlib import import_module

from benchmarks.harness import measure
from benchmarks.page import write_page
from benchmarks.scale import measure_scale

TOPICS = [
    "textures",
    "inference",
    "files",
    "distances",
    "n4sid",
    "regions",
    "events",
    "switching",
    "moving",
    "scale",
]

chosen = sys.argv[1:] or TOPICS
if unknown := set(chosen) - set(TOPICS):
    raise SystemExit(f"no benchmark is called {unknown.pop()!r}; choose from {', '.join(TOPICS)}")

rows = []
for topic in chosen:
    for job in import_module(f"benchmarks.{topic}").JOBS if topic != "scale" else []:
        for row in measure(job):
            rows.append(row)
            print(
                f"{row['job']} | {row['input']} | {row['seconds']:.4f} s | {row['ratio']:.2f}x | "
                f"{row['memory']:.0f} MB | {'agree' if row['agree'] else 'DISAGREE'}",
                flush=True,
            )
scale = []
for row in measure_scale() if "scale" in chosen else []:
    scale.append(row)
    print("{} | {:.2f} s | {:.0f} MB".format(*row), flush=True)
if not all(row["agree"] for row in rows):
    raise SystemExit("some answers disagree with a peer's")
if chosen == TOPICS:
    write_page(rows, scale)
