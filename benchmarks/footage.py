"""Simulated inputs for the benchmarks, at sizes too large to simulate directly."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import dtcore as dt
from dtcore.data.simulators import simulate


def enlarged(name, n_frames, size, zoom, gray=True):
    """Frames simulated ``zoom`` times smaller, then enlarged, with a little sensor noise."""
    rng = np.random.default_rng(5)
    small = simulate(name, n_frames, (size[0] // zoom, size[1] // zoom), seed=5, gray=gray)
    noise = rng.integers(0, 4, (size[0] + 64, size[1] + 64, *small.shape[3:]), np.uint8)
    for frame in small.clip(0, 252):
        top, left = rng.integers(64, size=2)
        grain = noise[top : top + size[0], left : left + size[1]]
        yield frame.repeat(zoom, 1).repeat(zoom, 0) + grain


def shaken(frames, reach):
    """The frames below a still shore, ``reach`` pixels smaller, as a shaking hand films them."""
    rng, shore = np.random.default_rng(5), None
    for frame in frames:
        shore = frame[: len(frame) // 2].copy() if shore is None else shore
        frame[: len(shore)] = shore
        top, left = rng.integers(reach, size=2)
        yield frame[top : top - reach, left : left - reach]


def patches(count, side, n_frames):
    """Small clips cut at random from one simulation."""
    video = simulate("river", 3 * n_frames, (4 * side, 4 * side), seed=5, gray=True)
    corners = np.random.default_rng(5).integers([2 * n_frames, 3 * side, 3 * side], size=(count, 3))
    return [video[t : t + n_frames, y : y + side, x : x + side] for t, y, x in corners]


def write_large_inputs():
    np.save("large.npy", np.array(list(enlarged("ocean", 1500, (480, 640), 4))))
    np.save("longer.npy", longer := simulate("ocean", 20_000, (64, 64), seed=5, gray=True))
    np.save("long.npy", longer[:5000])
    noise = np.random.default_rng(5).standard_normal((1_000_000, 8))
    np.save("track.npy", lfilter([1], [1, -0.9], noise, axis=0))
    dt.write_video("small.mp4", simulate("river", 150, (240, 320), seed=5))
    for name in "ocean", "smoke":
        Path("training", name).mkdir(parents=True)
        for seed in range(2):
            dt.write_video(f"training/{name}/{seed}.mp4", simulate(name, 60, seed=seed))
    dt.write_video("phone.mp4", enlarged("ocean", 1800, (1080, 1920), 8, False), fps=30, crf=23)
    dt.write_video("long.mp4", enlarged("ocean", 3000, (240, 320), 4, False))
    dt.write_video("shaky.mp4", shaken(enlarged("ocean", 300, (1088, 1928), 8, False), 8), fps=30)
