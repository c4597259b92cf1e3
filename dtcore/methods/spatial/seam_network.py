"""A small convolutional network that weighs the signs of a seam, each in the light of those nearby.

Context is what tells a seam from a codec's grid, and what carries it across a faint stretch.
``training/seams.py`` fits the weights.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink

WEIGHTS_FILE = Path(__file__).with_suffix(".npz")
LEVELS = 4  # each has half the resolution of the one before
STRIDE = 2 ** (LEVELS - 1)
STRIP_PIXELS = 4096  # convolved at a time, so that they stay in the processor's cache


class Operations(NamedTuple):
    """What the network does to a stack of maps. Training supplies versions with gradients."""

    convolve: Callable[[Any, Any, Any], Any]
    rectify: Callable[[Any], Any]
    halve: Callable[[Any], Any]
    double: Callable[[Any], Any]


@cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


def seam_odds(signs: Array) -> Array:
    """``(2, 2, H, W)`` log-odds: of a sharp seam and of any, right of each pixel and below it."""
    height, width = signs.shape[1:]
    padded = np.pad(signs, ((0, 0), (0, -height % STRIDE), (0, -width % STRIDE)))
    return network(padded, _weights(), NUMPY)[:, :height, :width].reshape(2, 2, height, width)


def network(signs: Any, weights: Mapping[str, Any], do: Operations) -> Any:
    """A U-Net: each level corrects its maps, consults the coarser level, and corrects again."""

    def layer(maps: Any, name: str) -> Any:
        return do.convolve(maps, weights[name], weights[f"{name} bias"])

    def refined(maps: Any, level: int) -> Any:
        maps = maps + do.rectify(layer(maps, f"down {level}"))
        if level + 1 < LEVELS:
            coarse = refined(layer(do.halve(maps), f"into {level + 1}"), level + 1)
            maps = maps + do.double(layer(coarse, f"out of {level + 1}"))
        return maps + do.rectify(layer(maps, f"up {level}"))

    return layer(refined(do.rectify(layer(signs, "first")), 0), "last")


def convolve(maps: Array, kernels: Array, bias: Array) -> Array:
    """Correlate ``(in, H, W)`` maps, zero outside, with ``(out, in, k, k)`` kernels."""
    count, _, size, _ = kernels.shape
    height, width = maps.shape[1:]
    if size == 1:
        mixed = kernels[:, :, 0, 0] @ maps.reshape(len(maps), -1)
        mixed += bias[:, None]
        return mixed.reshape(count, height, width)
    reach, wide = size // 2, width + size - 1
    # In flattened rows, a shift in any direction is one slice.
    flat = np.pad(maps, ((0, 0), (reach, reach + 1), (reach, reach))).reshape(len(maps), -1)
    matrix = kernels.transpose(3, 0, 2, 1).reshape(size * count, -1)
    result = np.empty((count, height * wide), np.float32)

    def fill(start: int) -> None:
        strip = result[:, start : start + STRIP_PIXELS]
        length = strip.shape[1]
        rows = [flat[:, start + k * wide :][:, : length + size - 1] for k in range(size)]
        columns = (matrix @ np.concatenate(rows)).reshape(size, count, -1)
        strip[:] = sum((columns[k, :, k : k + length] for k in range(size)), bias[:, None])

    in_parallel(fill, range(0, height * wide, STRIP_PIXELS))
    return result.reshape(count, height, wide)[:, :, :width]


NUMPY = Operations(
    convolve,
    rectify=lambda maps: np.maximum(maps, 0),
    halve=lambda maps: shrink(maps, 2),
    double=lambda maps: maps.repeat(2, axis=2).repeat(2, axis=1),
)
