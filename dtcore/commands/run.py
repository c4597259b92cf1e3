"""Run one chapter with other parameters or on your own files, and write a report.

    dtcore run synthesis -p video my.mp4 -p seed 3

`dtcore run CHAPTER --help` lists that chapter's parameters.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dtcore.commands.chapters import add_chapter_arguments, data_parameters, find_chapter
from dtcore.commands.options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    add_chapter_arguments(parser)
    parser.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter",
    )
    parser.add_argument("-o", "--output", type=Path, help="a folder (default: runs/CHAPTER)")


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from dtcore.commands.execution import execute, plan, save_json
    from dtcore.commands.report import write_notebook, write_report

    chapter = find_chapter(args.chapter)
    given = {name: chapter.value(name, text) for name, text in args.parameters}
    task = plan(chapter, data_parameters(chapter, args, given))
    folder = args.output or Path("runs", chapter.name)
    target, report = folder / chapter.path.name, folder / "report"
    check_output(target, [chapter.path])
    if folder.is_file() or (report.exists() and not (report / ".buildinfo").exists()):
        raise ValueError(f"{folder} holds something that is not a report; choose another with -o")
    if "video" in given:
        _check_video(given["video"], task.parameters.get("reading", {}))

    with tqdm(desc=chapter.name, total=chapter.text.count('"cell_type"') + 1, unit="cell") as bar:
        outcome = execute(task, lambda **_: bar.update())
        if not outcome.error:
            bar.total = bar.n
    failed = target.with_suffix(".failed.ipynb")
    if outcome.error:
        save_json(failed, outcome.notebook)
        raise ValueError(f"{outcome.error}\n  The notebook as far as it ran: {failed}")
    write_notebook(outcome.notebook, target)
    failed.unlink(missing_ok=True)
    print("Rendering the report", file=sys.stderr)
    write_report(outcome.notebook, report)
    print(f"Wrote {target}\nWrote {report / 'index.html'}")


def _check_video(path: str, reading: dict[str, Any]) -> None:
    """Refuse a bad file or option before a kernel starts, and say that a chapter reduces video."""
    from dtcore.data.datasets.clips import check_reading
    from dtcore.data.video_reading import iter_frames

    check_reading(reading)
    if Path(path).is_file():
        iter_frames(path, **reading)
    if not {"size", "stop"} <= set(reading):
        print(
            "A chapter reads a long or large video shortened and reduced, as its captions state; "
            "--size and --stop set this.",
            file=sys.stderr,
        )
