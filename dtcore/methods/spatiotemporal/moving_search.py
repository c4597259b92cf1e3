"""Finding what travels: grow many guesses into tracked shapes, and keep the convincing ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from dtcore.methods.checks import Array
from dtcore.methods.scores import iou
from dtcore.methods.spatiotemporal.cell_models import place_likelihood, region_likelihood
from dtcore.methods.spatiotemporal.moving_seeds import seeds
from dtcore.methods.spatiotemporal.tracking import LIMIT, best_path, cut, paste

# For each round: the guesses still in play; how much likelier its own place must make a cell (as a
# logarithm) to deny it to the object; and the components in the model of the object. The rest of
# the frame gets the square of that number.
ROUNDS = [(18, 0, 1), (18, 1, 1), (10, 2, 1), (8, 3, 2), (6, 3, 2), (6, 3, 2)]
# A slow object is part of its own places' models, so a guess at one needs more leniency.
SLOW_LENIENCY = 3
# The cells by which a shape may grow in one round.
GROWTH = 3
# Waves, flames and flags seldom score this much.
THRESHOLD = 0.3


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rigid ``shape`` on a ``path``, and the ``(T, h, w)`` cells that it covers."""

    shape: Array
    path: Array
    mask: Array
    slow: bool
    score: float = 0.0


def detect_objects(features: Array, n_wanted: int) -> list[Candidate]:
    """The objects in ``(T, h, w, d)`` features, the most prominent first.

    After ``n_wanted`` of them, only those about as clear as the first are added.
    """
    found = candidates(features, n_wanted - 1)
    pool = [each for each in found if each.score > THRESHOLD]
    chosen: list[Candidate] = []
    while pool:
        # Of those that score about the same, the largest is the whole and the others its parts.
        clear = [each for each in pool if each.score > 0.75 * pool[0].score]
        best = max(clear, key=lambda each: each.mask.sum())
        parts = [each.mask for each in found if each is best or _is_part(each, best)]
        best = replace(best, mask=np.any(parts, axis=0))
        chosen.append(best)
        pool = [each for each in pool if best.mask[each.mask].mean() < 0.4]
        if len(chosen) >= n_wanted:
            pool = [each for each in pool if each.score > 0.75 * chosen[0].score]
    return chosen


def _is_part(other: Candidate, whole: Candidate) -> bool:
    """Whether ``other`` touches ``whole`` and moves with it, as one stripe of a flag does."""
    seen = other.mask.any(axis=(1, 2))
    touching = (other.mask & _ring(whole.mask))[seen].sum(axis=(1, 2)) > 0
    slip, motion = ((other.path - x)[seen].var(0).sum() for x in (whole.path, 0))
    return other.score > 0.2 and touching.mean() > 0.8 and slip < 0.3 * motion


def candidates(features: Array, spare: int = 0) -> list[Candidate]:
    """Distinct tracked shapes, the best first. ``spare`` widens the search for more objects."""
    by_place = place_likelihood(features, np.ones(features.shape[:3], bool))
    quick, slow = seeds(features, 6 + 2 * spare)
    pool = [_planted(seed, features.shape[:3], seed in slow) for seed in quick + slow]
    for count, leniency, n_parts in ROUNDS:
        playing = pool[: count + spare * count // 3]
        grown = [_grown(each, features, by_place - leniency, n_parts) for each in playing]
        pool = []
        for each in sorted(filter(None, grown), key=lambda each: -each.score):
            if all(iou(each.mask, better.mask) < 0.6 for better in pool):
                pool.append(each)
    return pool


def _planted(seed: tuple[int, int, int], size: tuple[int, ...], slow: bool) -> Candidate:
    """A small disc at the seed, three frames long."""
    shape = np.hypot(*np.ogrid[-2:3, -2:3]) < (2.1 if slow else 1.5)
    path = np.tile(np.subtract(seed[1:], 2), (size[0], 1))
    present = np.abs(np.arange(size[0]) - seed[0]) <= 1
    return Candidate(shape, path, paste(shape & present[:, None, None], path, size[1:]), slow)


def _grown(guess: Candidate, features: Array, by_place: Array, n_parts: int) -> Candidate | None:
    """One round: refit the look, then the path, then the shape. ``None`` if nothing is left."""
    size = features.shape[1:3]
    own = region_likelihood(features, guess.mask, n_parts)
    rest = region_likelihood(features, ~guess.mask, n_parts**2)
    background = np.maximum(rest, by_place - SLOW_LENIENCY * guess.slow)
    evidence = np.clip(own - background, -LIMIT, LIMIT)

    path, covered = best_path(evidence, guess.shape, stiffness=0.6 if guess.slow else 0.15)
    # The object is there while it matches at least a third as well as it does at its best.
    visible = paste(np.tile(guess.shape, (len(path), 1, 1)), path, size).sum(axis=(1, 2))
    needed = 0.5 + 0.35 * np.quantile(covered / (visible + 1), 0.9) * visible
    present = ndimage.median_filter(covered - needed, 5, mode="mirror") > 0
    if present.sum() < 3:
        return None

    path, box = path - GROWTH, np.pad(guess.shape, GROWTH)
    parts, _ = ndimage.label(cut(evidence[present], path[present], box.shape).mean(0) > 0.1)
    overlap = np.bincount(parts[box], minlength=2)[1:]
    if not overlap.any():
        return None
    shape = ndimage.binary_fill_holes(parts == overlap.argmax() + 1)
    rows, columns = ndimage.find_objects(shape.astype(int))[0]
    shape, path = shape[rows, columns], path + (rows.start, columns.start)
    mask = paste(shape & present[:, None, None], path, size)
    if not 0 < mask.mean() < 0.6:
        return None
    return Candidate(shape, path, mask, guess.slow, _score(mask, path, evidence / (2 * LIMIT)))


def _score(mask: Array, path: Array, evidence: Array) -> float:
    """From 0 to about 1: how much ``mask`` behaves like an object, for evidence within ±½."""
    present = mask.any(axis=(1, 2))
    # Only change within one visit counts, so a lamp that blinks in place has none.
    change, travel, walked = np.zeros(mask.shape, np.float32), 0.0, 1e-9
    for (visit,) in ndimage.find_objects(ndimage.label(present)[0]):
        change[visit] = mask[visit] - mask[visit].mean(0, dtype=np.float32)
        travel += np.hypot(*np.ptp(path[visit], axis=0))
        walked += np.hypot(*np.diff(path[visit], axis=0).T).sum()
    in_view, ring = _ring(~mask).sum(axis=(1, 2)), _ring(mask)
    ring |= _ring(mask | ring)
    sides = np.array([[mask[:, end].sum(1), mask[:, :, end].sum(1)] for end in (0, -1)])
    # Touching one side of the frame is common; touching two opposite sides is not.
    on_border = (sides.sum(0) + 6 * sides.min(0)).sum(0)

    # Places gain the look when the shape arrives, and lose it when it leaves.
    follows = np.vdot(change, evidence) / (np.vdot(change, change) + 60)
    stands_out = evidence[mask].mean() - evidence[ring].sum() / max(ring.sum(), 1)
    # Specks, shapes that wander on the spot, and bands across the frame are mostly background.
    solid = mask.sum() / (mask.sum() + 2 * present.sum())
    purposeful = (travel / walked) ** 0.25
    enclosed = np.quantile((in_view / (in_view + on_border + 1e-9))[present], 0.75)
    return float(max(follows, 0) * stands_out * solid * purposeful * enclosed)


def _ring(mask: Array) -> Array:
    """The cells just outside ``mask``, in each frame."""
    grown = mask.copy()
    grown[:, 1:] |= mask[:, :-1]
    grown[:, :-1] |= mask[:, 1:]
    grown[:, :, 1:] |= mask[:, :, :-1]
    grown[:, :, :-1] |= mask[:, :, 1:]
    return grown & ~mask
