"""Learn a dynamic texture from a video, and write new footage of it at the same frame rate.

It works best on water, smoke, fire or foliage filmed with a still camera.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtcore.commands.options import add_video_options, check_output, reading_options

MAX_PIXELS = 360 * 640
TRAINING_FRAMES = 300


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", help="a video file, or a folder of frames")
    parser.add_argument("-o", "--output", required=True, help="an .mp4, .mov or .gif file")
    parser.add_argument("--frames", type=int, default=300, help="frames to write (default: 300)")
    parser.add_argument(
        "--order", type=int, help="number of states (default: enough to look right)"
    )
    parser.add_argument("--speed", type=float, default=1.0, help="0.5 is slow, -1 is reverse")
    parser.add_argument("--intensity", type=float, default=1.0, help="0 is still, 2 is rough")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other footage")
    parser.add_argument("--gray", action="store_true", help="work in grey")
    parser.add_argument("--save-model", metavar="FILE", help="also save the model, as .npz")
    add_video_options(parser)


def run(args: Namespace) -> None:
    from tqdm import tqdm

    import dtcore as dt
    from dtcore.data.video.writing import video_format, viewable
    from dtcore.methods.checks import as_count, as_video

    video_format(args.output)
    as_count(args.frames, "--frames")
    as_count(args.seed, "--seed", minimum=0)
    for output in filter(None, [args.output, args.save_model]):
        check_output(output, [args.video])
    if args.save_model and Path(args.save_model).suffix.lower() != ".npz":
        raise ValueError(f"--save-model must name an .npz file, got {args.save_model}")
    info = dt.video_info(args.video)
    options = reading_options(args.video, args, max_pixels=MAX_PIXELS)
    if args.stop is None and info.n_frames > args.start + TRAINING_FRAMES:
        options["stop"] = args.start + TRAINING_FRAMES
        print(
            f"Using {TRAINING_FRAMES} of {info.n_frames} frames; --start and --stop set this.",
            file=sys.stderr,
        )
    print(f"Reading {args.video}", file=sys.stderr)
    video = viewable(as_video(dt.read_video(args.video, gray=args.gray, **options)))
    print(f"Learning from {len(video)} frames", file=sys.stderr)
    model = dt.fit_texture(video, args.order)
    del video
    frames = model.stream(args.frames, seed=args.seed, speed=args.speed, intensity=args.intensity)
    with tqdm(frames, f"Synthesising at order {model.order}", args.frames, unit="frame") as shown:
        aspect = 1 if args.size else info.pixel_aspect
        dt.write_video(args.output, iter(shown), fps=info.fps, pixel_aspect=aspect)
    print(f"Wrote {args.output}")
    if args.save_model:
        model.save(args.save_model)
        print(f"Wrote {args.save_model}")
