"""Videos with a class each: the UCSD traffic benchmark, its stand-in, or the reader's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.clip_folders import clips_by_class
from dtcore.data.datasets.clips import Origin
from dtcore.data.datasets.registry import fetch, use_real
from dtcore.data.matching import video_strides
from dtcore.data.simulators.motorway import motorway
from dtcore.data.video.writing import viewable
from dtcore.data.video_reading import fitting_size, read_video, video_info
from dtcore.methods.checks import Array
from dtcore.methods.resampling import resample_video

DENSITIES = {"light": (0.12, 0.36), "medium": (0.36, 0.58), "heavy": (0.58, 0.8)}


@dataclass(frozen=True, eq=False)
class LabelledClips:
    """Grey ``uint8`` videos, each with a label and a name. Traffic also has folds and days."""

    videos: list[Array]
    labels: Array
    names: list[str]
    origin: Origin
    folds: Any = None
    days: Any = None


def load_traffic(
    source: str = "auto", *, size: tuple[int, int] = (60, 80), seed: int = 0
) -> LabelledClips:
    """The 254 clips of light, medium and heavy traffic; or 72 simulated ones.

    Returns
    -------
    LabelledClips
        In the order of filming, each without its corrupt first frame. ``folds`` says in which of
        the four official folds a clip is tested, and ``days`` on which of two days it was filmed.

    Examples
    --------
    >>> from dtcore.data import load_traffic
    >>> load_traffic("simulated", size=(12, 16)).videos[0].shape
    (40, 12, 16)
    """
    if not use_real("traffic", source):
        return _simulated_traffic(size, seed)
    _, names, labels = np.genfromtxt(fetch("traffic/ImageMaster"), str, unpack=True)
    folds = np.empty(len(names), int)
    for fold, line in enumerate(fetch("traffic/EvalSet_test").read_text(encoding="ascii").split()):
        folds[list(map(int, line.split(",")))] = fold
    order = names.argsort()
    files = [f"{name}.avi" for name in names[order]]
    videos = [read_video(fetch(f"traffic/{f}"), size=size, gray=True, start=1) for f in files]
    days = np.array([file[8:16] for file in files])
    origin = Origin("real", "UCSD traffic (Chan and Vasconcelos; Washington State DOT)")
    return LabelledClips(videos, labels[order], files, origin, folds[order], days)


def _simulated_traffic(size: tuple[int, int], seed: int) -> LabelledClips:
    """As in the real set, a jam comes at its own hour each day, and the camera moves overnight."""
    rng = np.random.default_rng(seed)
    hours = np.repeat(["light", "medium", "heavy", "light"], [12, 8, 8, 8])
    labels = np.concatenate([hours, hours[::-1]])
    days, times = np.divmod(np.arange(len(labels)), len(hours))
    videos = [
        motorway(rng.uniform(*DENSITIES[label]), time / len(hours), 0.04 * day, (40, *size), rng)
        for label, day, time in zip(labels, days, times)
    ]
    names = [f"day {day + 1}, clip {time + 1}" for day, time in zip(days, times)]
    return LabelledClips(videos, labels, names, Origin("simulated", "a motorway"), times % 4, days)


def load_labelled(
    folder: FilePath, *, max_pixels: int = 48 * 64, max_frames: int = 60, **reading: Any
) -> LabelledClips:
    """The videos of a folder that holds one folder for each class, at one size and frame rate.

    They are reduced to these limits, unless ``reading`` gives `read_video` a size or a stop.

    Returns
    -------
    LabelledClips
        Class by class.

    Examples
    --------
    >>> from dtcore.data import load_labelled
    >>> for name in ("fire", "sea"):
    ...     dt.write_video(f"classes/{name}/1.mp4", np.zeros((5, 16, 16), "uint8"))
    >>> print(load_labelled("classes").labels)
    ['fire' 'sea']
    """
    paths, labels, _ = clips_by_class(Path(folder))
    infos = {path: video_info(path) for path in paths}
    strides = video_strides({path: info.fps for path, info in infos.items()}, None)
    whole = reading.get("crop", (0, 0, *infos[paths[0]].size))[2:]
    reading = {"size": fitting_size(whole, max_pixels), **reading, "gray": True}
    videos = []
    for path in paths:
        stop = reading.get("start", 0) + round(strides[path] * max_frames)
        video = read_video(path, **{"stop": stop, **reading})
        videos.append(viewable(resample_video(video, strides[path])))
    part = "{} clips of up to {} frames, read at {}×{}".format(
        len(videos), max(map(len, videos)), *reading["size"]
    )
    names = [path.relative_to(folder).as_posix() for path in paths]
    origin = Origin("own", f"{Path(folder).name} ({part})")
    return LabelledClips(videos, np.array(labels), names, origin)
