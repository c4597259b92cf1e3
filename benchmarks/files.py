"""Reading and writing video. This is a codec's work, so no row has a target."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from PIL import Image, ImageSequence

import dtcore as dt
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.data.video_reading import _scanned

SCRATCH = TemporaryDirectory()


def lengths(make, short):
    return {f"{count} frames": partial(make, count) for count in (short, 10 * short)}


def clip(n_frames):
    return np.array(list(enlarged("river", n_frames, (360, 640), 4, gray=False)))


def written(name, video, **options):
    dt.write_video(path := Path(SCRATCH.name, name), video, **options)
    return path


def movie(n_frames):
    return written("in.mp4", enlarged("ocean", n_frames, (720, 1280), 8, gray=False), crf=23)


def folder(n_frames):
    (path := Path(SCRATCH.name, str(n_frames))).mkdir()
    for index, frame in enumerate(clip(n_frames)):
        Image.fromarray(frame).save(path / f"{index:04}.png")
    return path


def read(path, **options):
    _scanned.cache_clear()  # or only the first call would pay for scanning the file
    return dt.read_video(path, **options)


def decode_then_resize(path):
    with av.open(str(path)) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        images = (frame.to_image() for frame in container.decode(video=0))
        return np.array([image.resize((320, 180), Image.Resampling.BOX) for image in images])


def pictures_by_opencv(path):
    return np.array([cv2.imread(file, cv2.IMREAD_COLOR_RGB) for file in sorted(path.iterdir())])


def gif_by_pillow(path):
    with Image.open(path) as gif:
        return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(gif)])


def written_by_pillow(video):
    first, *rest = map(Image.fromarray, video)
    first.save(path := Path(SCRATCH.name, "pillow.gif"), save_all=True, append_images=rest)
    return path


def written_by_pyav(video):
    with av.open(str(path := Path(SCRATCH.name, "pyav.mp4")), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "18", "preset": "veryfast"})
        stream.cctx.height, stream.cctx.width = video.shape[1:3]
        for frame in video:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


def as_true(video, *paths):
    ours, theirs = (np.std(dt.read_video(path)[::5] - np.float32(video[::5])) for path in paths)
    return ours <= 1.05 * theirs


def identical(path, ours, theirs):
    return np.array_equal(ours, theirs)


JOBS = [
    Job(
        name="Read 720p at 320×180",
        inputs=lengths(movie, 60),
        ours=partial(read, size=(180, 320)),
        peers={"PyAV, then Pillow": decode_then_resize},
        agree=lambda _, ours, theirs: np.abs(ours - theirs.astype(np.int16)).mean() < 3,
        at_least=None,
    ),
    Job(
        name="Read a folder of 640×360 PNGs",
        inputs=lengths(folder, 30),
        ours=read,
        peers={"OpenCV": pictures_by_opencv},
        agree=identical,
        at_least=None,
    ),
    Job(
        name="Read a 640×360 GIF",
        inputs=lengths(lambda n_frames: written("in.gif", clip(n_frames)), 20),
        ours=read,
        peers={"Pillow": gif_by_pillow},
        agree=identical,
        at_least=None,
    ),
    Job(
        name="Write a 640×360 GIF",
        inputs=lengths(clip, 10),
        ours=partial(written, "ours.gif"),
        peers={"Pillow": written_by_pillow},
        agree=as_true,
        at_least=None,
    ),
    Job(
        name="Write a 640×360 mp4",
        inputs=lengths(clip, 30),
        ours=partial(written, "ours.mp4"),
        peers={"PyAV": written_by_pyav},
        agree=as_true,
        at_least=None,
    ),
]
