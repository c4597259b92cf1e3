"""Score the methods on the benchmarks, or on those named, and rewrite the accuracy page."""

import sys
from importlib import import_module

from benchmarks.accuracy.page import write_page

TOPICS = ["prediction", "synthesis", "recognition", "regions", "events", "moving"]

chosen = sys.argv[1:] or TOPICS
if unknown := set(chosen) - set(TOPICS):
    raise SystemExit(f"no benchmark is called {unknown.pop()!r}; choose from {', '.join(TOPICS)}")
for topic in chosen:
    section = import_module(f"benchmarks.accuracy.{topic}").section()
    print(section, flush=True)
    write_page({topic: section}, TOPICS)
