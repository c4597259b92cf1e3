"""Moving objects on UCSD's clips and CDnet's canoe, and false alarms on textures alone."""

import cv2
import numpy as np
from skimage.filters import threshold_otsu

import dtcore as dt
from benchmarks.accuracy.page import picture, table
from dtcore.data import foreground_clip, load_clip
from dtcore.data.datasets.clips import CLIPS
from dtcore.data.datasets.crossings import FOREGROUND
from dtcore.data.datasets.registry import cache_folder, fetch_all
from dtcore.display import contour_grid
from dtcore.methods import f_measure, to_gray


def mog2(video):
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return np.array([subtractor.apply(frame) == 255 for frame in video])  # shadows are 127


def median_frame(video):
    change = to_gray(video).astype(np.float32)
    change -= np.median(change[:: 1 + len(video) // 100], axis=0)
    return np.abs(change, out=change) > threshold_otsu(change.ravel()[::7])


METHODS = {
    "default": lambda video: dt.segment_moving(video).labels,
    "median frame": median_frame,
    "OpenCV MOG2": mog2,
    "every pixel": lambda video: np.ones(video.shape[:3], bool),
}
PAPERS = ("gpca", "recursive")


def section():
    fetch_all(("foreground", "canoe"))
    clips, rows = {name: foreground_clip(name, "real") for name in FOREGROUND}, []
    for name, (clip, truth) in clips.items():
        labels = [method(clip.video) for method in METHODS.values()]
        labels += [dt.segment_moving(clip.video, method=method).labels for method in PAPERS]
        rows.append([name, *(f_measure(each, truth) for each in labels)])
    worst = min(rows, key=lambda row: row[1])[0]
    rows.append(["**mean**", *np.mean([row[1:] for row in rows], axis=0)])

    video = dt.read_video(cache_folder() / "canoe/input")
    truth = dt.read_video(cache_folder() / "canoe/groundtruth", gray=True) > 127
    scores = [f_measure(method(video)[-len(truth) :], truth) for method in METHODS.values()]
    rows.append(["canoe", *scores, "", ""])

    alarms = []
    for name in CLIPS:
        videos = (load_clip(name, "real", size=size).video for size in ((144, 176), (72, 88)))
        shares = [m(v).mean() for v in videos for m in (METHODS["default"], mog2)]
        alarms.append([name, *(f"{share:.1%}" for share in shares)])

    clip, truth = clips[worst]
    labels = METHODS["default"](clip.video)
    times = np.linspace(0, len(truth) - 1, 5).astype(int)[1:4]
    panels = [{"frame": clip.video[t], "labels": labels[t], "truth": truth[t]} for t in times]
    shown = picture(contour_grid({worst: panels}), "moving", f"The default's outlines on {worst}")
    return f"""## Moving objects

The F-measure over a clip's pixels, on nine UCSD clips and CDnet's canoe. The default was developed
on these clips, so expect less on others. "Median frame" thresholds the difference from it by Otsu's
rule; `gpca` and `recursive` are the paper's methods.

{table(["Clip", *METHODS, *(f"`{name}`" for name in PAPERS)], rows)}
The canoe is scored from frame 800. FTSG's published 0.95, read second-hand, leaves out a border
round the object that these masks count as background.

The share of pixels labelled in textures with no object, at 144×176 and at half that size:

{table(["Clip", "default", "MOG2", "default, small", "MOG2, small"], alarms)}
The worst clip, `{worst}`, with the default in orange and the truth in white:

{shown}"""
