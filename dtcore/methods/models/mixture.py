"""Mixtures of dynamic textures: clustering clips by EM (Chan and Vasconcelos, 2005)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_video
from dtcore.methods.frames import shrink, to_gray
from dtcore.methods.models.observations import as_observations
from dtcore.methods.models.refinement import refine_texture
from dtcore.methods.models.texture import TextureModel
from dtcore.methods.models.texture_fit import fit_texture
from dtcore.methods.pca import principal_components
from dtcore.methods.recognition.local_statistics import SMALLEST_SIDE, local_statistics

ORDER = 50
REACH = 6  # a link between two clips weakens by a factor of e for this many clips that are nearer
NEGLIGIBLE = 1e-6  # a clip with less probability is left out of a model's M step
TOLERANCE = 1e-3  # the gain in log-likelihood, for each value, at which EM stops


@dataclass(frozen=True, eq=False)
class Mixture:
    """Dynamic textures, and the clips that each explains.

    Attributes
    ----------
    models : tuple of TextureModel
    weights : (n_models,) array
        The prior probability of each model.
    probabilities : (n_clips, n_models) array
        The posterior probability of each model, given each clip.
    labels : (n_clips,) array
        The most probable model of each clip.
    log_likelihood : array
        That of all the clips (equalised), at the start and after each iteration. It never falls.

    Examples
    --------
    >>> clips = np.random.default_rng(0).normal(size=(4, 10, 5, 5))
    >>> dt.fit_mixture(clips, 2, order=1).probabilities.shape
    (4, 2)
    """

    models: tuple[TextureModel, ...]
    weights: Array
    probabilities: Array
    labels: Array
    log_likelihood: Array


@serial_blas()
def fit_mixture(
    clips: Iterable[ArrayLike],
    n_models: int,
    order: int | None = None,
    *,
    n_iter: int = 5,
    start: ArrayLike | None = None,
) -> Mixture:
    """Group clips by their dynamics, and fit one dynamic texture to each group, by EM.

    Each clip first loses its own mean frame, and all are brought to their average brightness and
    variance, so that only the motion counts.

    Parameters
    ----------
    clips
        Videos or patches with one frame shape, each of at least 4 frames.
    n_models
        At most the number of clips.
    order
        The states in each model. By default 50, or fewer for small clips. With fewer, EM moves
        clips more freely, which helps if they show one view and hurts if they were cut from
        different places.
    n_iter
        The most iterations.
    start
        A first label for each clip. By default, clips whose small blocks of pixels change alike
        start together. EM only climbs to the nearest peak, so the start matters.

    Returns
    -------
    Mixture
        The ``models``, and each clip's ``labels`` and ``probabilities``.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(6, 20, 8, 8))
    >>> found = dt.fit_mixture([*noise[:3], *noise[3:].cumsum(axis=2)], 2, order=2)
    >>> found.labels == found.labels[0]
    array([ True,  True,  True, False, False, False])
    """
    videos, dtype = _equalised(clips)
    n_models = as_count(n_models, "n_models", maximum=len(videos))
    n_iter = as_count(n_iter, "n_iter", minimum=0)
    labels = _first_labels(videos, n_models) if start is None else np.asarray(start)
    if labels.shape != (len(videos),) or set(labels.tolist()) != set(range(n_models)):
        raise ValueError(
            f"start must have a label for each of the {len(videos)} clips, and use every label "
            f"from 0 to {n_models - 1}, got {labels}"
        )
    groups = [[videos[i] for i in np.flatnonzero(labels == k)] for k in range(n_models)]
    if order is None:
        order = min(_highest_order(np.vstack(group)) for group in groups)
    # As one row each, since `fit_texture` takes a list of very narrow clips for colour frames.
    rows = [[video.reshape(len(video), 1, -1) for video in group] for group in groups]
    models = [fit_texture(group, order) for group in rows]
    shape = videos[0].shape[1:]
    models = [replace(model, mean=model.mean.reshape(shape), palette=None) for model in models]
    weights, history = np.array([len(group) / len(videos) for group in groups]), []
    while True:
        scores = [
            [model.filter(video).log_likelihood.sum() for model in models] for video in videos
        ]
        joint = np.log(weights) + scores
        evidence = logsumexp(joint, axis=1, keepdims=True)
        probabilities = np.exp(joint - evidence)
        history.append(evidence.sum())
        gain = history[-1] - history[-2] if len(history) > 1 else np.inf
        if len(history) > n_iter or gain < TOLERANCE * sum(video.size for video in videos):
            break
        weights = probabilities.mean(axis=0).clip(1e-300)
        models = [_refit(model, videos, shares) for model, shares in zip(models, probabilities.T)]
    textures = tuple(replace(model, dtype=dtype) for model in models)
    return Mixture(textures, weights, probabilities, joint.argmax(axis=1), np.array(history))


def _equalised(clips: Iterable[ArrayLike]) -> tuple[list[Array], np.dtype]:
    """The clips less their mean frames, at their average level and spread; and their dtype."""
    videos = []
    for index, clip in enumerate(clips):
        try:
            videos.append(as_video(clip, min_frames=4, varying=True))
        except ValueError as error:
            raise ValueError(f"clip {index}: {error}") from error
    if len(shapes := {video.shape[1:] for video in videos}) != 1:
        raise ValueError(f"give one or more clips with one frame shape, got {sorted(shapes)}")
    if videos[0][0].size < 5:
        raise ValueError(f"frames must have at least 5 values, got shape {videos[0].shape[1:]}")
    level = np.mean([video.mean(dtype=float) for video in videos])
    motions = [video - video.mean(axis=0, dtype=float) for video in videos]
    spreads = np.array([motion.std() for motion in motions])
    for motion, spread in zip(motions, spreads):
        motion *= spreads.mean() / spread
        motion += level
    return motions, np.result_type(*{video.dtype for video in videos})


def _highest_order(frames: Array) -> int:
    """`ORDER`, or half the rank of the frames, so that some noise is left to be measured."""
    most = min(2 * ORDER, len(frames) - 1, frames[0].size)
    return max(1, len(principal_components(frames, most).singular_values) // 2)


def _refit(model: TextureModel, videos: list[Array], shares: Array) -> TextureModel:
    """The M step of one model. One that explains no clip stays as it is."""
    members = np.flatnonzero(shares > NEGLIGIBLE)
    data = [as_observations(videos[i], model.frame_shape) for i in members]
    return refine_texture(model, data, 1, 0, shares[members]) if data else model


def _first_labels(videos: list[Array], n_models: int) -> Array:
    """Spectral clustering of a graph that links each clip to those most like it."""
    from scipy.cluster.hierarchy import cut_tree, ward
    from scipy.spatial.distance import pdist, squareform
    from scipy.stats import rankdata

    if n_models in (1, len(videos)):
        return np.arange(len(videos)) % n_models
    # Covariances and patterns count alike, and so do pixels and their 2 x 2 means.
    squares, spread = [], videos[0].std()
    for factor in 1, min(2, *videos[0].shape[1:3]):
        parts = zip(*(_change_statistics(shrink(video / spread, factor)) for video in videos))
        squares += [pdist(part, "sqeuclidean") for part in parts]
    # By rank, or a texture with two looks, such as near and far waves, would be cut in two.
    ranks = rankdata(squareform(sum(part / (part.mean() or 1) for part in squares)), axis=1)
    reach = min(REACH, len(videos) / n_models / 2)
    affinities = np.exp(-(ranks + ranks.T) / reach) + 1e-12
    np.fill_diagonal(affinities, 0)
    degrees = affinities.sum(axis=1)
    points = np.linalg.eigh(affinities / np.sqrt(np.outer(degrees, degrees)))[1][:, -n_models:]
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return cut_tree(ward(pdist(points)), n_models).ravel()


def _change_statistics(video: Array) -> tuple[Array, Array]:
    """The local covariance and patterns of the changes: unlike ``C``, alike at every place."""
    changes = np.diff(to_gray(video), axis=0)
    changes = np.pad(changes, [(0, max(0, SMALLEST_SIDE - n)) for n in changes.shape], "symmetric")
    # A trace of noise gives statistics to a clip whose changes are constant, such as a fade.
    return local_statistics(np.random.default_rng(0).normal(changes, 1e-9))[:2]
