"""Literal forms of §IV-A, and the usual alternative: Chan-Vese on a map of AR coefficients."""

import numpy as np
from scipy.linalg import eigvals, solve_discrete_lyapunov

from dtcore.methods.spatial.signatures import PATCH, reference_corners


def chan_vese_on_ar_map(video):
    from skimage.segmentation import chan_vese

    y = video - video.mean(axis=0, dtype=np.float32)
    return chan_vese((y[1:] * y[:-1]).sum(axis=0) / ((y[:-1] ** 2).sum(axis=0) + 1e-9))


def ar_errors(video, region, order):
    """Eq. 18's summed squared error at every pixel, under the model fitted to ``region``."""
    y = video - video.mean(axis=0)
    past = np.stack([y[order - lag : len(y) - lag] for lag in range(1, order + 1)], axis=-1)
    fit = np.linalg.lstsq(past[:, region].reshape(-1, order), y[order:, region].ravel())[0]
    return ((y[order:] - past @ fit) ** 2).sum(axis=0)


def patch_at(video, row, column):
    patch = video[:, row : row + PATCH, column : column + PATCH].reshape(len(video), -1).T
    return patch - patch.mean(axis=1, keepdims=True)


def local_model(patch, order):
    U, sigma, Vt = np.linalg.svd(patch, full_matrices=False)
    X = sigma[:order, None] * Vt[:order]
    return X[:, 1:] @ X[:, :-1].T / sigma[:order] ** 2, U[:, :order]


def signatures_pixel_by_pixel(video, order, first_row=0):
    """Eq. 20 for every whole patch: an SVD and a Lyapunov solve each."""
    rows, columns = (n - PATCH + 1 for n in video.shape[1:])
    corners = reference_corners(video.shape[1:], "centre")
    A0, C0 = local_model(np.hstack([patch_at(video, *corner) for corner in corners]), order)
    signatures = np.empty((rows - first_row, columns, order))
    for row, column in np.ndindex(rows - first_row, columns):
        A, C = local_model(patch_at(video, first_row + row, column), order)
        joint = np.block([[A, np.zeros_like(A)], [np.zeros_like(A), A0]])
        outputs = np.hstack([C, C0])
        Q = solve_discrete_lyapunov(joint.T, outputs.T @ outputs)
        own, cross, other = Q[:order, :order], Q[:order, order:], Q[order:, order:]
        squares = eigvals(np.linalg.solve(own, cross) @ np.linalg.solve(other, cross.T)).real
        signatures[row, column] = np.sqrt(np.sort(squares.clip(0))[::-1])
    return signatures


def whole_patches(signatures):
    """The part of a signature map whose patches lie inside the frame."""
    return signatures[PATCH // 2 : -(PATCH // 2), PATCH // 2 : -(PATCH // 2)]
