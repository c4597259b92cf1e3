"""Split a video in space, in time and in both, and write the results into a folder.

  regions   fixed areas that move in different ways   regions.png, regions.npy
  events    shots, and changes of speed               events.png, events.csv
  moving    objects that travel over a background     moving.mp4, moving.npy

All three are done unless --task picks one. A track has only events: the ways in which it moves.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from dtcore.commands.options import (
    add_track_options,
    add_video_options,
    check_output,
    reading_options,
    track_options,
)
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
    parser.add_argument("video", help="a video file, a folder of frames, or a track's file")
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
        "for events gpca or ar; for moving window, gpca or recursive",
    )
    parser.add_argument(
        "--truth",
        metavar="FILE",
        help="score against a mask picture (regions), CSV table (events) or mask video (moving)",
    )
    add_video_options(parser)
    add_track_options(parser)


def run(args: Namespace) -> None:
    from dtcore.commands import segment_results as results
    from dtcore.data.clip_folders import is_track

    of_track = Path(args.video).is_file() and is_track(Path(args.video))
    tasks, folder = _tasks(args, of_track), Path(args.output)
    names = [name for task in tasks for name in FILES[task]] + [SCORES] * bool(args.truth)
    inputs = [Path(name) for name in (args.video, args.truth) if name]
    for output in [folder, *(folder / name for name in names)]:
        check_output(output, inputs)
    if folder.is_file() or folder.suffix.lower() in (".csv", ".gif", ".mp4", ".npy", ".png"):
        raise ValueError(f"-o names a folder for the results, but {folder} is a file's name")

    labels, truths = _segment_track(args) if of_track else _segment_video(args, tasks)
    for task, truth in truths.items():
        results.write_scores(folder / SCORES, task, labels[task], truth)
    written = {name: task for task in tasks for name in FILES[task]}
    if truths:
        written[SCORES] = next(iter(truths))
    others = [name for name in (*chain(*FILES.values()), SCORES) if name not in written]
    replace_results(folder, written, others, Path(args.video), inputs)


def _segment_video(args: Namespace, tasks: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write each task's files, and return its labels and any truth for them."""
    import dtcore as dt
    from dtcore.commands import segment_results as results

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
        view, file = (Path(args.output, name) for name in FILES[task])
        results.WRITERS[task](view, file, video, labels[task], frames, info)
        print(f"Wrote {view} and {file}")
    return labels, truths


def _segment_track(args: Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """The same for a track."""
    import dtcore as dt
    from dtcore.commands.segment_results import write_timeline
    from dtcore.data.truth import read_event_truth

    info = dt.track_info(args.video, **track_options(args))
    frames = range(info.n_frames)[args.start : args.stop]
    if not frames or min(args.start, args.stop or 0) < 0:
        raise ValueError(f"--start and --stop must pick some of the {info.n_frames} frames, from 0")
    if not (args.columns or args.joints):
        for name, why in info.left_out.items():
            print(f"Leaving out the column {name!r} ({why}); --columns sets this.", file=sys.stderr)
    truths = {"events": read_event_truth(args.truth, frames)} if args.truth else {}
    track = dt.read_tracks(args.video, interpolate=args.interpolate, **track_options(args))[frames]
    labels = dt.segment_events(track, args.number, method=args.method).labels
    seconds = [round(t / info.fps, 3) if info.fps else "" for t in range(info.n_frames + 1)]
    view, file = (Path(args.output, name) for name in FILES["events"])
    write_timeline(view, file, track, labels, frames, seconds)
    print(f"Wrote {view} and {file}")
    return {"events": labels}, truths


def _tasks(args: Namespace, of_track: bool) -> list[str]:
    if of_track:
        if args.task not in ("all", "events") or args.size or args.crop:
            raise ValueError(f"{args.video} is a track, so it has only events, and no size or crop")
        return ["events"]
    if args.columns or args.joints or args.interpolate:
        raise ValueError(f"--columns, --joints and --interpolate are for tracks, not {args.video}")
    if args.task != "all":
        return [args.task]
    if args.number is not None or args.method != "auto":
        raise ValueError("-n and --method apply to one task; add --task regions, events or moving")
    return list(FILES)


def _truth(
    args: Namespace, tasks: list[str], frames: range, whole: tuple[int, int], size: tuple[int, int]
) -> dict[str, Any]:
    """The user's truth, under the name of the task that its form suits."""
    from dtcore.data.truth import (
        numbered_masks,
        read_event_truth,
        read_mask_truth,
        read_numbered_truth,
    )

    if Path(args.truth).suffix.lower() == ".csv":
        truth = read_event_truth(args.truth, frames)
    elif masks := numbered_masks(args.truth, args.video, frames):
        truth = read_numbered_truth(masks, frames, whole, size, args.crop)
    else:
        truth = read_mask_truth(args.truth, frames, whole, size, args.crop)
    task = {1: "events", 2: "regions", 3: "moving"}[truth.ndim]
    if task not in tasks:
        raise ValueError(
            f"{args.truth} is the truth for {task}, not for {args.task}; give a mask picture for "
            "regions, a .csv table for events, or a mask video for moving"
        )
    return {task: truth}
