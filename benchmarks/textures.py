"""Fitting and synthesis."""

import warnings
from dataclasses import replace

import numpy as np
from pydmd import DMD
from sklearn.decomposition import PCA

import dtcore as dt
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.data.simulators import simulate
from tests.oracles.textures import centred, plain_frames, singular_values

ORDER, FRAMES = 50, 300
VIDEOS = {
    "320×240×150, n = 50": lambda: simulate("ocean", 150, (240, 320), seed=5, gray=True),
    "1020×760×150, n = 50": lambda: np.array(list(enlarged("river", 150, (760, 1020), 4))),
}


def by_svd(video):
    return np.linalg.svd(centred(video).T, full_matrices=False)[1][:ORDER]


def by_randomised_pca(video):
    pca = PCA(ORDER, svd_solver="randomized", random_state=0)
    return pca.fit(video.reshape(len(video), -1)).singular_values_


def by_dmd(video):
    with warnings.catch_warnings(action="ignore"):  # centring costs the data one rank
        return DMD(svd_rank=ORDER).fit(centred(video).T)


def fits_agree(video, model, theirs):
    exact = np.allclose(model.singular_values, singular_values(video)[:ORDER], rtol=1e-5, atol=0)
    if isinstance(theirs, DMD):  # its modes should span what ours do
        modes = theirs.modes / np.linalg.norm(theirs.modes, axis=0)
        return exact and np.median(np.linalg.norm(model.C.T @ modes, axis=0)) > 0.95
    return exact and np.allclose(model.singular_values, theirs, rtol=0.02)


def fitted(make_video):
    model = dt.fit_texture(make_video(), ORDER)
    return model, np.ascontiguousarray(model.C, float), np.resize(model.states, (FRAMES, ORDER))


def syntheses_agree(_, ours, theirs):
    spreads = [frames[:, ::8, ::8].std(axis=0).mean() for frames in (ours, theirs)]
    return ours.shape == theirs.shape and np.isclose(*spreads, rtol=0.15)


JOBS = [
    Job(
        name="Fit a texture",
        inputs=VIDEOS,
        ours=lambda video: dt.fit_texture(video, ORDER),
        peers={"NumPy SVD": by_svd, "scikit-learn PCA": by_randomised_pca, "PyDMD": by_dmd},
        agree=fits_agree,
        at_least=12,
        aim=25,
    ),
    Job(
        name="Synthesise 300 frames",
        inputs={label: lambda make=make: fitted(make) for label, make in VIDEOS.items()},
        # A fresh copy has nothing cached, so this is the cost of a first synthesis.
        ours=lambda data: replace(data[0]).synthesize(FRAMES, seed=0),
        peers={"one float64 product": lambda data: plain_frames(data[1], data[0].mean, data[2])},
        agree=syntheses_agree,
        at_least=2,
    ),
]
