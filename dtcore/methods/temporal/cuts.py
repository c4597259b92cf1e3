"""Where one shot ends and the next begins, by a cut or a gradual transition, and freezes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import NOISE, DownsampledVideo
from dtcore.methods.temporal.shot_distances import shot_distances

SHORTEST_SHOT = 4  # frames; a picture that comes back sooner was hidden by a flash
NEIGHBOURS = 7  # frames on each side that show how much change is usual
CUT_RATIO, WILD_RATIO, DISSOLVE_RATIO = 1.5, 0.7, 2.0  # times the usual change
SMALLEST_CUT = 0.03  # of the video's contrast
HALF_DISSOLVES = (28, 16, 8, 4)  # frames; longest first, as part of a dissolve is one too
UNMIXED = 0.18  # of the change across a dissolve; motion leaves more than this unexplained
SHORTEST_FREEZE = 12  # frames; fewer repeats are a stutter, or a low frame rate
FROZEN = 0.1  # of the liveliest motion; not 0, as compression keeps retouching a frozen picture


def _change(first: Array, second: Array) -> Array:
    """A mean that favours a change of the whole frame over a large change of one part."""
    return np.sqrt(np.abs(first - second)).mean(axis=-1) ** 2


def find_cuts(video: DownsampledVideo, thumbnails: Array) -> Array:
    """The first frame after each cut: where the picture jumps, and stays changed."""
    steps = np.append(0, _change(thumbnails[1:], thumbnails[:-1]))
    nearby = np.sort(sliding_window_view(np.pad(steps, NEIGHBOURS), NEIGHBOURS), axis=1)
    # The second largest step on a side ignores both repeated frames and one other cut.
    calmer, wilder = np.sort([nearby[: len(steps), -2], nearby[NEIGHBOURS + 1 :, -2]], axis=0)
    suspects = np.flatnonzero(
        steps > np.maximum(CUT_RATIO * calmer, WILD_RATIO * wilder) + SMALLEST_CUT
    )
    jumps = {}
    for time in suspects[(suspects >= SHORTEST_SHOT) & (suspects <= len(steps) - SHORTEST_SHOT)]:
        before = np.arange(max(time - NEIGHBOURS, 0), time)
        after = np.arange(time, min(time + NEIGHBOURS, len(steps)))
        across = _change(thumbnails[before, None], thumbnails[after])
        jump = across[-SHORTEST_SHOT:, :SHORTEST_SHOT].min()
        # A flame changes as much in one frame as a cut does, so ask if the scene is another.
        if jump > CUT_RATIO * wilder[time] + SMALLEST_CUT or (
            across.min() > WILD_RATIO * wilder[time]
            and _two_scenes(video, thumbnails, before, after)
        ):
            jumps[time] = jump
    taken, cuts = np.zeros(len(steps), bool), []
    for time in sorted(jumps, key=lambda time: -jumps[time]):
        if not taken[time]:
            cuts.append(time)
            taken[time - SHORTEST_SHOT + 1 : time + SHORTEST_SHOT] = True
    return np.sort(np.array(cuts, int))


def find_dissolves(video: DownsampledVideo, thumbnails: Array, cuts: Array) -> tuple[Array, Array]:
    """The middle of each dissolve or fade between two steady views, and a mask of its frames."""
    blended, taken = np.zeros((2, len(thumbnails)), bool)
    taken[cuts] = True
    middles = []
    sums = np.cumsum(np.pad(thumbnails, ((1, 0), (0, 0))), axis=0, dtype=float)
    for half in HALF_DISSOLVES:
        # A running mean quiets each scene's own motion, and leaves a blend as it is.
        flank, reach = min(half, 2 * NEIGHBOURS), half // 2
        ends = np.clip(np.arange(len(thumbnails)) + [[-reach], [reach]], 0, len(sums) - 1)
        pictures = (sums[ends[1]] - sums[ends[0]]) / (ends[1] - ends[0])[:, None]
        starts = np.arange(flank, len(pictures) - 2 * half - flank)
        across = _change(pictures[starts + 2 * half], pictures[starts])
        flanks = _change(pictures[flank:], pictures[:-flank])
        usual = np.maximum(flanks[starts - flank], flanks[starts + 2 * half])
        ratios = across / (DISSOLVE_RATIO * usual + SMALLEST_CUT)
        for start in starts[np.argsort(-ratios)][: np.count_nonzero(ratios > 1)]:
            stop = start + 2 * half
            if taken[start - flank + 1 : stop + flank].any():
                continue
            before, after = np.arange(start - flank, start), np.arange(stop, stop + flank)
            is_blend = _unmixed(pictures[start:stop]) < UNMIXED * across[start - flank]
            if is_blend and _two_scenes(video, thumbnails, before, after):
                from_old, from_new = _change(pictures[[start, stop], None], pictures[start:stop])
                middles.append(start + np.count_nonzero(from_old < from_new))
                blended[start:stop] = taken[start:stop] = True
    return np.array(middles, int), blended


def find_freezes(thumbnails: Array) -> Array:
    """A mask of the frames in which the picture stands still."""
    steps = np.abs(np.diff(thumbnails, axis=0)).mean(axis=1)
    if len(steps) < SHORTEST_FREEZE:
        return np.zeros(len(thumbnails), bool)
    windows = sliding_window_view(steps, SHORTEST_FREEZE)
    # The median ignores a flash.
    still = windows.max(axis=1) <= min(NOISE, FROZEN * np.median(windows, axis=1).max())
    return np.convolve(still, np.ones(SHORTEST_FREEZE + 1)) > 0


def _unmixed(pictures: Array) -> float:
    """The most that any picture differs from a mixture of the first, the last and a flat one."""
    parts = np.array([pictures[0], pictures[-1], np.ones(pictures.shape[1])])
    return float(_change(pictures, np.linalg.lstsq(parts.T, pictures.T)[0].T @ parts).max())


def _two_scenes(video: DownsampledVideo, thumbnails: Array, before: Array, after: Array) -> bool:
    return bool(shot_distances(video, thumbnails, [before, after])[0, 1] > 1)
