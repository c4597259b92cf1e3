"""Composites of simulated footage, as the maps that the seam network sees and should give."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from dtcore.methods.spatial.pixel_moments import pixel_moments, scaled
from dtcore.methods.spatial.seams import seam_signs
from training.footage import LENGTH, SIDE, clip, log_uniform, patch, through_codec

SIZE = 64
SHARP = 0.8  # pixels of blur, up to which a seam counts as sharp
FILTERS = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)


def _resampling(length, start, stop, kind):
    """The matrix that takes ``length`` pixels to ``SIZE`` of them, between two places."""
    identity = Image.fromarray(np.eye(length, dtype=np.float32))
    return np.asarray(identity.resize((length, SIZE), kind, (0, start, length, stop)))


def _view(rng, length, side):
    """A function that cuts one random square out of frames, and brings it to ``SIZE``."""
    kind, whole = FILTERS[rng.integers(3)], rng.random() < 0.5
    starts = rng.integers(length - side + 1, size=2)
    rows, columns = (_resampling(length, start, start + side, kind) for start in starts)

    def look(frames):
        small = rows @ np.float32(frames) @ columns.T
        return np.rint(small) if whole and frames.dtype == np.uint8 else small

    return look


def _excerpts(clips, rng):
    """Two videos that are to share a frame, each with the mask of its own natural boundary."""
    kind = rng.choice(["other", "rotated", "faster", "later"], p=[0.27, 0.18, 0.5, 0.05])
    count = int(log_uniform(rng, 24, LENGTH // 2 if kind in ("faster", "later") else LENGTH))
    parts = []
    for index in range(2):
        if index == 0 or kind == "other":
            video, other = clips[rng.integers(len(clips))]
            side = rng.choice([SIZE, SIDE, int(log_uniform(rng, 52, SIDE))], p=[0.15, 0.25, 0.6])
            look, start = _view(rng, SIDE, side), rng.integers(max(1, LENGTH - 2 * count))
        times = start + np.arange(count)
        if index and kind in ("faster", "later"):
            times = 2 * times - start + rng.integers(2) if kind == "faster" else times + count
        frames, mask = look(video[times]), look(other) > 0.5
        if index and kind == "rotated":
            frames, mask = np.rot90(frames, axes=(1, 2)), np.rot90(mask)
        parts.append((frames, mask))
    # A crop of a larger composite has the scaling of the whole, not its own.
    if kind == "other" and rng.random() < 0.7:
        parts = [((f - f.mean()) * (40 / (f.std() + 1)) + 128, mask) for f, mask in parts]
    return parts


def _edges(labels):
    right, below = (np.diff(labels, axis=a, append=labels.take([-1], a)) != 0 for a in (1, 0))
    return np.array([right, below])


def example(clips, rng):
    """The signs, and ``(4, H, W)`` targets in the order of the network's outputs."""
    (first, first_mask), (second, second_mask) = _excerpts(clips, rng)
    inside = patch(rng, (SIZE, SIZE), log_uniform(rng, 6, 30)) & (rng.random() < 0.95)
    blur = 0 if rng.random() < 0.7 else log_uniform(rng, 0.3, 2.5)
    video = first + gaussian_filter(np.float32(inside), blur) * (second - first)
    if rng.random() < 0.12:
        video = np.float32(through_codec(video.clip(0, 255).astype(np.uint8), rng))
    moments = pixel_moments(video)
    # Likewise, the variance of a whole frame may be far from that of this part of it.
    signs = seam_signs(scaled(moments, log_uniform(rng, 0.2, 1.5)))
    everything = _edges(np.where(inside, 2 + second_mask, first_mask))
    return signs.astype(np.float16), np.vstack([_edges(inside) & (blur < SHARP), everything])


def examples(seed, n_clips, count):
    rng = np.random.default_rng([2, seed])
    clips = [clip(rng) for _ in range(n_clips)]
    signs, targets = zip(*(example(clips, rng) for _ in range(count)))
    return np.array(signs), np.array(targets)
