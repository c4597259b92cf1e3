"""The default way to compare tracks: by how their channels move together at each rhythm.

The Martin distance compares the spectra of two fitted models. A few seconds of gait pin down
a model poorly, so this compares the spectra of the tracks themselves, in broad bands.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array
from dtcore.methods.frames import interpolation_matrix
from dtcore.methods.models.hankel import as_track

# Band centres in cycles per sample, about half an octave apart: wide enough that two people
# with slightly different cadences still overlap.
BANDS = np.geomspace(0.005, 0.5, 14)
SEGMENT = 1024
# The vector's length grows with the square of the number of channels.
MAX_CHANNELS = 400


def track_features(track: ArrayLike) -> Array:
    """Describe a track by a vector; similar motions are close in Euclidean distance.

    The vector has two parts. The square roots of the cross-spectral matrices say which
    channels carry the motion and with what phase between them. The log spectrum of each
    channel gives quiet channels and weak harmonics a say. Neither depends on the track's
    length, offset, steady drift or overall scale.

    Parameters
    ----------
    track : array_like, shape (T, p) or (T,)
        At least 8 samples. Tracks to be compared need the same channels and sampling rate.

    Returns
    -------
    ndarray, shape (14 * p * (p + 1),)
    """
    y = as_track(track, min_samples=8)
    p = y.shape[1]
    if p > MAX_CHANNELS:
        raise ValueError(
            f"the track has shape {y.shape}: {p} channels, above the limit of {MAX_CHANNELS}; "
            "keep fewer channels, and put time on the first axis"
        )
    spectra = _band_spectra(y)
    power = np.einsum("bii->bi", spectra).real
    # The floors keep a constant channel, or a track that only drifts, from amplifying rounding.
    total = power.sum() + 1e-20
    shapes = np.log(power / (power.sum(axis=0) + 1e-10 * total) + 0.01)

    values, vectors = np.linalg.eigh(spectra / total)
    roots = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.conj().transpose(0, 2, 1)
    # For Hermitian matrices, real plus imaginary part keeps every distance in half the space.
    coupling = roots.real + roots.imag
    return np.concatenate([2 * coupling.ravel(), shapes.ravel() / np.sqrt(shapes.size)])


def _band_spectra(y: Array) -> Array:
    """The ``(bands, p, p)`` cross-spectral matrices, averaged over segments of a long track."""
    frequencies = np.fft.rfftfreq(SEGMENT)
    weights = interpolation_matrix(BANDS, frequencies).T
    scale = np.max(y.max(axis=0).astype(float) - y.min(axis=0))
    spectra = np.zeros((len(BANDS), y.shape[1], y.shape[1]), complex)
    for segment in np.array_split(y, -(-len(y) // SEGMENT)):
        time = np.linspace(-1, 1, len(segment) + 2)[1:-1]
        motion = (segment - segment[0].astype(float)) / scale
        motion -= motion.mean(axis=0) + np.outer(time, time @ motion / (time @ time))
        transform = np.fft.rfft(motion * np.cos(np.pi / 2 * time)[:, None], SEGMENT, axis=0)
        for spectrum, weight in zip(spectra, weights, strict=True):
            inside = transform[weight > 0]
            spectrum += (inside.conj().T * weight[weight > 0]) @ inside
    return spectra / len(y)
