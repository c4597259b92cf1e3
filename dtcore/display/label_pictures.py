"""Labels painted onto the pixels of a video."""

import numpy as np
from PIL import ImageColor

from dtcore.methods.checks import Array

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
TINT = 0.35


def as_rgb(video: Array) -> Array:
    """A ``(T, H, W, 3)`` uint8 copy of a video whose values run from 0 to 255."""
    levels = np.clip(video, 0, 255).astype(np.uint8)
    return levels if levels.ndim == 4 else np.repeat(levels[..., None], 3, axis=3)


def overlay_labels(video: Array, labels: Array) -> Array:
    """``video`` (0-255) as ``(T, H, W, 3)`` uint8, with every region but 0 tinted and outlined.

    ``labels`` is ``(H, W)`` or ``(T, H, W)``. For one frame, pass ``frame[None]``.
    """
    overlay = as_rgb(video)
    labels = np.broadcast_to(labels, overlay.shape[:3])
    colours = np.array([ImageColor.getrgb(colour) for colour in COLOURS])
    for frame, regions in zip(overlay, labels, strict=True):
        around = np.pad(regions, 1, mode="edge")
        sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
        outline = np.any([side != regions for side in sides], axis=0)
        inside = regions > 0
        weight = np.where(outline[inside], 1, TINT)[:, None]
        tints = colours[regions[inside].astype(int) % len(colours)]
        frame[inside] = (1 - weight) * frame[inside] + weight * tints
    return overlay
