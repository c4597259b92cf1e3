"""The accuracy table of the manual's page on fixed regions, from random composites of real clips.

Run ``python -m benchmarks.regions_accuracy [composites in each row] [seed]``.
"""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

import dtcore as dt
from dtcore.data.composites import blob_mask, compose, region_layout, rotated, standardise
from dtcore.data.datasets.registry import fetch
from dtcore.data.video_reading import video_info
from dtcore.methods.scores import matched_iou
from dtcore.methods.spatial import starting_circles

CLIPS = [
    f"{name}.avi" for name in ("sea", "boiling", "flag", "grass", "lights", "fountain", "fire")
]
CLIPS += ["flame.mp4", "boat.mp4"]
SHAPES = [(64, 35), (96, 60), (64, 35), (128, 50), (64, 60), (160, 35), (220, 120)]


@cache
def footage(file):
    path = fetch(f"video/{file}")
    height, width = video_info(path).size
    zoom = min(1, 288 / height)
    return dt.read_video(
        path, size=(round(zoom * height), round(zoom * width)), gray=True, stop=300
    )


def resized(frames, side, box=None, resample=Image.BILINEAR):
    return np.array([Image.fromarray(f).resize((side, side), resample, box) for f in frames])


def excerpt(file, side, n_frames, rng):
    """The whole frame or a square near its middle, from a random time."""
    video = footage(file)
    length, height, width = video.shape
    crop = rng.choice([min(side, height), rng.integers(min(side, height), height + 1), height])
    top, left = (height - crop) // 2, (width - crop) // 2
    box = None if rng.random() < 0.25 else (left, top, left + crop, top + crop)
    first = rng.integers(max(0, length - n_frames) + 1)
    resample = (Image.BOX, Image.BILINEAR, Image.BICUBIC)[rng.integers(3)]
    return resized(video[first : first + n_frames], side, box, resample)


def textures(count):
    return lambda side, n_frames, rng: [
        excerpt(file, side, n_frames, rng) for file in rng.choice(CLIPS, count, replace=False)
    ]


def itself_rotated(side, n_frames, rng):
    video = excerpt(rng.choice(CLIPS), side, n_frames, rng)
    return [video, rotated(video)]


def itself_faster(side, n_frames, rng):
    video = excerpt(rng.choice(CLIPS), side, 2 * n_frames, rng)
    return [video[: len(video) // 2], video[1::2]]


def sharp(clips, truth, rng):
    return compose(clips, truth), truth


def blended(clips, truth, rng):
    alpha = gaussian_filter(truth.astype(np.float32), rng.uniform(0.7, 2.5))
    first, second = (standardise(clip[: min(map(len, clips))]) for clip in clips)
    return (1 - alpha) * first + alpha * second, truth


def compressed(clips, truth, rng):
    with TemporaryDirectory() as folder:
        path = Path(folder, "scene.mp4")
        dt.write_video(path, compose(clips, truth).clip(0, 255).astype(np.uint8))
        return dt.read_video(path, gray=True), truth


def rescaled(clips, truth, rng):
    side = int(len(truth) * rng.choice([0.7, 0.85, 1.3, 1.6]))
    return resized(compose(clips, truth), side), resized([np.float32(truth)], side)[0] > 0.5


ROWS = {
    "Two textures": (textures(2), sharp),
    "A texture and itself rotated": (itself_rotated, sharp),
    "A texture and itself at double speed": (itself_faster, sharp),
    "Three regions": (textures(3), sharp),
    "Four regions": (textures(4), sharp),
    "Two textures, through H.264": (textures(2), compressed),
    "Two textures, resized by 0.7 to 1.6": (textures(2), rescaled),
    "Two textures, blended by a Gaussian of 0.7 to 2.5 pixels": (textures(2), blended),
}


def scenes(row, count, seed):
    """``count`` pairs of a video and its true labels, for one of the ``ROWS``."""
    choose, join = ROWS[row]
    for i in range(count):
        rng = np.random.default_rng([seed, list(ROWS).index(row), i])
        side, n_frames = SHAPES[i % len(SHAPES)]
        clips = choose(side, n_frames, rng)[:: rng.choice([1, -1])]
        if len(clips) > 2 or rng.random() < 0.25:
            truth = region_layout((side, side), len(clips), seed=i)
        else:
            centre, radius = rng.uniform(0.33, 0.67, 2), rng.uniform(0.19, 0.33)
            truth = blob_mask((side, side), centre=centre, radius=radius, seed=i)
        yield join(clips, truth.astype(int), rng)


def main(count=70, seed=2):
    print("| Composite | Mean IoU | Under 0.8 | Starting circles |\n|---|---|---|---|")
    for row in ROWS:
        scores, circles = [], []
        for video, truth in scenes(row, count, seed):
            n_regions = int(truth.max()) + 1
            scores.append(matched_iou(dt.segment_regions(video, n_regions).labels, truth))
            circles.append(matched_iou(starting_circles(truth.shape, n_regions), truth))
        misses = sum(score < 0.8 for score in scores)
        print(f"| {row} | {np.mean(scores):.3f} | {misses} | {np.mean(circles):.2f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
