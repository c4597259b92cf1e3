"""How unlike each other two shots look."""

import numpy as np

from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink, to_gray
from dtcore.methods.temporal.frame_summary import THUMBNAIL, DownsampledVideo, block_means

SAMPLES = 12  # frames that stand for a shot
# From a logistic regression on pairs of shots, scaled so that 1 parts one scene from two.
PICTURE_WEIGHT, GRAIN_WEIGHT, LAYOUT_WEIGHT = 0.79, 0.66, 0.45


def _grain(frames: Array) -> Array:
    """Roughness down and across the frame, at three scales, in 4 x 4 blocks."""
    gray, roughness = to_gray(frames), np.zeros((3, 2, len(frames), 1, 16))
    for scale in roughness:
        if min(gray.shape[1:]) < 3:
            break
        scale[:] = [block_means(np.abs(np.diff(gray, 2, axis)), 4) for axis in (1, 2)]
        gray = shrink(gray, 2)
    return roughness.reshape(6, len(frames), 16) + 0.006


def shot_distances(video: DownsampledVideo, thumbnails: Array, shots: list[Array]) -> Array:
    """A symmetric matrix in which shots of one scene are less than 1 apart.

    It adds how far apart the two most similar frames are, how the shots differ in grain, and how
    they differ in where the grain lies. Water never repeats a picture, but it keeps its grain.
    """
    places = (np.arange(SAMPLES) + 0.5) / SAMPLES
    samples = np.array([shot[(places * len(shot)).astype(int)] for shot in shots])
    roughness = np.array(in_parallel(lambda times: _grain(video[times]), list(samples)))
    grain = np.log(roughness.mean(axis=3)).mean(axis=2)
    layout = np.log(roughness).mean(axis=2).reshape(len(shots), -1)
    pictures = thumbnails[samples].astype(float)
    power = np.mean(pictures**2, axis=2)
    contrast = pictures.reshape(len(shots), -1, THUMBNAIL**2).var(axis=2).mean(axis=1) + 1e-3
    distances = np.zeros((len(shots), len(shots)))
    for i in range(1, len(shots)):
        products = pictures[:i] @ pictures[i].T / pictures.shape[2]
        nearest = (power[:i, :, None] + power[i] - 2 * products).min(axis=(1, 2)).clip(0)
        distances[i, :i] = (
            PICTURE_WEIGHT * np.sqrt(nearest / (contrast[:i] + contrast[i]))
            + GRAIN_WEIGHT * np.sqrt(np.mean((grain[:i] - grain[i]) ** 2, axis=1))
            + LAYOUT_WEIGHT * np.sqrt(np.mean((layout[:i] - layout[i]) ** 2, axis=1))
        )
    return distances + distances.T
