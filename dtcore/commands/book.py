"""Run the chapters through papermill, and build the book into _build/html.

Only chapters whose notebook, parameters, library or data changed are run again.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dtcore.commands.chapters import book_folder, chapter_paths, read_chapter, working_copy
from dtcore.commands.options import add_data_option
from dtcore.project import PROJECT


def add_arguments(parser: ArgumentParser) -> None:
    add_data_option(parser)
    parser.add_argument(
        "--jobs", type=int, default=-1, help="chapters at once (default: one a core)"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="fail if a result leaves its expected range, or if open data cannot be had",
    )


def run(args: Namespace) -> None:
    from dtcore.commands import generated_pages as generated
    from dtcore.commands import site
    from dtcore.commands.expected import surprises

    root, config, paths = book_folder(), site.settings(), chapter_paths()
    if args.check and args.data == "open":
        _fetch_open_data(paths)
    notebooks = executed([*paths, *sorted(root.glob("book/*.ipynb"))], args.data, args.jobs)
    chapters = {path.stem: notebooks[path] for path in paths}
    seeds = {path.stem: read_chapter(path).defaults.get("seed") for path in paths}
    parts = {
        "gallery": generated.gallery(chapters),
        "verdicts": generated.verdicts(chapters),
        "run-times": generated.run_times(chapters, seeds),
        "versions": generated.versions(),
        "commands": generated.command_help(),
    }
    files = site.pages("book/**/*")
    files |= {f"generated/{name}.txt": text.encode() for name, text in parts.items()}
    if "book/accuracy.md" in files:
        files |= _accuracy_pictures(files["book/accuracy.md"], args.data)
    for card in PROJECT.glob("data/cards/*.md"):
        files[f"generated/{card.stem}-card.txt"] = card.read_bytes()
    for path, notebook in notebooks.items():
        files[path.relative_to(root).as_posix()] = site.for_reading(notebook)
    print("Rendering the pages", file=sys.stderr)
    html = site.render(files, config, "book/_toc.yml", _output())
    for path in notebooks:
        site.offer_download(
            json.loads(path.read_bytes()), html / "_sources" / path.relative_to(root)
        )
    if args.check and (found := [s for path in paths for s in surprises(path, notebooks[path])]):
        raise ValueError("\n  ".join(["some results are not as expected:", *found]))
    print(f"The book is at {html / 'index.html'}")


def _fetch_open_data(paths: list[Path]) -> None:
    """Stop now, or the site would be published with a simulation in place of real data."""
    from dtcore.data.datasets.registry import use_real, wants_real

    for name in {name for path in paths for name in read_chapter(path).collections}:
        if wants_real(name, "open"):
            use_real(name, "real")


def _accuracy_pictures(page: bytes, source: str | None) -> dict[str, bytes]:
    """The accuracy page, with the pictures that `make accuracy` left, if they may be shown.

    They hold footage that states no terms, so they are not kept with the page.
    """
    folder = _output() / "_build/accuracy"
    found = {} if source in ("open", "simulated") else {p.name: p for p in folder.glob("*.png")}
    lines = [
        line
        for line in page.decode().splitlines(keepends=True)
        if not line.startswith("![") or line.rstrip(")\r\n").rpartition("/")[2] in found
    ]
    pictures = {f"book/accuracy/{name}": path.read_bytes() for name, path in found.items()}
    return {"book/accuracy.md": "".join(lines).encode(), **pictures}


def _output() -> Path:
    return working_copy() or Path.cwd()


def executed(paths: list[Path], source: str | None, jobs: int) -> dict[Path, dict[str, Any]]:
    """Each notebook after a run, taken from the last build where that still stands."""
    from tqdm import tqdm

    from dtcore.commands.execution import execute_all, plan, save_json

    source = source or "auto"
    store = _output() / "_build/executed" / source
    notebooks, tasks = {}, []
    for chapter in map(read_chapter, paths):
        task = plan(chapter, {"source": source} if "source" in chapter.defaults else {})
        stored = store / chapter.path.name
        notebook = json.loads(stored.read_bytes()) if stored.exists() else None
        if notebook and notebook["metadata"]["dtcore"]["key"] == task.key:
            notebooks[chapter.path] = notebook
        else:
            tasks.append(task)
    print(f"Running {len(tasks)} notebooks; {len(notebooks)} are up to date", file=sys.stderr)
    errors = []
    for done, outcome in enumerate(execute_all(tasks, jobs, "Chapters"), 1):
        path, seconds = outcome.task.chapter.path, outcome.notebook["metadata"]["dtcore"]["seconds"]
        if outcome.error:
            save_json(failed := _output() / "_build/failed" / path.name, outcome.notebook)
            errors.append(f"{outcome.error}\n  The notebook as far as it ran: {failed}")
        else:
            save_json(store / path.name, outcome.notebook)
            notebooks[path] = outcome.notebook
        state = "FAILED" if outcome.error else "done"
        tqdm.write(f"[{done}/{len(tasks)}] {path.stem} {state} in {seconds:.0f} s", sys.stderr)
    if errors:
        raise ValueError("\n".join(errors))
    return notebooks
