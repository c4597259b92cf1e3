"""Split a video in space, in time and in both, and write the results into a folder.

  regions   fixed areas that move in different ways   regions.png, regions.npy
  events    shots, and changes of speed               events.png, events.csv
  moving    objects that travel over a background     moving.mp4, moving.npy

All three are done unless --task picks one.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from dtcore.commands.options import add_video_options, check_output, reading_options
from dtcore.commands.segment_manifest import replace_results

FILES = {
    "regions": ("regions.png", "regions.npy"),
    "events": ("events.png", "events.csv"),
    "moving": ("moving.mp4", "moving.npy"),
}
SCORES = "scores.csv"
MAX_PIXELS = {"regions": 180 * 320, "events": 58 * 104, "moving": 180 * 320}
REGION_FRAMES = 150
QUICK_TO_READ = 2e8  # pixels; about a second, which needs no progress bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", help="a video file, or a folder of frames")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="for the results")
    parser.add_argument("--task", choices=[*FILES, "all"], default="all", help="(default: all)")
    parser.add_argument(
        "-n",
        "--number",
        type=int,
        metavar="N",
        help="with --task: how many regions (default: 2) or events (default: estimated)",
    )
    parser.add_argument(
        "--method",
        default="auto",
        help="with --task: auto (the default) or the paper's. For regions ar, signature or gpca; "
        "for events gpca; for moving window, gpca or recursive",
    )
    parser.add_argument(
        "--truth",
        metavar="FILE",
        help="score against a mask picture (regions), CSV table (events) or mask video (moving)",
    )
    add_video_options(parser)


def run(args: Namespace) -> None:
    import dtcore as dt
    from dtcore.commands import segment_results as results

    tasks, folder = _tasks(args), Path(args.output)
    names = [name for task in tasks for name in FILES[task]] + [SCORES] * bool(args.truth)
    inputs = [Path(name) for name in (args.video, args.truth) if name]
    for output in [folder, *(folder / name for name in names)]:
        check_output(output, inputs)
    if folder.is_file() or folder.suffix.lower() in (".csv", ".gif", ".mp4", ".npy", ".png"):
        raise ValueError(f"-o names a folder for the results, but {folder} is a file's name")

    info = dt.video_info(args.video)
    if args.size:  # which sets the shape too
        info = replace(info, pixel_aspect=1)
    options = reading_options(args.video, args, max_pixels=max(MAX_PIXELS[t] for t in tasks))
    if tasks == ["regions"] and args.stop is None:
        options["stop"] = args.start + REGION_FRAMES
    is_long = info.n_frames * info.size[0] * info.size[1] > QUICK_TO_READ
    video = dt.read_video(args.video, rough=tasks == ["events"], progress=is_long, **options)
    frames = range(args.start, args.start + len(video))
    truths = _truth(args, tasks, frames, info.size, options["size"]) if args.truth else {}

    labels = {}
    for task in tasks:
        print(f"Finding {task.replace('moving', 'moving regions')}", file=sys.stderr)
        part = video
        if task == "regions" and args.stop is None and info.n_frames > args.start + REGION_FRAMES:
            print(f"Using {REGION_FRAMES} frames; --start and --stop set this.", file=sys.stderr)
            part = video[:REGION_FRAMES]
        number = [] if args.number is None else [args.number]
        labels[task] = getattr(dt, f"segment_{task}")(part, *number, method=args.method).labels

    for task in tasks:
        view, file = (folder / name for name in FILES[task])
        results.WRITERS[task](view, file, video, labels[task], frames, info)
        print(f"Wrote {view} and {file}")
    for task, truth in truths.items():
        results.write_scores(folder / SCORES, task, labels[task], truth)
    written = {name: task for task in tasks for name in FILES[task]}
    if truths:
        written[SCORES] = next(iter(truths))
    others = [name for name in (*chain(*FILES.values()), SCORES) if name not in written]
    replace_results(folder, written, others, Path(args.video), inputs)


def _tasks(args: Namespace) -> list[str]:
    if args.task != "all":
        return [args.task]
    if args.number is not None or args.method != "auto":
        raise ValueError("-n and --method apply to one task; add --task regions, events or moving")
    return list(FILES)


def _truth(
    args: Namespace, tasks: list[str], frames: range, whole: tuple[int, int], size: tuple[int, int]
) -> dict[str, Any]:
    """The user's truth, under the name of the task that its form suits."""
    from dtcore.data.truth import read_event_truth, read_mask_truth

    if Path(args.truth).suffix.lower() == ".csv":
        truth = read_event_truth(args.truth, frames)
    else:
        truth = read_mask_truth(args.truth, frames, whole, size, args.crop)
    task = {1: "events", 2: "regions", 3: "moving"}[truth.ndim]
    if task not in tasks:
        raise ValueError(
            f"{args.truth} is the truth for {task}, not for {args.task}; give a mask picture for "
            "regions, a .csv table for events, or a mask video for moving"
        )
    return {task: truth}
