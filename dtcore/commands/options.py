"""The options and checks that every command on a user's video shares."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from dtcore.atomic import FilePath


def _whole_numbers(count: int, example: str) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        parts = re.split("[x×,]", text.lower())
        if len(parts) != count or not all(part.strip().isdecimal() for part in parts):
            raise ArgumentTypeError(f"got {text!r}; give {count} whole numbers, such as {example}")
        return tuple(map(int, parts))

    return parse


def add_video_options(parser: ArgumentParser) -> None:
    """Add ``--size``, ``--crop``, ``--start`` and ``--stop``."""
    group = parser.add_argument_group("reading video")
    group.add_argument(
        "--size",
        type=_whole_numbers(2, "360x640"),
        metavar="HxW",
        help="work at this height and width (default: large frames are reduced)",
    )
    group.add_argument(
        "--crop",
        type=_whole_numbers(4, "0,100,240,320"),
        metavar="TOP,LEFT,H,W",
        help="use only this part of each frame, before resizing",
    )
    group.add_argument("--start", type=int, default=0, metavar="N", help="first frame, from 0")
    group.add_argument("--stop", type=int, metavar="N", help="stop before this frame")


def add_track_options(parser: ArgumentParser) -> None:
    """Add ``--columns``, ``--joints`` and ``--interpolate``."""
    group = parser.add_argument_group("reading tracks")
    group.add_argument("--columns", metavar="A,B", help="columns, by name or position from 0")
    group.add_argument("--joints", metavar="A,B", help="joints, by name")
    group.add_argument("--interpolate", action="store_true", help="fill gaps along a line")


def track_options(args: Namespace) -> dict[str, Any]:
    """The arguments that choose channels, for `read_tracks` and `track_info`."""
    columns = args.columns and [int(c) if c.isdecimal() else c for c in args.columns.split(",")]
    return {"columns": columns, "joints": args.joints and args.joints.split(",")}


def add_data_option(parser: ArgumentParser) -> None:
    """Add ``--data``."""
    parser.add_argument(
        "--data",
        choices=["auto", "real", "open", "simulated"],
        help="auto (the default) is real where it can be had; real never substitutes; "
        "open is the real data with stated terms, and simulates the rest",
    )


def reading_options(path: FilePath, args: Namespace, *, max_pixels: int) -> dict[str, Any]:
    """The arguments for `read_video`. Without ``--size``, frames are reduced to ``max_pixels``."""
    from dtcore.data.video_reading import fitting_size, video_info

    size = args.size
    if size is None:
        whole = args.crop[2:] if args.crop and min(args.crop[2:]) > 0 else video_info(path).size
        size = fitting_size(whole, max_pixels)
        if size != whole:
            print(
                f"Reducing {Path(path).name} from {whole[0]}x{whole[1]} to {size[0]}x{size[1]} "
                "(height x width); --size sets this.",
                file=sys.stderr,
            )
    return {"size": size, "crop": args.crop, "start": args.start, "stop": args.stop}


def check_output(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    for source in inputs:
        if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
            raise ValueError(f"the output {output} would replace the input; choose another name")
