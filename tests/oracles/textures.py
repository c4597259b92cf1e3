"""The literal equations of §II, and the plain ways that the benchmarks compare against."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter


def centred(video, dtype=float):
    frames = video.reshape(len(video), -1).astype(dtype)
    frames -= frames.mean(axis=0)
    return frames


def singular_values(video):
    return np.linalg.svd(centred(video), compute_uv=False)


def paper_model(video, order):
    """C, states, A and Q, by eqs. 5, 6 and 8 with the paper's D matrices."""
    U, sigma, Vt = np.linalg.svd(centred(video).T, full_matrices=False)
    C, Sigma, V = U[:, :order], np.diag(sigma[:order]), Vt[:order].T
    D1, D2 = np.eye(len(V), k=-1), np.diag([1.0] * (len(V) - 1) + [0.0])
    A = Sigma @ V.T @ D1 @ V @ np.linalg.inv(V.T @ D2 @ V) @ np.linalg.inv(Sigma)
    X = Sigma @ V.T
    pushes = X[:, 1:] - A @ X[:, :-1]
    return C, X.T, A, pushes @ pushes.T / pushes.shape[1]


def plain_frames(C, mean, states):
    """One float64 product, then clip and cast."""
    frames = states @ C.T + mean.ravel()
    return frames.clip(0, 255).astype(np.uint8).reshape(-1, *mean.shape)


def variance_and_motion(video):
    frames = video.astype(np.float32 if video.itemsize == 1 else float)
    return np.array([frames.var(axis=0).mean(), np.mean(np.diff(frames, axis=0) ** 2)])


def kurtosis(video):
    """The kurtosis over time of a pixel's fine detail: its median over the livelier half."""
    frames = video.astype(np.float32)
    frames = frames.mean(axis=3) if frames.ndim == 4 else frames
    frames -= frames.mean(axis=0)
    squares = np.square(frames - gaussian_filter(frames, 1.5, axes=(1, 2)))
    variance = squares.mean(axis=0)
    lively = variance > np.median(variance)
    return np.median(np.square(squares).mean(axis=0)[lively] / variance[lively] ** 2)


def steps(video):
    """The root mean square change from each frame to the next."""
    changes = (later.astype(np.float32) - frame for frame, later in pairwise(video))
    return np.array([np.sqrt(np.mean(change**2)) for change in changes])


def likeness(synthesis, source):
    """Kurtosis, variance, motion and the largest step, each as a ratio to the source's."""
    ours, theirs = (
        np.array([kurtosis(video), *variance_and_motion(video), steps(video).max()])
        for video in (synthesis, source)
    )
    return ours / theirs


def nearest_frames(synthesis, source):
    """Each frame's nearest in the source, and how far off that is, in typical steps."""
    mean = source.mean(axis=0, dtype=np.float32)
    ours, theirs = ((video - mean).reshape(len(video), -1) for video in (synthesis, source))
    squares = np.vecdot(ours, ours)[:, None] - 2 * ours @ theirs.T + np.vecdot(theirs, theirs)
    distances = np.sqrt(squares.min(axis=1).clip(0) / mean.size)
    return squares.argmin(axis=1), distances / np.sqrt(np.mean(steps(source) ** 2))
