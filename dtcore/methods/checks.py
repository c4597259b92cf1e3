"""What counts as a video, a count or a choice. Each error names what was received."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Squares of larger values, summed over a video, overflow float64.
LARGEST_VALUE = 1e100
PICTURE_WIDTH = 32  # from here up, (H, W, 3) is a picture and not a video 3 pixels wide


def has_mask(values: Any) -> bool:
    """Whether a masked array, or a list of them, hides anything. `np.asarray` would unmask it."""
    if isinstance(values, list | tuple):
        return any(np.ma.is_masked(part) for part in values if isinstance(part, np.ndarray))
    return hasattr(values, "mask") and np.ma.is_masked(values)


def as_real(values: ArrayLike, name: str, largest_value: float = LARGEST_VALUE) -> Array:
    """``values`` as an array of finite real numbers, not copied if it is one already."""
    if has_mask(values):
        raise ValueError(f"{name} has masked values, which this cannot use; fill them first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has parts of mixed size; all must have one shape") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, got dtype {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype.kind == "f":
        # The extremes reveal NaN and infinity with no temporary as large as the input.
        largest = np.abs([float(array.min()), float(array.max())]).max()
        if not np.isfinite(largest):
            raise ValueError(f"{name} contains NaN or infinite values; fill or remove them first")
        if largest > largest_value:
            raise ValueError(f"{name} has values as large as {largest:.1e}; scale it below 1e100")
    return array


def as_video(
    video: ArrayLike, *, min_frames: int = 1, varying: bool = False, region: bool = False
) -> Array:
    """``video`` as a ``(T, H, W)`` or ``(T, H, W, 3)`` array, in its own dtype and not copied.

    With ``varying``, a video whose frames are all the same is refused. With ``region``, it may
    also be the ``(T, pixels)`` of a part of the frame.
    """
    array = as_real(video, "the video")
    if array.ndim == 4 and array.shape[3] == 4:
        raise ValueError(
            f"the video has shape {array.shape}, which looks like RGBA; "
            "drop the alpha channel with video[..., :3]"
        )
    if array.shape[2:] == (3,) and array.shape[1] >= PICTURE_WIDTH and len(array) > 1:
        raise ValueError(
            f"the video has shape {array.shape}, which looks like one colour picture; "
            "a video has shape (T, H, W) or (T, H, W, 3)"
        )
    if array.ndim not in (3, 3 - region) and array.shape[3:] != (3,):
        raise ValueError(f"a video has shape (T, H, W) or (T, H, W, 3), got {array.shape}")
    if len(array) < min_frames:
        raise ValueError(f"too few frames: the video has {len(array)}, this needs {min_frames}")
    if varying and all(np.array_equal(frame, array[0]) for frame in array[:0:-1]):
        raise ValueError("the video is constant: every frame is the same, so it has no dynamics")
    return array


def as_count(value: Any, name: str, *, minimum: int = 1, maximum: int | None = None) -> int:
    """``value`` as an ``int`` from ``minimum`` to ``maximum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, got {value!r}")
    if maximum is not None and int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum}, got {value!r}")
    return int(value)


def as_positive(value: Any, name: str) -> float:
    """``value`` as a positive ``float``, moderate enough to multiply or divide by."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 1e-30 <= float(value) <= 1e30:
        raise ValueError(f"{name} must be a positive number, from 1e-30 to 1e30, got {value!r}")
    return float(value)


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    """Refuse a ``value`` that is not among ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def as_matrix(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """``value`` as a read-only float64 copy of this shape. A row or a column may be flat."""
    array = np.array(as_real(value, name), dtype=float)
    # A row or a column is unambiguous however it is nested, but a matrix may be transposed.
    is_vector = array.ndim < 2 or len(shape) == 1
    if array.shape != shape and not (
        is_vector and array.squeeze().shape == tuple(size for size in shape if size > 1)
    ):
        raise ValueError(
            f"{name} must have shape {shape}, got {array.shape}: with n states and p outputs, "
            "A is (n, n) and C is (p, n)"
        )
    array.flags.writeable = False
    return array.reshape(shape)
