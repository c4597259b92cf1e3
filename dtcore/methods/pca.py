"""Principal components of a video (eqs. 4-5), without forming its SVD.

The frames are the rows of a ``T x m`` matrix ``Y``. The eigenvectors of the small Gram matrix
``Y Yᵀ`` are its singular vectors, and that matrix is a sum over blocks of pixels, so the video is
never copied or converted whole.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from dtcore.methods.blocks import over_blocks, serial_blas
from dtcore.methods.checks import Array

LARGEST_GRAM = 2500  # past this, the cubic cost of its eigenvectors shows
SMALL_VIDEO = 2_000_000  # values; below this, single precision saves little
# A Gram matrix squares the condition number. These are the smallest σₙ/σ₁ at which each
# precision still gives σₙ to better than 1e-5, and the level at which σₙ is rounding error.
SINGLE_FLOOR, DOUBLE_FLOOR, RANK_FLOOR = 1e-2, 1e-5, 1e-10


@dataclass(frozen=True)
class Components:
    """``frames ≈ mean + states @ basis.T``, with orthonormal columns in ``basis``."""

    mean: Array
    basis: Array
    states: Array
    singular_values: Array
    leftover: Array  # each pixel's sum of squares in the W of eq. 4


class _Centred:
    """The frames less their mean, turned so that rows are the short side, a block at a time."""

    def __init__(self, frames: Array, center: bool) -> None:
        self.by_pixel = frames.shape[0] <= frames.shape[1]
        self.matrix = frames if self.by_pixel else frames.T
        self.shape = (self.matrix.shape[0], self.matrix.shape[1])
        self.mean = np.zeros(frames.shape[1])
        self.dtype: Any = np.float64
        if center:
            # Bytes add up exactly in 32-bit integers, and several times faster than in floats.
            exact = np.int32 if frames.itemsize == 1 and len(frames) < 2**23 else np.float64
            self.mean = frames.sum(axis=0, dtype=exact) / len(frames)

    def blocks(self, share: list[slice]) -> Iterator[tuple[slice, Array]]:
        lossless = np.result_type(self.matrix.dtype, self.dtype)
        for columns in share:
            block = self.matrix[:, columns].astype(lossless)
            mean = self.mean[columns] if self.by_pixel else self.mean[:, None]
            block -= mean.astype(lossless)
            yield columns, block.astype(self.dtype, copy=False)

    def total(self, term: Callable[[Array], Array]) -> Array:
        """The sum of ``term(block)`` over all blocks, in double precision."""

        def add_up(share: list[slice]) -> Any:
            total: Any = np.float64(0)
            with np.errstate(over="ignore", invalid="ignore"):  # the caller checks
                for _, block in self.blocks(share):
                    total += term(block)
            return total

        return np.sum(over_blocks(add_up, self.shape), axis=0)

    def project(self, vectors: Array) -> Array:
        """``vectors.T @ matrix``."""
        rows = np.ascontiguousarray(vectors.T, self.dtype)
        product = np.empty((len(rows), self.shape[1]), self.dtype)

        def fill(share: list[slice]) -> None:
            for columns, block in self.blocks(share):
                np.matmul(rows, block, out=product[:, columns])

        over_blocks(fill, self.shape)
        return product

    def components(self, vectors: Array, values: Array) -> Components:
        """Eq. 5, ``C = U`` and ``X = Σ Vᵀ``, from ``Σ`` and either ``U`` or ``V``."""
        energies = np.square(values)
        if not self.by_pixel:
            leftover = self.total(lambda block: np.vecdot(block, block)) - vectors**2 @ energies
            return Components(
                self.mean, vectors, self.project(vectors).T.astype(float), values, leftover
            )
        rows = np.ascontiguousarray((vectors / values).T, self.dtype)
        images, leftover = np.empty((len(rows), self.shape[1]), self.dtype), np.empty(self.shape[1])

        def fill(share: list[slice]) -> None:
            for pixels, block in self.blocks(share):
                part = np.matmul(rows, block, out=images[:, pixels])
                kept = energies.astype(self.dtype) @ np.square(part)
                leftover[pixels] = np.einsum("tp,tp->p", block, block) - kept

        over_blocks(fill, self.shape)
        images.flags.writeable = False  # so that a model need not copy it
        return Components(self.mean, images.T, vectors * values, values, leftover)


def _leading(gram: Array, count: int) -> tuple[Array, Array]:
    """The square roots of the largest eigenvalues, and their eigenvectors."""
    size = len(gram)
    if not np.isfinite(gram).all():
        return np.zeros(count), np.eye(size, count)
    few = (size - count, size - 1) if 8 * count < size else None
    values, vectors = eigh(gram, subset_by_index=few, driver="evr" if few else "evd")
    return np.sqrt(values[::-1][:count].clip(0)), vectors[:, ::-1][:, :count]


def _by_gram(data: _Centred, count: int) -> tuple[Array, Array]:
    return _leading(data.total(lambda block: block @ block.T), count)


def _by_krylov(data: _Centred, count: int) -> tuple[Array, Array]:
    """Block Lanczos: the Gram matrix is only ever applied to a few vectors at a time."""
    size = data.shape[0]
    fresh = np.random.default_rng(0).standard_normal((size, min(count + 10, size)))
    space = images = np.empty((size, 0))
    values = np.zeros(count)
    while True:
        fresh = fresh[:, : size - space.shape[1]]
        for _ in range(2):  # once leaves rounding errors that the next step amplifies
            fresh = np.linalg.qr(fresh - space @ (space.T @ fresh))[0]
        probe = fresh.astype(data.dtype)
        space = np.hstack([space, fresh])
        fresh = data.total(lambda block: block @ (block.T @ probe))  # noqa: B023
        images = np.hstack([images, fresh])
        previous, (values, vectors) = values, _leading(space.T @ images, count)
        settled = np.allclose(values, previous, rtol=1e-6, atol=1e-7 * values[0])
        if settled or space.shape[1] >= min(size, max(LARGEST_GRAM, 3 * count)):
            return values, space @ vectors


def _by_qr(data: _Centred, count: int) -> tuple[Array, Array]:
    """Slower, but as accurate as an SVD however ill-conditioned the video is."""

    def triangle(share: list[slice]) -> Array:
        factor: Any = np.empty((0, data.shape[0]))
        for _, block in data.blocks(share):
            factor = np.linalg.qr(np.vstack([factor, block.T]), mode="r")
        return factor

    stacked = np.vstack(over_blocks(triangle, data.shape))
    _, values, vectors = np.linalg.svd(stacked, full_matrices=False)
    return values[:count], vectors[:count].T


def principal_components(
    video: Array,
    order: int,
    center: bool = True,
    choose: Callable[[Array], int] | None = None,
) -> Components:
    """The first ``order`` principal components, or fewer if the video has no more.

    ``choose`` is given those ``(T, order)`` states, and returns how many of them to keep.
    """
    data = _Centred(video.reshape(len(video), -1), center)
    count = min(order, *data.shape)
    attempts: list[tuple[Any, Any, float]] = [
        (_by_gram, np.float64, DOUBLE_FLOOR),
        (_by_qr, np.float64, 0),
    ]
    if data.shape[0] > LARGEST_GRAM:
        attempts = [(_by_krylov, np.float64, 0)]
    if video.size > SMALL_VIDEO:
        attempts.insert(0, (attempts[0][0], np.float32, SINGLE_FLOOR))

    with serial_blas():
        for method, data.dtype, floor in attempts:
            values, vectors = method(data, count)
            if data.dtype == np.float32 and not values[0] > 1e-10:
                continue  # overflowed or underflowed
            kept = count
            if choose and values[0] > 0:
                kept = choose(vectors * values if data.by_pixel else data.project(vectors).T)
            if values[kept - 1] >= floor * values[0]:
                break
        noise = DOUBLE_FLOOR / 10 if method is _by_krylov else RANK_FLOOR
        kept = int(np.count_nonzero(values[:kept] > noise * values[0]))
        values, vectors = values[:kept], vectors[:, :kept]
        # Singular vectors have no sign of their own; fix one so that results are repeatable.
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(kept)])
        return data.components(vectors, values)
