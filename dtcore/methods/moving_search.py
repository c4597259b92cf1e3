"""Finding what travels: grow guesses into tracked shapes, and score each one."""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.cell_models import place_likelihood, region_likelihood, sample
from dtcore.methods.checks import Array
from dtcore.methods.tracking import best_path, cut, paste

N_SEEDS = 12
ROUNDS = 5
GROWTH = 3
LIMIT = 3.0
VETO = 6.0


@dataclass(frozen=True)
class Candidate:
    mask: Array
    path: Array
    score: float
    info: tuple = ()


def candidates(features: Array) -> list[Candidate]:
    everywhere = np.ones(features.shape[:3], bool)
    by_place = place_likelihood(features, everywhere)
    found: list[Candidate] = []
    for seed in _seeds(features):
        if any(other.mask[seed] and other.score > 0.5 for other in found):
            continue
        if candidate := _grow(features, by_place, seed):
            found.append(candidate)
    return sorted(found, key=lambda candidate: -candidate.score)


def _seeds(features: Array) -> list[tuple[int, int, int]]:
    from scipy.ndimage import gaussian_filter

    change = features - np.median(features, axis=0)
    change -= np.median(change[:, ::2, ::2], axis=(1, 2), keepdims=True)
    flat = change.reshape(-1, change.shape[-1])
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    change = gaussian_filter(
        change @ (axes / np.sqrt(variances + 0.01)),
        (0.7, 1.2, 1.2, 0),
        mode="constant",
        truncate=2.5,
    )
    surprise = np.einsum("...i,...i->...", change, change)
    usual = gaussian_filter(np.median(surprise, axis=0), 1.5)
    surprise /= usual + usual.mean() + 1e-9
    seeds, span = [], len(features) // 8 + 1
    for _ in range(N_SEEDS):
        time, row, column = map(int, np.unravel_index(surprise.argmax(), surprise.shape))
        seeds.append((time, row, column))
        near = surprise[:, max(row - 4, 0) : row + 5, max(column - 4, 0) : column + 5]
        near *= 0.6
        near[max(time - span, 0) : time + span + 1] = 0
    return seeds


def _grow(features: Array, by_place: Array, seed: tuple[int, int, int]) -> Candidate | None:
    from scipy import ndimage

    size = features.shape[1:3]
    shape = np.hypot(*np.ogrid[-2:3, -2:3]) < 2.1
    path = np.tile(np.subtract(seed[1:], 2), (len(features), 1))
    present = np.abs(np.arange(len(features)) - seed[0]) <= 1
    mask = paste(shape & present[:, None, None], path, size)
    for _ in range(ROUNDS):
        own = region_likelihood(features, sample(features, mask))
        rest = region_likelihood(features, sample(features, ~mask))
        evidence = np.clip(own - np.maximum(rest, by_place - VETO), -LIMIT, LIMIT)
        path, covered = best_path(evidence, shape)
        present = ndimage.median_filter(covered, 5, mode="mirror") > 0.5
        if present.sum() < 3:
            return None
        path, box = path - GROWTH, np.pad(shape, GROWTH)
        average = cut(evidence[present], path[present], box.shape).sum(0)
        parts, _ = ndimage.label(average > 0.1 * present.sum())
        overlap = np.bincount(parts[box], minlength=2)[1:]
        if not overlap.any():
            return None
        shape = ndimage.binary_fill_holes(parts == overlap.argmax() + 1)
        rows, columns = ndimage.find_objects(shape.astype(int))[0]
        shape, path = shape[rows, columns], path + (rows.start, columns.start)
        mask = paste(shape & present[:, None, None], path, size)
        if not 0 < mask.mean() < 0.6:
            return None
    return Candidate(mask, path, *_score(mask, evidence, path, present, shape))


def _score(mask, evidence, path, present, shape):
    from scipy import ndimage

    a, b = mask.astype(np.float32), 1 / (1 + np.exp(-2 * evidence))
    travel = 0
    for (run,) in ndimage.find_objects(ndimage.label(present)[0]):
        a[run] -= a[run].mean(0)
        b[run] -= b[run].mean(0)
        travel = max(travel, np.hypot(*np.ptp(path[run], axis=0)))
    a, b = a[present], b[present]
    r = float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-9))
    ring = ndimage.maximum_filter(mask, (1, 5, 5)) & ~mask
    steps = np.diff(path, axis=0)[present[1:] & present[:-1]]
    slope = float(np.vdot(a, b) / (np.vdot(a, a) + 1e-9))
    inside, outside = evidence[mask].mean(), evidence[ring].mean()
    return r * (inside - outside) / 6, (
        r,
        slope,
        inside,
        outside,
        shape.sum(),
        travel,
        np.hypot(*steps.T).sum(),
        present.sum(),
        np.vdot(a, a),
    )


def travellers(features: Array) -> list[Candidate]:
    return [each for each in candidates(features)[:1] if each.score > 0.37]
