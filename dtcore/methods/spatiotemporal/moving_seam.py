"""Finding a region by its outline alone: a seam that keeps its shape as it travels.

One frame shows a seam faintly among the textures' own edges. Averaged along the seam's path, those
edges blur away and the seam stays, however alike the two textures look.
"""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray
from dtcore.methods.spatial.region_merging import merge_regions
from dtcore.methods.spatial.seams import Evidence
from dtcore.methods.spatiotemporal.tracking import REACH, best_path, cut

# The first guess is a straight course over this many frames.
WINDOW = 28
# Frames this far apart are compared: over fewer, a texture's own edges also persist.
LAGS = range(3, 15)
# Differences below this fraction of the video's standard deviation count as none.
FLOOR = 0.02
# The outlines of waves, flames and flags are weaker than FAINT; one that bends, than SHARP.
FAINT, SHARP = 1.3, 2.1
N_GUESSES = 3


def seam_masks(video: Array) -> tuple[Array, float]:
    """``(T, H, W)`` masks of what the clearest travelling seam encloses, and that seam's strength.

    ``video`` holds floats. The masks are empty if no seam is stronger than ``FAINT``.
    """
    masks, seams = np.zeros(video.shape[:3], bool), _seam_strength(video)
    # A seam that stays in place, such as a shoreline, earns nothing.
    moving = seams.sum(-1)
    moving -= moving.mean(0)
    shape, strength = _first_outline(seams, moving)
    if strength < FAINT / 2:
        return masks, 0.0
    path, present = _followed(moving, shape, strength)
    if present.sum() < 5:
        return masks, 0.0
    shape, strength = _enclosed(seams[present], moving[present], path[present])
    if strength < FAINT:
        return masks, 0.0
    for time in np.flatnonzero(present):
        rows, columns = (np.arange(n) - x for n, x in zip(shape.shape, path[time], strict=True))
        masks[time] = shape.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    # Of the two sides of a boundary that crosses the frame, the one that advances is the region.
    if _share_of_rim(shape) > 0.25 and np.subtract(*masks[present][[0, -1]].mean((1, 2))) > 0:
        masks[present] ^= True
    if _all_flows(to_gray(video), masks, path):
        return np.zeros_like(masks), 0.0
    return masks, strength


def _seam_strength(video: Array) -> Array:
    """``(T, H, W, 2)``: how far the step to the pixel below, and to the right, stands out."""
    video = np.moveaxis(video.reshape(*video.shape[:3], -1), -1, 0)
    mean, spread = float(video.mean(dtype=float)), float(video.std(dtype=float))
    video = np.ascontiguousarray((video - mean) / spread, np.float32)
    change = np.diff(video, axis=1, append=video[:, -2:-1])
    seams = []
    for axis in (-2, -1):
        steps = (np.diff(x, axis=axis, append=x.take([-2], axis)) for x in (video, change))
        size = sum(np.log(np.abs(step).mean(0) + FLOOR) for step in steps)
        ridge = ndimage.correlate1d(size, [-0.5, 0, 1, 0, -0.5], axis)
        # A fixed line right across the frame, such as a letterbox's edge, encloses nothing.
        seams.append(ridge - np.quantile(ridge.mean(0), 0.2, -3 - axis, keepdims=True).clip(0))
    return np.stack(seams, axis=-1)


def _first_outline(seams: Array, moving: Array) -> tuple[Array, float]:
    """The best of `_enclosed` on the most promising windows and straight courses."""
    length = min(WINDOW, len(seams))
    starts = np.linspace(0, len(seams) - length, len(seams) // 20 + 1).astype(int)
    guesses = [(*each, s) for s in set(starts) for each in _velocities(moving[s : s + length])]
    found = []
    for _, velocity, start in sorted(guesses, reverse=True)[:N_GUESSES]:
        path = np.rint(np.outer(np.arange(length) - length // 2, velocity)).astype(int)
        found.append(_enclosed(seams[start:][:length], moving[start:][:length], path))
        if found[-1][1] > SHARP:
            break
    return max(found, key=lambda each: each[1])


def _velocities(moving: Array) -> Iterator[tuple[float, tuple[float, ...]]]:
    """The autocorrelation and pixels per frame of the best slow course, then the best quick one."""
    padded = [fft.next_fast_len(n + LAGS[-1], real=True) for n in moving.shape]
    correlation = fft.irfftn(np.abs(fft.rfftn(moving - moving.mean(0), padded)) ** 2, padded)
    speeds = np.linspace(-REACH, REACH, 2 * REACH * LAGS[-1] + 1)
    total = np.zeros((len(speeds), len(speeds)))
    for lag in LAGS:
        moves = np.rint(lag * speeds).astype(int)
        total += correlation[lag].take(moves, 0, mode="wrap").take(moves, 1, mode="wrap")
    # Edges that merely sway favour a course and its opposite alike.
    total = total - total[::-1, ::-1].clip(0)
    slow = np.hypot(speeds[:, None], speeds) < 0.7
    for scores in (total * slow, total * ~slow):
        yield scores.max(), tuple(speeds[list(divmod(scores.argmax(), len(speeds)))])


def _enclosed(seams: Array, moving: Array, path: Array) -> tuple[Array, float]:
    """The region best bounded by the mean seams along ``path``, and the strength of its outline."""
    size = moving.shape[1:]
    seen = cut(np.ones(moving.shape, bool), path, size).sum(0).clip(1)
    down, across, picture = (
        cut(maps, path, size).sum(0) / np.sqrt(seen * seen.max())
        for maps in (seams[..., 0], seams[..., 1], moving)
    )
    # Look only around the strongest seams, so that a small region is not taken for a speck.
    blurred = ndimage.gaussian_filter(picture.clip(0) ** 2, 1)
    if blurred.max() < FAINT**2:
        return np.zeros(size, bool), 0.0
    strong = np.argwhere(blurred >= 0.15 * blurred.max())
    margin = 5 + np.ptp(strong, axis=0).max() // 2
    first, last = np.maximum(strong.min(0) - margin, 0), np.minimum(strong.max(0) + margin, size)
    box = tuple(map(slice, first, last))

    odds = np.append(across[box][:, :-1], down[box][:-1])
    noise = max(1.5 * np.median(np.abs([down, across])), 0.1)
    evidence = Evidence(1.5 * odds / noise - 5.5, np.zeros((*(last - first), 5)))
    shape = merge_regions(evidence, 2, trust=0) > 0
    shape = np.pad(shape, np.c_[first, size - last], mode="edge")
    shape ^= _share_of_rim(shape) > 0.5
    # A few pixels can be strong by chance, and one strong side does not make an outline.
    edge = _edge(shape)
    strength = picture[edge].sum() / (edge.sum() + 10)
    supported = ndimage.maximum_filter(down + across, 3)[edge] > 0.4 * strength
    return shape, strength * supported.mean()


def _followed(moving: Array, shape: Array, strength: float) -> tuple[Array, Array]:
    """The path of ``shape`` through the whole video, and the frames that show its outline."""
    edge = _edge(shape)
    edge = edge[ndimage.find_objects(edge.astype(int))[0]]
    # Lesser edges count against the outline, so that it leaves the frame when the region does.
    path, covered = best_path(moving - np.float32(0.45 * strength), edge, stiffness=0.25)
    present = ndimage.median_filter(covered, 7, mode="mirror") > 2 * strength
    # Measure the path from where the outline is most central, so that the frame cuts least off.
    offset = np.abs(path + np.subtract(edge.shape, shape.shape) / 2).sum(1)
    return path - path[np.where(present, offset, np.inf).argmin()], present


def _all_flows(gray: Array, masks: Array, path: Array) -> bool:
    """Whether both sides move with the outline, which is then just an edge in a flow or a pan."""
    lag, size = LAGS[0], gray.shape[1:]
    now, later, moves = gray[:-lag], gray[lag:], path[lag:] - path[:-lag]
    seen = cut(np.ones(now.shape, bool), moves, size) & masks[lag:].any((1, 2), keepdims=True)
    gain = 0.95 * np.abs(later - now) - np.abs(cut(later, moves, size) - now)
    # Pixels that the outline passes over would favour it in any case.
    clear = (ndimage.minimum_filter(x[:-lag] & x[lag:], (1, 5, 5)) for x in (~masks, masks))
    return all(gain[seen & side].sum() > 0 for side in clear)


def _edge(shape: Array) -> Array:
    """The pixels that differ from the one below or to the right."""
    return np.diff(shape, axis=0, append=shape[-1:]) | np.diff(shape, axis=1, append=shape[:, -1:])


def _share_of_rim(shape: Array) -> float:
    return np.concatenate([shape[0], shape[-1], shape[:, 0], shape[:, -1]]).mean()
