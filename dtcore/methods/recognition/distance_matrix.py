"""The distance between every pair of models, a block at a time (Figs. 3 and 5)."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from dtcore.methods.blocks import in_parallel, serial_blas
from dtcore.methods.checks import Array, as_count, check_choice
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.recognition.binet_cauchy import DISCOUNT
from dtcore.methods.recognition.binet_cauchy_block import binet_cauchy_block, binet_cauchy_group
from dtcore.methods.recognition.cepstrum import cepstral_distance
from dtcore.methods.recognition.martin import martin_systems
from dtcore.methods.recognition.martin_block import martin_block, martin_group
from dtcore.methods.recognition.observability import Model, check_comparable

MODEL_METRICS = ("martin", "binet-cauchy", "cepstral")
MAX_PAIRS = 250_000_000  # 2 GB of distances
STATES_PER_BLOCK = 3200  # a block holds a few square arrays of this side, 80 MB each


def distance_matrix(
    models: Iterable[Model],
    others: Iterable[Model] | None = None,
    *,
    metric: str = "martin",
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
        Models with outputs of one shape, as `fit_models` gives; up to 250 million pairs.
    metric
        ``"martin"``, ``"binet-cauchy"`` (of order 1) or, for scalar models, ``"cepstral"``.
    horizon
        As in `martin_distance` and `binet_cauchy_distance`.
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
    """
    metric = metric_name(metric, MODEL_METRICS)
    rows = _as_list(models, "models")
    columns = rows if others is None else _as_list(others, "others")
    if len(rows) * len(columns) > MAX_PAIRS:
        raise ValueError(
            f"{len(rows)} x {len(columns)} distances are above the limit of {MAX_PAIRS:,}; "
            "pass the models a part at a time, against others"
        )
    horizon = None if horizon is None else as_count(horizon, "horizon")
    everything = rows if others is None else rows + columns
    check_comparable(everything)
    order = max(model.order for model in everything)
    size = max(STATES_PER_BLOCK // (order + 1), 1)

    prepare: Callable[..., Any]
    compare: Callable[..., Array]
    if metric == "martin":
        zeros = zeros and all(isinstance(model, StateSpace) for model in everything)
        martin_systems(list({model.order: model for model in everything}.values()), zeros)
        prepare = partial(martin_group, order=order, horizon=horizon, zeros=zeros)
        compare = martin_block
        # Enough blocks to share between cores, but none too small to be worth starting.
        share = -(-len(columns) // max(effective_n_jobs(n_jobs), 2))
        size = max(min(size // (1 + zeros), max(share, 32)), 1)
    elif metric == "binet-cauchy":
        options: dict[str, Any] = {"discount": discount, "horizon": horizon, "mean": mean}
        # Measured from their average, the means are small and cancel without loss.
        origin = rows[0].mean + sum(m.mean - rows[0].mean for m in everything) / len(everything)
        prepare = partial(binet_cauchy_group, order=order, origin=origin, **options)
        compare = binet_cauchy_block
    else:
        prepare, compare = list, _cepstral_block

    def groups(part: list[Model]) -> dict[int, Any]:
        starts = range(0, len(part), size)
        prepared = in_parallel(prepare, [part[start : start + size] for start in starts])
        return dict(zip(starts, prepared, strict=True))

    left = groups(rows)
    right = left if others is None else groups(columns)
    corners = [(i, j) for i in left for j in right if others is not None or i <= j]
    corners.sort(key=lambda corner: corner[0] == corner[1])  # the quick blocks fill in at the end
    n_jobs = n_jobs if len(corners) > 1 else 1
    distances = np.zeros((len(rows), len(columns)))
    with serial_blas():
        blocks = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(compare)(left[i], None if left[i] is right[j] else right[j]) for i, j in corners
        )
        for block, (i, j) in zip(blocks, corners, strict=True):
            if left[i] is right[j]:
                block = np.triu(block, 1) + np.triu(block, 1).T
            distances[i : i + size, j : j + size] = block
            if others is None:
                distances[j : j + size, i : i + size] = block.T
    return distances


def metric_name(metric: str, choices: tuple[str, ...]) -> str:
    """``metric`` if it is among ``choices``; an underscore may stand for the hyphen."""
    name = metric.replace("_", "-") if isinstance(metric, str) else metric
    check_choice(name, "metric", choices)
    return name


def _as_list(models: Iterable[Model], name: str) -> list[Model]:
    if not isinstance(models, Iterable):
        raise ValueError(f"{name} must be a list of models, got a {type(models).__name__}")
    if not (found := list(models)):
        raise ValueError(f"{name} is empty; give at least one model")
    return found


def _cepstral_block(rows: list[StateSpace], columns: list[StateSpace] | None) -> Array:
    return np.array([[cepstral_distance(a, b) for b in columns or rows] for a in rows])
