"""The videos or tracks that the commands on recognition compare, read one at a time."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from math import ceil
from pathlib import Path
from typing import Any

from dtcore.commands.options import (
    add_track_options,
    add_video_options,
    reading_options,
    track_options,
)

MAX_PIXELS = 144 * 176
MAX_FRAMES = 300
MOST_NAMED = 10

Reader = Callable[[Path], Any]


def add_comparison_options(parser: ArgumentParser, several: bool = False) -> None:
    """Add the options that say how clips are read and compared."""
    parser.add_argument(
        "--metric",
        action="append" if several else "store",
        default=None if several else "auto",
        help="auto (the default) needs no common view; martin, binet-cauchy, cepstral, kl, "
        "kl-state, bhattacharyya, bhattacharyya-state, kernel-martin or your MODULE:FUNCTION "
        "compare models" + "; repeat it to score several" * several,
    )
    parser.add_argument(
        "--fps",
        type=float,
        help="compare at this rate, and take clips that record none to have it "
        "(default: the lowest among the clips)",
    )
    models = parser.add_argument_group("metrics on models")
    models.add_argument("--order", type=int, help="states (default: 20 for video, 6 for tracks)")
    models.add_argument(
        "--horizon",
        type=int,
        help="steps to compare (default: infinite, or 5 for kl and bhattacharyya)",
    )
    models.add_argument("--discount", type=float, help="for binet-cauchy (default: 0.9)")
    models.add_argument(
        "--zeros", action="store_true", default=None, help="martin on tracks: eq. 10 in full"
    )
    add_video_options(parser)
    add_track_options(parser)


def add_rule_option(parser: ArgumentParser) -> None:
    """Add ``--rule``."""
    parser.add_argument(
        "--rule",
        choices=["auto", "nearest", "svm"],
        default="auto",
        help="how distances give a label (default: svm for --metric auto, else nearest)",
    )


def own_function(name: str) -> Callable[..., Any]:
    """The function that ``MODULE:FUNCTION`` names. The module may lie in the current folder."""
    module, _, function = name.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), function]):
        raise ValueError(f"name your function as MODULE:FUNCTION, such as mine:apart; got {name!r}")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        found = getattr(import_module(module.removesuffix(".py")), function, None)
    except ModuleNotFoundError as error:
        raise ValueError(f"cannot import {name}, from {folder} or Python's path: {error}") from None
    if not callable(found):
        raise ValueError(f"the module {module} has no function called {function}")
    return found


def metric_options(args: Namespace, name: str) -> dict[str, Any]:
    """The arguments that `DynamicsClassifier` and `clip_distances` share, for this metric."""
    from dtcore.methods.recognition.corpus import METRICS
    from dtcore.methods.recognition.distance_matrix import checked_metric

    given = {option: getattr(args, option) for option in ("horizon", "discount", "zeros")}
    given = {option: value for option, value in given.items() if value is not None}
    if args.metric in ("auto", ["auto"]) and (given or args.order is not None):
        flag = next(iter(given), "order")
        raise ValueError(f"--{flag} applies to the metrics on models; choose one with --metric")
    if ":" in name:
        return {"metric": own_function(name), "order": args.order, "metric_params": {}}
    return {"metric": checked_metric(name, METRICS), "order": args.order, "metric_params": given}


def labelled_clips(folder: Path) -> tuple[list[Path], list[str]]:
    """The clips in a folder of classes, and the class of each."""
    from dtcore.data.clip_folders import clips_by_class

    paths, labels, skipped = clips_by_class(folder)
    announce_skipped(folder, skipped)
    return paths, labels


def expand(names: Iterable[str | Path]) -> list[Path]:
    """The clips that a command line names. A folder is one clip of frames, or many clips."""
    from dtcore.data.clip_folders import clips_in

    paths = []
    for path in map(Path, names):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        found, skipped = clips_in(path) if path.is_dir() else ([path], [])
        if not found:
            raise ValueError(f"{path} holds no videos, tracks or frames")
        announce_skipped(path, skipped)
        paths += found
    return paths


def announce_skipped(folder: Path, files: list[Path]) -> None:
    """Say which files of a folder are not compared."""
    if files:
        names = ", ".join(str(file.relative_to(folder)) for file in files[:MOST_NAMED])
        more = f" and {len(files) - MOST_NAMED} more" if len(files) > MOST_NAMED else ""
        print(f"Skipped in {folder}: {names}{more}.", file=sys.stderr)


def matched_reader(paths: list[Path], args: Namespace) -> Reader:
    """A function that reads any of these files so that all can be compared.

    What it changes is said here, once.
    """
    from dtcore.data.matching import are_tracks

    kind, plan = ("tracks", _track_reader) if are_tracks(paths) else ("videos", _video_reader)
    with _plain_warnings(print):
        read, notes = plan(paths, args)
    for note, count in Counter(notes).items():
        print(f"{count} of {len(set(paths))} {kind} {note}.", file=sys.stderr)
    return read


def _track_reader(paths: list[Path], args: Namespace) -> tuple[Reader, list[str]]:
    from dtcore.data.matching import channel_orders, track_strides
    from dtcore.data.tracks.reading import read_tracks, track_info
    from dtcore.methods.resampling import resample

    if args.size or args.crop:
        raise ValueError(f"--size and --crop are for videos, but {paths[0]} is a track")
    if args.start < 0 or (args.stop is not None and args.stop <= args.start):
        raise ValueError(f"--start is from 0 and --stop after it, got {args.start} and {args.stop}")
    choice = track_options(args)
    infos = {path: track_info(path, **choice) for path in paths}
    orders, strides = channel_orders(infos, choice["columns"]), track_strides(infos, args.fps)
    notes = []
    for path, info in infos.items():
        if info.left_out and not any(choice.values()):
            left_out = ", ".join(f"{name!r} ({why})" for name, why in info.left_out.items())
            notes.append(f"read without the columns {left_out}")
        if orders[path] != sorted(orders[path]):
            notes.append("had their columns reordered to match by name")
        notes += _rate_note(info.fps, strides[path])

    def read(path: Path) -> Any:
        track = read_tracks(path, interpolate=args.interpolate, **choice)
        return resample(track[args.start : args.stop, orders[path]], strides[path])

    return read, notes


def _video_reader(paths: list[Path], args: Namespace) -> tuple[Reader, list[str]]:
    from dtcore.data.matching import video_strides
    from dtcore.data.video_reading import read_video, video_info
    from dtcore.methods.resampling import resample_video

    infos = {path: video_info(path) for path in paths}
    strides = video_strides({path: info.fps for path, info in infos.items()}, args.fps)
    by_size: dict[tuple[int, int], dict[str, Any]] = {}
    plan: dict[Path, dict[str, Any]] = {}
    notes = []
    for path, info in infos.items():
        if info.size not in by_size:
            by_size[info.size] = reading_options(path, args, max_pixels=MAX_PIXELS)
        elif args.size is None and by_size[info.size]["size"] != tuple(args.crop or info.size)[-2:]:
            notes.append("reduced likewise")
        options = plan[path] = by_size[info.size] | {"gray": True}
        if args.metric not in ("auto", ["auto"]) and options["size"] != (
            size := plan[paths[0]]["size"]
        ):
            options["size"] = size
            notes.append(f"resized to {size[0]}x{size[1]} like the first; --size sets this")
        notes += _rate_note(info.fps, strides[path])
        stop = args.start + ceil(strides[path] * MAX_FRAMES)
        if args.stop is None and info.n_frames > stop:
            options["stop"] = stop
            notes.append(f"cut to {MAX_FRAMES} frames; --start and --stop set this")
    return lambda path: resample_video(read_video(path, **plan[path]), strides[path]), notes


def _rate_note(fps: float | None, stride: Fraction) -> list[str]:
    if stride == 1:
        return []
    if fps is None:
        return [f"resampled to {1 / stride} of their rate, to match the slowest"]
    return [f"resampled from {fps:.3g} to {fps / stride:.3g} frames a second; --fps sets this"]


@contextmanager
def _plain_warnings(write: Callable[..., None]) -> Iterator[None]:
    """A reader's warning is a note to the user, who has no use for its source line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: write(str(message), file=sys.stderr)
        yield


@dataclass(frozen=True)
class ClipFiles:
    """A corpus that reads each clip as it is needed, so that few are in memory at once."""

    paths: list[Path]
    read: Reader
    progress: Any

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Any]:
        self.progress.reset()
        for path in self.paths:
            yield self.read(path)
            self.progress.update()


@contextmanager
def reading(paths: list[Path], read: Reader) -> Iterator[ClipFiles]:
    """The clips in these files. An error about one of them names its file."""
    from tqdm import tqdm

    from dtcore.methods.recognition.corpus import ClipError

    bar = tqdm(desc="Reading", total=len(paths), unit="clip", leave=False)
    try:
        with bar, _plain_warnings(bar.write):
            yield ClipFiles(paths, read, bar)
    except ClipError as error:
        index, reason = error.args
        raise ValueError(f"{paths[index]}: {reason}") from error
