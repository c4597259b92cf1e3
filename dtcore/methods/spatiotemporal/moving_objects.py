"""The default of ``segment_moving``: what a model of the background fails to explain.

Surprising things that travel are the first guess at the objects. Then, in turn, the objects' model
and the background's are refitted, and every pixel is given to the likelier one.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter, label

from dtcore.methods.camera import Standardised, camera_path, reduction
from dtcore.methods.checks import Array
from dtcore.methods.frames import interpolation_matrix, shrink
from dtcore.methods.spatiotemporal.background import Scene, features, over_neighbours

MAX_PIXELS = 26_000  # larger frames are reduced
MIN_FRAMES, MAX_FRAMES = 8, 400  # in a piece; a long video is cut up, so memory does not grow
LEVELS = (14, 10, 7.5, 5.5, 4, 3)  # of surprise, in medians, at which to look for objects
LASTING = 36  # frames for which an object must be followed, if only its place betrays it
SMALLEST = 2e-4  # the share of a piece that the objects must fill
FAINT = 20  # over the level: how many of its own steps a track must spread over
SLACK = 2  # a first guess has a noisy outline, so it may be this many times less steady
FLAT_OBJECT, FLAT_BACKGROUND = 0.4, 0.02  # the chances of a look that has not been seen
LIMIT = 8  # on one pixel's evidence, in nats, so that it cannot outvote its neighbours
LIKELIEST = 0.25  # the prior probability of an object where the last round found one


def find_moving(video: Array, n_regions: int) -> tuple[Array, Array]:
    """``(T, H, W)`` labels, and the log-odds that each pixel belongs to an object."""
    labels, scores = np.zeros(video.shape[:3], np.uint8), np.empty(video.shape[:3], np.float32)
    factor = reduction(video, MAX_PIXELS)
    centres = [(np.arange(n // factor) + 0.5) * factor - 0.5 for n in video.shape[1:3]]
    down, across = (
        interpolation_matrix(knots, np.arange(n)).astype(np.float32)
        for knots, n in zip(centres, video.shape[1:3], strict=True)
    )
    looks: list[Array] = []
    for piece, path in _pieces(video, 0, len(video)):
        scene = describe(video[piece], path, factor)
        odds = object_odds(scene)
        for score, each in zip(scores[piece], odds, strict=True):
            np.matmul(down @ each, across.T, out=score)
        np.greater(scores[piece], 0, out=labels[piece])
        if n_regions > 2:
            kinds = over_neighbours(np.maximum, _kinds(scene, odds > 0, looks, n_regions - 1))
            for frame, each in zip(labels[piece], kinds, strict=True):
                frame *= each[np.ix_(down.argmax(1), across.argmax(1))]
    return labels, scores


def _pieces(video: Array, start: int, stop: int) -> Iterator[tuple[slice, Array]]:
    """Stretches that are short, and that pan over a few frames' width, each with its path."""
    if stop - start <= MAX_FRAMES:
        path = camera_path(video[start:stop], max_pixels=MAX_PIXELS)
        if stop - start < 4 * MIN_FRAMES or np.prod(1 + np.ptp(path, 0) / video.shape[1:3]) < 4:
            yield slice(start, stop), path
            return
    yield from _pieces(video, start, (start + stop) // 2)
    yield from _pieces(video, (start + stop) // 2, stop)


def describe(video: Array, path: Array, factor: int) -> Scene:
    """The features of ``video``, reduced by ``factor``, along the camera's ``path``."""
    frames, path = Standardised(video, factor), path / factor
    times = np.pad(np.arange(len(video)), 1, mode="reflect")
    described, before, frame = [], frames[1], frames[0]
    for time, following in enumerate(times[2:]):
        after = frames[following]
        steps = np.diff(path[times[time : time + 3]], axis=0)
        described.append(features(before, frame, after, steps))
        before, frame = frame, after
    return Scene(np.array(described), path)


def object_odds(scene: Scene) -> Array:
    """``(T, H, W)`` log-odds. All but the last round work on cells of 2 x 2 pixels, for speed."""
    cells = Scene(np.array([shrink(x, 2).astype(np.uint8) for x in scene.frames]), scene.path / 2)
    found = search(cells, surprise(scene, cells))
    if not found.any():  # an object may look ordinary for the frame, and yet not for its place
        found = second_look(cells)
    rows, columns = (np.minimum(np.arange(n) // 2, n // 2 - 1) for n in scene.frames.shape[2:])
    return refit(scene, found[:, rows][:, :, columns], detail=2)


def surprise(scene: Scene, cells: Scene) -> Array:
    """How unlike both its place and the rest of the frame each cell is, in medians."""
    far = _smooth(cells.frame_surprise())
    everywhere = np.ones(scene.frames[scene.sample, 0].shape, bool)
    rare = np.exp(-scene.log_density(everywhere, scene.sample, FLAT_BACKGROUND))
    rare = _smooth(shrink(np.log1p(rare, out=rare), 2))
    # An object may hide a place for most of the time, so its ordinary-looking moments count most.
    odd = (far / 2 + rare)[cells.sample]
    weights = 4 / (1 + (odd / np.median(odd)) ** 2) ** 2
    misfit = cells.place_surprise(*cells.fit_places(weights), cells.sample)
    weights *= np.exp(-misfit / cells.frames.shape[1] * 1.5)
    unusual = _smooth(cells.place_surprise(*cells.fit_places(weights)))
    rare += 0.01  # a large, plain object makes its own look common
    mean = gaussian_filter(np.cbrt(unusual * far * rare), 0.7, axes=0, radius=2)
    return mean / max(np.median(mean[cells.sample]), 0.01)


def second_look(cells: Scene) -> Array:
    """Objects that are unlike their own place, if they stay so and stay in view."""
    places = cells.fit_places(np.ones(cells.frames[cells.sample, 0].shape, np.float32))
    unusual = gaussian_filter(_smooth(cells.place_surprise(*places)), 0.7, axes=0, radius=2)
    unusual /= max(np.median(unusual[cells.sample]), 0.01)
    found = search(cells, unusual)
    # A tongue of flame travels too, but it is soon gone, or is usual once fully outlined.
    longest = max((box[0].stop - box[0].start for box in find_objects(label(found)[0])), default=0)
    return found & (longest >= LASTING and unusual[found].mean() > LEVELS[-1])


def search(cells: Scene, surprise: Array) -> Array:
    """The most surprising things that still travel when their model has been refitted."""
    for level, lower in zip(LEVELS, LEVELS[1:] + LEVELS[-1:], strict=True):
        # The fainter a track, the longer it must last, or any wave would pass.
        steady = min(FAINT / level, len(surprise) / 5)
        found = travelling(surprise > level, cells.path, steady, SLACK)
        if found.mean() < SMALLEST:
            continue
        found |= travelling(surprise > lower, cells.path, steady, SLACK)
        for slack in (SLACK, 1):
            odds = gaussian_filter(refit(cells, found), 0.7, axes=0, radius=2)
            found = travelling(odds > 0, cells.path, steady, slack)
        if found.mean() > SMALLEST:
            # Two more rounds take in what looks like them, such as a crowd whose tracks merge.
            return refit(cells, refit(cells, found, doubtful=surprise > LEVELS[-1]) > 0) > 0
    return np.zeros_like(found)


def travelling(mask: Array, path: Array, steady: float, slack: float = 1) -> Array:
    """The connected parts of a ``(T, H, W)`` mask whose centres spread over ``steady`` steps.

    In n frames a centre that flickers in place spreads over one of its own steps, a random walk
    over √(n / 6), and a straight line over n / √12.
    """
    tracks, kept = label(mask)[0], np.zeros_like(mask)
    for number, box in enumerate(find_objects(tracks), 1):
        if box[0].stop - box[0].start < MIN_FRAMES - 2:
            continue
        track = tracks[box] == number
        rows, columns = track.sum(2), track.sum(1)
        area = rows.sum(1)
        in_frame = np.array([each @ np.arange(each.shape[1]) / area for each in (rows, columns)])
        in_scene = in_frame - path[box[0]].T
        wobble, spread = (np.trace(np.cov(x, aweights=area, ddof=0)) for x in (in_frame, in_scene))
        step = np.average((np.diff(in_scene) ** 2).sum(0), weights=np.fmin(area[1:], area[:-1]))
        step /= slack**2
        beats_a_walk = spread > max(steady**2, 0.4 * min(len(area), 60)) * step
        # The centre of a wide fire wanders too, but by little of its width.
        goes_far = spread > 0.6 * np.sqrt(step * np.average(area, weights=area))
        # Under a pan, a caption crosses the scene and never moves in the frame.
        if beats_a_walk and goes_far and wobble > 0.1:
            kept[box] |= track
    return kept


def refit(scene: Scene, found: Array, detail: int = 1, doubtful: Array | None = None) -> Array:
    """Log-odds of an object, by models fitted inside ``found`` and away from it.

    A cell is ``detail`` pixels wide. The frame's histogram also leaves out what is ``doubtful``.
    """
    near = found[scene.sample]
    for _ in range(detail):
        near = over_neighbours(np.maximum, near)
    mean, scale = scene.fit_places(1 - near.astype(np.float32))
    # The background's log density is the mean of its place's and the frame's.
    evidence = scene.place_surprise(mean, scale)
    width = np.log(scale * np.float32(np.pi * np.sqrt(3) / 2 / 256)).sum(0)
    for frame, view in zip(evidence, scene.views, strict=True):
        frame += width[view]
    clear = ~near if doubtful is None else ~near & ~doubtful[scene.sample]
    evidence -= scene.log_density(clear, scene.sample, FLAT_BACKGROUND)
    evidence /= 2
    evidence += scene.log_density(found, slice(None), FLAT_OBJECT)
    evidence = _smooth(evidence.clip(-LIMIT, LIMIT, out=evidence), 0.4 + 0.3 * detail)
    prior = gaussian_filter(found, (1, 2 * detail, 2 * detail), output=np.float32, truncate=2)
    prior.clip(found.mean() + 1e-4, LIKELIEST, out=prior)
    return evidence + np.log(prior / (1 - prior))


def _smooth(maps: Array, sigma: float = 0.7) -> Array:
    return gaussian_filter(maps, sigma, axes=(1, 2), radius=2)


def _kinds(scene: Scene, found: Array, looks: list[Array], n_kinds: int) -> Array:
    """A label for each track, largest first. ``looks`` holds each label's features, and grows."""
    tracks = label(found)[0]
    sizes, boxes = np.bincount(tracks.ravel())[1:], find_objects(tracks)
    kinds, busy = np.zeros(len(sizes) + 1, np.uint8), np.zeros((n_kinds, len(found)), bool)
    for index in np.argsort(-sizes):
        times = boxes[index][0]
        pixels = np.moveaxis(scene.frames, 1, -1)[boxes[index]][tracks[boxes[index]] == index + 1]
        look = pixels.mean(0)
        unlike = np.array([np.abs(look - each).max() for each in looks]) / 32
        is_new = (unlike + busy[: len(looks), times].any(1) >= 1).all()
        if is_new and len(looks) < n_kinds and sizes[index] > sizes.max() / 20:
            looks.append(look)
            unlike = np.append(unlike, 0)
        kinds[index + 1] = unlike.argmin() + 1
        busy[unlike.argmin(), times] = True
    return kinds[tracks]
