import sys
from importlib import import_module

from benchmarks.harness import measure

for topic in sys.argv[1:]:
    for job in import_module(f"benchmarks.{topic}").JOBS:
        for row in measure(job):
            print(row, flush=True)
