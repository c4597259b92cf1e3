"""Eqs. 23-24 as printed, signals that obey them, and other libraries' ways to find events."""

from itertools import combinations_with_replacement

import numpy as np


def switched_signal(coefficients, labels, noise=0.0, seed=0):
    """``y(t) = a_1 y(t-1) + ... + a_n y(t-n) + noise``, with the row ``labels[t]`` of ``a``."""
    rng, order = np.random.default_rng(seed), len(coefficients[0])
    y = rng.standard_normal(len(labels))
    for t in range(order, len(y)):
        y[t] = np.dot(coefficients[labels[t]], y[t - order : t][::-1]) + noise * y[t]
    return y


def literal_veronese(z, degree):
    return np.array([np.prod(factors) for factors in combinations_with_replacement(z, degree)])


def product_polynomial(normals):
    """The coefficients of ``∏ b · z``, by interpolation at random points."""
    points = np.random.default_rng(0).standard_normal((400, normals.shape[1]))
    embedded = np.array([literal_veronese(z, len(normals)) for z in points])
    return np.linalg.lstsq(embedded, np.prod(points @ normals.T, axis=1))[0]


def scenedetect_cuts(path):
    import scenedetect

    scenes = scenedetect.detect(str(path), scenedetect.ContentDetector())
    return [start.frame_num for start, _ in scenes[1:]]


def ruptures_cuts(video, n_cuts):
    """Its fastest exact search, told how many cuts there are, on three principal components."""
    import ruptures
    from sklearn.decomposition import PCA

    states = PCA(3, random_state=0).fit_transform(video.reshape(len(video), -1).astype(np.float32))
    return ruptures.KernelCPD(kernel="linear").fit(states).predict(n_bkps=n_cuts)[:-1]
