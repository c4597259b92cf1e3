"""Describing every clip of a corpus in the same way, so that the descriptions can be compared."""

from collections.abc import Callable, Iterable, Sized
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_real, as_video
from dtcore.methods.models.n4sid import n4sid
from dtcore.methods.models.texture_fit import fit_texture
from dtcore.methods.pca import principal_components
from dtcore.methods.recognition.distance_matrix import (
    MODEL_METRICS,
    Metric,
    checked_metric,
    distance_matrix,
)
from dtcore.methods.recognition.kernel_texture import fit_kernel_texture
from dtcore.methods.recognition.local_statistics import texture_features
from dtcore.methods.recognition.track_features import track_features

METRICS = ("auto", *MODEL_METRICS)
VIDEO = "a video"
VIDEO_ORDER, TRACK_ORDER = 20, 6


class ClipError(ValueError):
    """One clip of a corpus cannot be used. Its arguments are the clip's index and the reason."""

    def __str__(self) -> str:
        return f"clip {self.args[0]}: {self.args[1]}"


def fit_models(
    clips: Iterable[ArrayLike],
    order: int | None = None,
    *,
    kernel: bool = False,
    n_jobs: int | None = -1,
) -> list[Any]:
    """A model of each clip, all of one order, ready for `distance_matrix`.

    Parameters
    ----------
    clips
        Videos, which go to `fit_texture`, or tracks, which go to `n4sid`. Lengths may differ.
    order
        The number of states. Raising it keeps more detail, and needs longer clips. The default
        is 20 for videos and 6 for tracks, or the most that every clip allows if that is less.
    kernel
        Fit videos by `fit_kernel_texture`, for the metric ``"kernel-martin"``.
    n_jobs
        How many clips joblib fits at once: by default one thread for each core. Inside
        ``with joblib.parallel_config(backend="dask")`` the clips go to the cluster.

    Returns
    -------
    list
        The models, in the order of the clips.

    Examples
    --------
    >>> videos = np.random.default_rng(0).random((2, 12, 8, 8))
    >>> dt.fit_models(videos)[0]
    TextureModel(order=11, frame_shape=(8, 8))
    """
    clips = as_corpus(clips)
    if order is not None:
        fit = fit_kernel_texture if kernel else _fit
        return _for_each(partial(fit, order=as_count(order, "order")), clips, n_jobs)[0]
    models = _for_each(_fit_at_usual_order, clips, n_jobs)[0]
    orders = {model.order for model in models}
    if kernel or len(orders) > 1:
        return fit_models(clips, min(orders), kernel=kernel, n_jobs=n_jobs)
    return models


def clip_features(clips: Iterable[ArrayLike], *, n_jobs: int | None = -1) -> tuple[Array, str]:
    """A row of `texture_features` or `track_features` for each clip, and what the clips are."""
    vectors, kind = _for_each(_features, as_corpus(clips), n_jobs)
    return np.array(vectors), kind


def clip_distances(
    clips: Iterable[ArrayLike],
    *,
    metric: Metric = "auto",
    order: int | None = None,
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = -1,
) -> Array:
    """The distances between videos or tracks, with the options of `DynamicsClassifier`.

    Returns
    -------
    (N, N) array
        Symmetric, with zeros on the diagonal.

    Examples
    --------
    >>> from dtcore.methods.recognition import clip_distances
    >>> clip_distances(np.random.default_rng(0).random((3, 12, 8, 8))).shape
    (3, 3)
    """
    if (metric := checked_metric(metric, METRICS)) != "auto":
        models = fit_models(clips, order, kernel=metric == "kernel-martin", n_jobs=n_jobs)
        return distance_matrix(models, n_jobs=n_jobs, **matrix_options(metric, metric_params))
    from scipy.spatial.distance import pdist, squareform

    return squareform(pdist(clip_features(clips, n_jobs=n_jobs)[0]))


def matrix_options(metric: Metric, metric_params: dict[str, Any] | None) -> dict[str, Any]:
    """The arguments of `distance_matrix` for models that were fitted to clips."""
    if callable(metric):
        return {"metric": partial(metric, **metric_params or {})}
    # Zeros fitted to a short track are mostly noise.
    return {"metric": metric, "zeros": False, **(metric_params or {})}


def as_corpus(clips: Any) -> Any:
    """``clips`` with a length. A sequence that reads its clips on demand is left to do so."""
    if isinstance(clips, str) or not isinstance(clips, Iterable):
        raise ValueError(f"give a list of videos or of tracks, not a {type(clips).__name__}")
    if isinstance(clips, np.ndarray) and clips.shape[3:] == (3,):
        raise ValueError(f"got one colour video of shape {clips.shape}; give a list, as in [video]")
    corpus = clips if isinstance(clips, Sized) else list(clips)
    if len(corpus) == 0:
        raise ValueError("the list of clips is empty; give at least one video or track")
    return corpus


def _for_each(describe: Callable[[Array], Any], clips: Any, n_jobs: int | None) -> tuple[list, str]:
    with serial_blas():
        results = Parallel(n_jobs, prefer="threads")(
            delayed(_describe_one)(describe, index, clip) for index, clip in enumerate(clips)
        )
    descriptions, kinds = zip(*results, strict=True)
    for index, kind in enumerate(kinds):
        if kind != kinds[0]:
            raise ClipError(index, f"it is {kind} but the first is {kinds[0]}; all must be alike")
    return list(descriptions), kinds[0]


def _describe_one(describe: Callable[[Array], Any], index: int, clip: ArrayLike) -> tuple[Any, str]:
    try:
        array = as_real(clip, "the clip")
        description = describe(array)
    except ValueError as error:
        raise ClipError(index, str(error)) from error
    return description, VIDEO if array.ndim > 2 else f"a {array[0].size}-channel track"


def _features(clip: Array) -> Array:
    return texture_features(clip) if clip.ndim > 2 else track_features(clip)


def _fit(clip: Array, order: int) -> Any:
    return fit_texture(clip, order) if clip.ndim > 2 else n4sid(clip, order)


def _fit_at_usual_order(clip: Array) -> Any:
    length = len(np.atleast_1d(clip))
    if clip.ndim <= 2:
        return n4sid(clip, int(np.clip(length // 5, 1, TRACK_ORDER)))
    order = min(VIDEO_ORDER, length - 1)
    try:
        return fit_texture(clip, order)
    except ValueError:  # repeated frames or few pixels leave fewer components; or the clip is bad
        video = as_video(clip, min_frames=3, varying=True)
        return fit_texture(video, max(principal_components(video, order).states.shape[1], 1))
