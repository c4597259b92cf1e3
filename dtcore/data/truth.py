"""Reading a user's ground truth: masks of regions, or a table of events."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.video_reading import iter_frames, video_info
from dtcore.methods.checks import Array, as_real
from dtcore.methods.frames import to_gray

MOST_COLOURS = 16  # a mask with more has been compressed, or has soft edges


def read_event_truth(path: FilePath, frames: range) -> Array:
    """The true event of each of ``frames``, from the columns ``event`` and ``first_frame``."""
    try:
        with Path(path).open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, restval="", skipinitialspace=True))
        events = sorted((int(row["first_frame"]), row["event"].strip()) for row in rows)
    except (KeyError, ValueError, csv.Error) as error:
        raise ValueError(
            f"{path} is not a table of events ({type(error).__name__}: {error}); it needs a "
            "header with the columns event and first_frame, in UTF-8, and a row for each shot"
        ) from error
    if not events or events[0][0] > frames[0]:
        raise ValueError(
            f"{path} gives no event for frame {frames[0]}; add a row that starts there"
        )
    starts, names = zip(*events, strict=True)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    labels = np.array([numbers[name] for name in names])
    return labels[np.searchsorted(starts, frames, side="right") - 1]


def read_mask_truth(
    path: FilePath,
    frames: range,
    whole: tuple[int, int],
    size: Sequence[int],
    crop: Sequence[int] | None = None,
) -> Array:
    """Labels of ``size``: ``(H, W)`` from a picture, or ``(T, H, W)`` for ``frames`` of a video.

    Masks have the ``whole`` frame's size, and are cropped as it is; or they have ``size``. Each
    colour is a region, and the darkest is 0.
    """
    if Path(path).suffix.lower() == ".npy":
        stored = np.load(path, mmap_mode="r") if Path(path).stat().st_size else np.empty(0)
        stored = as_real(stored, str(path))
        if stored.ndim not in (2, 3):
            raise ValueError(f"{path} has shape {stored.shape}; masks are (H, W) or (T, H, W)")
        stored = stored.reshape(-1, *stored.shape[-2:])
        count, shape = len(stored), stored.shape[1:]
    else:
        stored, info = None, video_info(path)
        count, shape = info.n_frames, info.size
    if shape not in (whole, tuple(size)):
        raise ValueError(f"{path} has frames of size {shape}, but the video's are {whole}")
    if count in (1, len(frames)):
        frames = range(count)
    elif count < frames.stop:
        raise ValueError(
            f"{path} has {count} masks; give one, or {frames.stop}: one for each frame"
        )

    top, left, height, width = crop if crop and shape == whole else (0, 0, *shape)
    # The nearest pixel, because an average of two labels is no label.
    rows = top + ((np.arange(size[0]) + 0.5) * height / size[0]).astype(int)
    columns = left + ((np.arange(size[1]) + 0.5) * width / size[1]).astype(int)
    if stored is None:
        masks = iter_frames(path, start=frames.start, stop=frames.stop)
    else:
        masks = iter(stored[frames.start : frames.stop])
    labels = _labels(np.array([mask[np.ix_(rows, columns)] for mask in masks]), stored is not None)
    return labels[0] if count == 1 else labels


def _labels(masks: Array, exact: bool) -> Array:
    values = masks
    if masks.ndim == 4:
        values = np.ravel_multi_index(tuple(np.moveaxis(masks, 3, 0)), (1 << 16,) * 3)
    colours = np.unique(values)
    if len(colours) > MOST_COLOURS and not exact:
        gray = to_gray(masks)
        return (gray > gray.max() / 2).astype(np.uint8)
    return np.searchsorted(colours, values).astype(np.min_scalar_type(len(colours)))
