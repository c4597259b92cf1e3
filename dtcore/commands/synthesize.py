"""Learn a dynamic texture from a video, and write new footage of it at the same frame rate.

It works best on water, smoke, fire or foliage filmed from one spot.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dtcore.commands.options import add_video_options, check_output, reading_options

MAX_PIXELS = 720 * 1280
LINEAR_SHARE = 4  # the linear model holds hundreds of images in floats, so it gets fewer pixels
TRAINING_FRAMES = 300


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", help="a video file, or a folder of frames")
    parser.add_argument("-o", "--output", required=True, help="an .mp4, .mov or .gif file")
    parser.add_argument("--frames", type=int, default=300, help="frames to write (default: 300)")
    parser.add_argument(
        "--method",
        choices=["switched", "linear"],
        help="switched (the default) jumps among stretches of the video, and stays sharp; "
        "linear is the paper's model, which --order and --intensity also choose",
    )
    parser.add_argument("--loop", action="store_true", help="make the end run into the start")
    parser.add_argument("--order", type=int, help="linear states (default: enough to look right)")
    parser.add_argument("--speed", type=float, default=1.0, help="0.5 is slow, -1 is reverse")
    parser.add_argument("--intensity", type=float, help="0 is still, 2 is rough")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other footage")
    parser.add_argument("--gray", action="store_true", help="work in grey")
    parser.add_argument("--no-stabilize", action="store_true", help="keep the camera's shake")
    parser.add_argument("--save-model", metavar="FILE", help="also save the model, as .npz or .mat")
    add_video_options(parser)


def run(args: Namespace) -> None:
    import numpy as np
    from tqdm import tqdm

    import dtcore as dt
    from dtcore.data.video.writing import video_format
    from dtcore.methods.checks import as_count

    video_format(args.output)
    as_count(args.frames, "--frames")
    as_count(args.seed, "--seed", minimum=0)
    for output in filter(None, [args.output, args.save_model]):
        check_output(output, [args.video])
    if args.save_model and Path(args.save_model).suffix.lower() not in (".npz", ".mat"):
        raise ValueError(f"--save-model must name an .npz or .mat file, got {args.save_model}")
    info = dt.video_info(args.video)
    linear = _is_linear(args, min(args.stop or info.n_frames, info.n_frames) - args.start)
    max_pixels = MAX_PIXELS // LINEAR_SHARE if linear else MAX_PIXELS
    options = reading_options(args.video, args, max_pixels=max_pixels)
    if args.stop is None and info.n_frames > args.start + TRAINING_FRAMES:
        options["stop"] = args.start + TRAINING_FRAMES
        print(
            f"Using {TRAINING_FRAMES} of {info.n_frames} frames; --start and --stop set this.",
            file=sys.stderr,
        )
    print(f"Reading {args.video}", file=sys.stderr)
    video = _read_bytes(args.video, gray=args.gray, **options)
    if not args.no_stabilize and (path := dt.camera_path(video)).any():
        print(
            f"Steadying the camera, which moved over {np.ptp(path, axis=0).max():.1f} pixels; "
            "--no-stabilize leaves it.",
            file=sys.stderr,
        )
        video = dt.stabilize(video, path)
    video.flags.writeable = False  # so that the model need not copy it
    print(f"Learning from {len(video)} frames", file=sys.stderr)
    if linear:
        model = dt.fit_texture(video, args.order)
        title = f"Synthesising at order {model.order}"
        edits = {"intensity": 1.0 if args.intensity is None else args.intensity}
    else:
        model = dt.fit_switched_texture(video)
        title, edits = "Synthesising", {"loop": args.loop}
    del video
    frames = model.stream(args.frames, seed=args.seed, speed=args.speed, **edits)
    with tqdm(frames, title, args.frames, unit="frame") as shown:
        aspect = 1 if args.size else info.pixel_aspect
        dt.write_video(args.output, iter(shown), fps=info.fps, pixel_aspect=aspect)
    print(f"Wrote {args.output}")
    if args.save_model:
        model.save(args.save_model)
        print(f"Wrote {args.save_model}")


def _read_bytes(path: str, **options: Any) -> Any:
    """The video as ``uint8``. A phone's 10-bit video is converted as it is read, to save memory."""
    import numpy as np

    import dtcore as dt
    from dtcore.data import iter_frames
    from dtcore.data.video.memory import check_fits
    from dtcore.data.video.writing import to_bytes, viewable, white_level
    from dtcore.methods.checks import as_video

    info, start = dt.video_info(path), options["start"]
    if info.dtype == np.uint16:
        first = dt.read_video(path, **options | {"stop": start + 1})
        if white := white_level(first):
            frames, shape = iter_frames(path, **options), first.shape[1:]
            count = min(options["stop"] or info.n_frames, info.n_frames) - start
            check_fits(path, (count, *shape), 1, start)
            return np.fromiter((to_bytes(frame, white) for frame in frames), (np.uint8, shape))
    return viewable(as_video(dt.read_video(path, **options)))


def _is_linear(args: Namespace, n_frames: int) -> bool:
    """Whether to use the linear model: by name, or because only it can do what was asked."""
    from dtcore.methods.models.switched_texture import FEWEST_FRAMES

    reason = None
    if args.order is not None or args.intensity is not None:
        reason = "--order and --intensity belong to the linear model"
    elif 0 < n_frames < FEWEST_FRAMES:
        reason = f"the switched model needs {FEWEST_FRAMES} frames, and there are {n_frames}"
    if args.loop and (reason or args.method == "linear"):
        raise ValueError(f"--loop needs the switched model, but {reason or '--method is linear'}")
    if reason and args.method == "switched":
        raise ValueError(f"--method switched cannot be used: {reason}")
    if reason and args.method is None:
        print(f"Using --method linear: {reason}.", file=sys.stderr)
    return bool(reason) or args.method == "linear"
