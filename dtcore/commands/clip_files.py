"""The videos or tracks that `distances` and `classify` compare, read one at a time."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtcore.commands.options import add_video_options, reading_options

MAX_PIXELS = 144 * 176
MAX_FRAMES = 300
PLAIN_TEXT = {".txt", ".dat"}  # beside videos, or as many other tracks, these are notes
TRACKS = {".csv", ".tsv", ".bvh"} | PLAIN_TEXT
VIDEOS = {".mp4", ".m4v", ".mov", ".avi", ".webm", ".mkv", ".mpg", ".mpeg", ".gif", ".npy"}
VIDEOS |= {".3gp", ".flv", ".m2ts", ".mts", ".mxf", ".ogv", ".ts", ".wmv"}


def add_comparison_options(parser: ArgumentParser) -> None:
    """Add the options that say how clips are read and compared."""
    parser.add_argument(
        "--metric",
        choices=["auto", "martin", "binet-cauchy", "cepstral"],
        default="auto",
        help="auto (the default) needs no common view; the others are the paper's",
    )
    models = parser.add_argument_group("the paper's metrics")
    models.add_argument("--order", type=int, help="states (default: 20 for video, 6 for tracks)")
    models.add_argument("--horizon", type=int, help="steps to compare (default: infinite)")
    models.add_argument("--discount", type=float, help="for binet-cauchy (default: 0.9)")
    models.add_argument(
        "--zeros", action="store_true", default=None, help="martin on tracks: eq. 10 in full"
    )
    add_video_options(parser)
    tracks = parser.add_argument_group("reading tracks")
    tracks.add_argument("--columns", metavar="A,B", help="columns, by name or position from 0")
    tracks.add_argument("--joints", metavar="A,B", help="joints, by name")
    tracks.add_argument("--interpolate", action="store_true", help="fill gaps along a line")


def metric_options(args: Namespace) -> dict[str, Any]:
    """The arguments that `DynamicsClassifier` and `clip_distances` share."""
    given = {name: getattr(args, name) for name in ("horizon", "discount", "zeros")}
    given = {name: value for name, value in given.items() if value is not None}
    if args.metric == "auto" and (given or args.order is not None):
        flag = next(iter(given), "order")
        raise ValueError(f"--{flag} applies to the paper's metrics; choose one with --metric")
    return {"metric": args.metric, "order": args.order, "metric_params": given}


def is_track(path: Path) -> bool:
    """By its suffix; an array is a track if it is ``(T,)``, ``(T, p)`` or ``(T, joints, axes)``."""
    if path.suffix.lower() != ".npy":
        return path.suffix.lower() in TRACKS
    from numpy.lib.format import open_memmap

    try:
        shape = open_memmap(path, mode="r").shape
    except ValueError as error:
        raise ValueError(f"{path} is not a NumPy array of numbers: {error}") from error
    return len(shape) < 3 or (len(shape) == 3 and shape[2] <= 3)


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in order, without hidden files and what unzipping leaves."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def clips_in(folder: Path) -> list[Path]:
    """The folder itself if it holds frames; or the videos in and below it; or else the tracks."""
    from dtcore.data.video.frame_folders import PICTURES
    from dtcore.data.video.image_stacks import is_stack

    clips, pictures, texts = [], [], []
    for path in visible(folder):
        suffix = path.suffix.lower()
        if path.is_dir():
            clips += clips_in(path)
        elif suffix in PLAIN_TEXT:
            texts.append(path)
        elif suffix in VIDEOS | TRACKS or is_stack(path):
            clips.append(path)
        elif suffix in PICTURES:
            pictures.append(path)
    # Clips may each have a picture or two beside them, and frames a preview or a table.
    if len(pictures) > 2 * max(len(clips), 1):
        return [folder]
    return [path for path in clips if not is_track(path)] or max(clips, texts, key=len)


def expand(names: Iterable[str]) -> list[Path]:
    """The clips that a command line names. A folder is one clip of frames, or many clips."""
    paths = []
    for path in map(Path, names):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        if not (found := clips_in(path) if path.is_dir() else [path]):
            raise ValueError(f"{path} holds no videos, tracks or frames")
        paths += found
    return paths


def reading_plan(paths: list[Path], args: Namespace) -> dict[Path, dict[str, Any]]:
    """How to read each file so that all can be compared. What is changed is said, once."""
    kinds = {is_track(path): path for path in paths}
    if len(kinds) > 1:
        raise ValueError(f"{kinds[True]} is a track and {kinds[False]} a video; give one kind")
    if False in kinds:
        return _video_plan(paths, args)
    if args.size or args.crop:
        raise ValueError(f"--size and --crop are for videos, but {paths[0]} is a track")
    if args.start < 0 or (args.stop is not None and args.stop <= args.start):
        raise ValueError(f"--start is from 0 and --stop after it, got {args.start} and {args.stop}")
    columns = args.columns and [int(c) if c.isdecimal() else c for c in args.columns.split(",")]
    joints = args.joints and args.joints.split(",")
    options = {"columns": columns, "joints": joints, "interpolate": args.interpolate}
    return dict.fromkeys(paths, options | {"keep": slice(args.start, args.stop)})


def _video_plan(paths: list[Path], args: Namespace) -> dict[Path, dict[str, Any]]:
    from dtcore.data.video_reading import video_info

    infos = {path: video_info(path) for path in paths}
    slowest = min(info.fps for info in infos.values())
    by_size: dict[tuple[int, int], dict[str, Any]] = {}
    plan: dict[Path, dict[str, Any]] = {}
    notes: Counter[str] = Counter()
    for path, info in infos.items():
        if info.size not in by_size:
            by_size[info.size] = reading_options(path, args, max_pixels=MAX_PIXELS)
        elif args.size is None and by_size[info.size]["size"] != tuple(args.crop or info.size)[-2:]:
            notes["reduced likewise"] += 1
        step = round(info.fps / slowest)
        options = plan[path] = by_size[info.size] | {"gray": True, "keep": slice(None, None, step)}
        if args.metric != "auto" and options["size"] != (size := plan[paths[0]]["size"]):
            options["size"] = size
            notes[f"resized to {size[0]}x{size[1]} like the first; --size sets this"] += 1
        if step > 1:
            notes[f"thinned to one frame in {step}, to match {slowest:.3g} frames a second"] += 1
        if args.stop is None and info.n_frames > args.start + step * MAX_FRAMES:
            options["stop"] = args.start + step * MAX_FRAMES
            notes[f"cut to {MAX_FRAMES} frames; --start and --stop set this"] += 1
    for note, count in notes.items():
        print(f"{count} of {len(infos)} videos {note}.", file=sys.stderr)
    return plan


@dataclass(frozen=True)
class ClipFiles:
    """A corpus that reads each clip as it is needed, so that few are in memory at once."""

    paths: list[Path]
    plan: dict[Path, dict[str, Any]]
    progress: Any

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Any]:
        import dtcore as dt

        self.progress.reset()
        for path in self.paths:
            options = dict(self.plan[path])
            keep, read = options.pop("keep"), dt.read_tracks if is_track(path) else dt.read_video
            yield read(path, **options)[keep]
            self.progress.update()


@contextmanager
def reading(paths: list[Path], plan: dict[Path, dict[str, Any]]) -> Iterator[ClipFiles]:
    """The clips in these files. An error about one of them names its file."""
    from tqdm import tqdm

    from dtcore.methods.recognition.corpus import ClipError

    bar = tqdm(desc="Reading", total=len(paths), unit="clip", leave=False)
    try:
        with bar, warnings.catch_warnings():
            # A reader's warning is a note to the user, who has no use for its source line.
            warnings.showwarning = lambda message, *_: bar.write(str(message), sys.stderr)
            yield ClipFiles(paths, plan, bar)
    except ClipError as error:
        index, reason = error.args
        raise ValueError(f"{paths[index]}: {reason}") from error
