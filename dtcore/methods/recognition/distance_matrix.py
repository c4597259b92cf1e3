"""The distance between every pair of models, a block at a time (Figs. 3 and 5)."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, product
from numbers import Real
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from dtcore.methods.blocks import in_parallel, serial_blas
from dtcore.methods.checks import Array, as_count, check_choice
from dtcore.methods.recognition.binet_cauchy import DISCOUNT
from dtcore.methods.recognition.binet_cauchy_block import binet_cauchy_block, binet_cauchy_group
from dtcore.methods.recognition.cepstrum import cepstral_distance
from dtcore.methods.recognition.divergences import (
    HORIZON,
    bhattacharyya_block,
    kl_block,
    processes,
)
from dtcore.methods.recognition.kernel_texture import check_kernel_textures, kernel_martin_block
from dtcore.methods.recognition.martin import martin_block, martin_group, uses_zeros
from dtcore.methods.recognition.systems import as_systems

Metric = str | Callable[[Any, Any], float]

DIVERGENCES = ("kl", "kl-state", "bhattacharyya", "bhattacharyya-state")
MODEL_METRICS = ("martin", "binet-cauchy", "cepstral", *DIVERGENCES, "kernel-martin")
MAX_PAIRS = 250_000_000  # 2 GB of distances
STATES_PER_BLOCK = 3200  # a block holds a few square arrays of this side, 80 MB each
VALUES_PER_BLOCK = STATES_PER_BLOCK**2


def distance_matrix(
    models: Iterable[Any],
    others: Iterable[Any] | None = None,
    *,
    metric: Metric = "martin",
    horizon: int | None = None,
    zeros: bool = True,
    discount: float = DISCOUNT,
    mean: bool = True,
    n_jobs: int | None = -1,
) -> Array:
    """The distances from each of ``models`` to each of ``others``, or to each other.

    Parameters
    ----------
    models, others
        Models with as many outputs, as `fit_models` gives; up to 250 million pairs.
    metric
        ``"martin"``, ``"binet-cauchy"`` (of order 1) or, for scalar models, ``"cepstral"``;
        ``"kl"`` (the mean of both directions) or ``"bhattacharyya"``, with ``"-state"`` added to
        compare states; ``"kernel-martin"``, for the models of `fit_kernel_texture`; or your own
        function of two models. Without ``others`` that is taken to be symmetric, and is called
        once for each pair.
    horizon
        As in `martin_distance`, `binet_cauchy_distance` and `kl_divergence`.
    zeros
        As in `martin_distance`. If any model has no ``K``, all are compared on ``(A, C)``.
    discount, mean
        As in `binet_cauchy_distance`.
    n_jobs
        How many blocks joblib runs at once: by default one thread for each core. Inside
        ``with joblib.parallel_config(backend="dask")`` the blocks go to the cluster.

    Returns
    -------
    (len(models), len(others)) array
        Without ``others`` it is exactly symmetric, with zeros on the diagonal.

    Examples
    --------
    >>> models = [dt.StateSpace(pole, pole, 1) for pole in (0.5, 0.6, 0.9)]
    >>> dt.distance_matrix(models)[0].round(2)
    array([0.  , 0.14, 0.87])
    """
    metric = checked_metric(metric, MODEL_METRICS)
    rows = _as_list(models, "models")
    columns = rows if others is None else _as_list(others, "others")
    if len(rows) * len(columns) > MAX_PAIRS:
        raise ValueError(
            f"{len(rows)} x {len(columns)} distances are above the limit of {MAX_PAIRS:,}; "
            "pass the models a part at a time, against others"
        )
    horizon = None if horizon is None else as_count(horizon, "horizon")
    models = rows if others is None else rows + columns
    prepare: Callable[..., Any]
    compare: Callable[..., Array]
    if metric in ("martin", "binet-cauchy"):
        models = as_systems(models)
        orders = np.array([len(system.A) for system in models])
        size = max(STATES_PER_BLOCK // (orders.max() + 1), 1)
    else:
        orders, size = np.zeros(len(models)), STATES_PER_BLOCK
    if metric == "martin":
        zeros = uses_zeros(models, zeros)
        prepare, compare = partial(martin_group, horizon=horizon, zeros=zeros), martin_block
        size = max(size // (5 if zeros else 1), 1)
    elif metric == "binet-cauchy":
        options: dict[str, Any] = {"discount": discount, "horizon": horizon, "mean": mean}
        # Measured from their average, the means are small and cancel without loss.
        origin = models[0].mean + sum(m.mean - models[0].mean for m in models) / len(models)
        prepare, compare = partial(binet_cauchy_group, origin=origin, **options), binet_cauchy_block
    elif metric in DIVERGENCES:
        name, _, space = str(metric).partition("-")
        models = processes(models, horizon or HORIZON, space or "image")
        orders = np.array([process.lags.shape[1] for process in models])
        side = orders.max() * len(models[0].lags)
        size = VALUES_PER_BLOCK // (orders.max() * max(len(models[0].mean), STATES_PER_BLOCK))
        size = max(min(size, VALUES_PER_BLOCK // side**2), 1)
        prepare, compare = list, kl_block if name == "kl" else bhattacharyya_block
    elif metric == "kernel-martin":
        check_kernel_textures(rows + columns)
        length = max(len(model.frames) for model in rows + columns)
        width = max(rows[0].frames[0].size, STATES_PER_BLOCK)
        size = max(VALUES_PER_BLOCK // (length * width), 1)
        prepare, compare = list, partial(kernel_martin_block, horizon=horizon)
    else:
        function = metric if callable(metric) else cepstral_distance
        prepare, compare = list, partial(_pair_by_pair, function)
    if metric != "binet-cauchy":  # which shares each block among the cores itself
        size = min(size, max(-(-len(columns) // max(effective_n_jobs(n_jobs), 2)), 32))

    def groups(first: int, count: int) -> list[tuple[Array, Any]]:
        """The places of some models of one order, and those models prepared, in turn."""
        own = orders[first : first + count]
        alike = [np.flatnonzero(own == order) for order in np.unique(own)]
        places = [part[at : at + size] for part in alike for at in range(0, len(part), size)]
        members = [[models[first + place] for place in part] for part in places]
        return list(zip(places, in_parallel(prepare, members)))

    left = groups(0, len(rows))
    if others is None:  # the half blocks are quick, and fill in at the end
        blocks = [*combinations(left, 2), *zip(left, left)]
    else:
        blocks = list(product(left, groups(len(rows), len(columns))))
    distances = np.zeros((len(rows), len(columns)))
    with serial_blas():
        run = Parallel(n_jobs if len(blocks) > 1 else 1, prefer="threads", return_as="generator")
        found = run(
            delayed(_compare)(compare, a, None if a is b else b) for (_, a), (_, b) in blocks
        )
        for block, ((i, _), (j, _)) in zip(found, blocks, strict=True):
            distances[np.ix_(i, j)] = block
            if others is None:
                distances[np.ix_(j, i)] = block.T
    return distances


def checked_metric(metric: Metric, choices: tuple[str, ...]) -> Metric:
    """``metric`` if it is a function or among ``choices``; an underscore may stand for a hyphen."""
    if callable(metric):
        return metric
    name = metric.replace("_", "-") if isinstance(metric, str) else metric
    check_choice(name, "metric", choices)
    return name


def _compare(compare: Callable[..., Array], rows: Any, columns: Any) -> Array:
    if columns is not None:
        return compare(rows, columns)
    upper = np.triu(compare(rows, rows), 1)
    return upper + upper.T


def _as_list(models: Iterable[Any], name: str) -> list[Any]:
    if not isinstance(models, Iterable):
        raise ValueError(f"{name} must be a list of models, got a {type(models).__name__}")
    if not (found := list(models)):
        raise ValueError(f"{name} is empty; give at least one model")
    return found


def _pair_by_pair(function: Callable[[Any, Any], float], rows: list, columns: list) -> Array:
    distances = np.zeros((len(rows), len(columns)))
    for i, j in np.ndindex(distances.shape):
        if rows is not columns or i < j:
            value = function(rows[i], columns[j])
            if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
                raise ValueError(
                    f"the metric must return a finite number, not negative, got {value!r}"
                )
            distances[i, j] = value
    return distances
