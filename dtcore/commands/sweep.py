"""Run one chapter on every combination of some values, and compare its numbers and pictures.

    dtcore sweep linear-systems -p order 5 10 20 40 -p seed 0 1

Run the same command again to resume: finished runs are kept, and failed ones are tried again.
"""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from math import prod
from pathlib import Path
from textwrap import shorten
from typing import Any
from zlib import crc32

from dtcore.atomic import atomic_path
from dtcore.commands.chapters import (
    FILE_PARAMETERS,
    Chapter,
    add_chapter_arguments,
    data_parameters,
    find_chapter,
)

MOST_RUNS = 10_000
MOST_PICTURES = 24


def add_arguments(parser: ArgumentParser) -> None:
    add_chapter_arguments(parser)
    parser.add_argument(
        "-p",
        dest="grid",
        nargs="+",
        action="append",
        required=True,
        metavar=("NAME", "VALUE"),
        help="a parameter and its values",
    )
    parser.add_argument("-o", "--output", type=Path, help="a folder (default: sweeps/CHAPTER)")
    parser.add_argument("--jobs", type=int, default=-1, help="runs at once (default: one a core)")
    parser.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def _grid(chapter: Chapter, lines: list[list[str]]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for name, *texts in lines:
        if not texts:
            raise ValueError(f"-p {name} needs at least one value")
        default = chapter.defaults.get(name)
        if name not in FILE_PARAMETERS and not isinstance(default, list | tuple | dict):
            texts = [part for text in texts for part in text.split(",") if part]
        grid.setdefault(name, []).extend(chapter.value(name, text) for text in texts)
    if (count := prod(map(len, grid.values()))) > MOST_RUNS:
        raise ValueError(f"the grid has {count} runs, and the limit is {MOST_RUNS}")
    return grid


@contextmanager
def _workers(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ValueError('--dask needs Dask: pip install "dask[distributed]"') from None
    from joblib import parallel_config

    with Client(address, timeout=10), parallel_config("dask"):
        yield


def _keep(notebook: dict[str, Any], folder: Path) -> None:
    """Save a run's figures and videos, and last its numbers, which mark it as finished."""
    from dtcore.commands.execution import recorded, save_json

    figures = recorded(notebook, "alt")
    videos = re.findall(r"data:video/mp4;base64,([\w+/=]+)", json.dumps(notebook))
    files = {f"figure-{k}.png": "".join(note["png"]) for k, note in enumerate(figures, 1)}
    for name, content in (files | {f"video-{k}.mp4": v for k, v in enumerate(videos, 1)}).items():
        with atomic_path(folder / name) as scratch:
            scratch.write_bytes(b64decode(content))
    notes = [
        {
            "file": name,
            "rank": 2 if note.get("main") else int(bool(note["figure"])),
            "data": note["data"],
        }
        | {"digest": crc32(content.encode())}
        for (name, content), note in zip(files.items(), figures)
    ]
    save_json(folder / "run.json", {"records": recorded(notebook, "record"), "figures": notes})


def _main_figure(runs: list[list[dict[str, Any]]]) -> int:
    """The first figure that differs between runs, taking the main one first, then the paper's."""
    ranks = [
        (len({figure["digest"] for figure in versions}) > 1, versions[0]["rank"])
        for versions in zip(*runs)
    ]
    return ranks.index(max(ranks))


def run(args: Namespace) -> None:
    from dtcore.commands.execution import execute_all, plan
    from dtcore.data.tables import write_csv
    from dtcore.display.figures import save_figure
    from dtcore.display.sweeps import contact_sheet, sweep_figure

    chapter = find_chapter(args.chapter)
    grid = _grid(chapter, args.grid)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    tasks = [plan(chapter, data_parameters(chapter, args, p), sliders=False) for p in points]
    folder = args.output or Path("sweeps", chapter.name)
    stored = {task.key: folder / "runs" / task.key / "run.json" for task in tasks}
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    waiting = list({task.key: task for task in tasks if not stored[task.key].exists()}.values())
    done = "; the rest are done" * (len(waiting) < len(stored))
    print(f"Running {len(waiting)} of {len(stored)}{done}", file=sys.stderr)

    errors = {}
    with _workers(args.dask):
        for outcome in execute_all(waiting, args.jobs, chapter.name):
            if outcome.error:
                errors[outcome.task.key] = outcome.error
            else:
                _keep(outcome.notebook, stored[outcome.task.key].parent)

    kept: list[Any] = [
        {} if t.key in errors else json.loads(stored[t.key].read_bytes()) for t in tasks
    ]
    runs = [run.get("records", []) for run in kept]
    results = [{result["record"]: result["value"] for result in run} for run in runs]
    kinds = [" and ".join(sorted({result["kind"] for result in run})) for run in runs]
    names = list(dict.fromkeys(name for result in results for name in result))
    rows = [
        [
            *point.values(),
            kind,
            *map(result.get, names),
            f"runs/{task.key}" * (task.key not in errors),
            errors.get(task.key),
        ]
        for point, kind, result, task in zip(points, kinds, results, tasks, strict=True)
    ]
    write_csv(folder / "results.csv", [*grid, "data", *names, "files", "error"], rows)
    print(f"Wrote {folder / 'results.csv'}")
    shown = [{k: Path(v).name if k in FILE_PARAMETERS else v for k, v in p.items()} for p in points]
    failed = f" ({len(errors)} of {len(stored)} runs failed)" * bool(errors)
    plots = {}
    if names:
        used = " and ".join(sorted({result["kind"] for run in runs for result in run}))
        title = f"{chapter.name}, on {used} data{failed}"
        plots["results.png"] = sweep_figure(shown, results, names, title)
    elif not errors:
        print(f"There is no plot: {chapter.name} records no result on this data.")
    if drawn := [k for k, run in enumerate(kept) if run.get("figures")][:MOST_PICTURES]:
        main = _main_figure([kept[k]["figures"] for k in drawn])
        pictures = {
            ", ".join(f"{name} = {value}" for name, value in shown[k].items())
            + f"\n{shorten(figure['data'], 70)}": stored[tasks[k].key].with_name(figure["file"])
            for k in drawn
            for figure in [kept[k]["figures"][main]]
        }
        title = f"{chapter.name}, figure {main + 1}: {len(pictures)} of {len(stored)} runs"
        plots["pictures.png"] = contact_sheet(pictures, title)
    for name in ("results.png", "pictures.png"):
        if name in plots:
            save_figure(folder / name, plots[name])
            print(f"Wrote {folder / name}")
        else:
            (folder / name).unlink(missing_ok=True)  # it would show an earlier sweep
    if errors:
        first = next(iter(errors.values()))
        raise ValueError(f"{len(errors)} of {len(stored)} runs failed; see the CSV. {first}")
