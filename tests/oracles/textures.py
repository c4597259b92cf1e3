"""The literal equations of §II, and the plain ways that the benchmarks compare against."""

import numpy as np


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
