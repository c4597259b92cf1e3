"""Reading a user's ground truth: masks of regions, or a table of events."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.video.suffixes import MOVIES
from dtcore.data.video_reading import iter_frames, video_info
from dtcore.methods.checks import Array, as_real

MOST_COLOURS = 16  # a mask with more has been compressed, or has soft edges
LOSSY = MOVIES | {".jpeg", ".jpg", ".webp"}
NOISE = 0.1  # compression moves a flat colour by less than this share of the mask's range
SMALLEST_REGION = 0.002  # of the flat pixels, unless its colour is far from every other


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
    pixels = np.array([mask[np.ix_(rows, columns)] for mask in masks])
    pixels = pixels.reshape(*pixels.shape[:3], -1)
    codes = _codes(pixels)
    colours = np.unique(codes)
    if stored is not None or (len(colours) <= MOST_COLOURS and not _is_lossy(Path(path))):
        labels = np.searchsorted(colours, codes).astype(np.min_scalar_type(len(colours)))
    else:
        labels = _nearest(pixels, _flat_colours(pixels, path))
    return labels[0] if count == 1 else labels


def _is_lossy(path: Path) -> bool:
    return any(
        file.suffix.lower() in LOSSY for file in (path.iterdir() if path.is_dir() else [path])
    )


def _codes(pixels: Array) -> Array:
    """One number for each colour along the last axis."""
    if pixels.shape[-1] == 1:
        return pixels[..., 0]
    return np.ravel_multi_index(tuple(np.moveaxis(pixels, -1, 0)), (1 << 16,) * 3)


def _flat_colours(masks: Array, path: FilePath) -> Array:
    """The colours of a compressed mask's regions: the modes of its flat areas, darkest first."""
    from scipy.ndimage import morphological_gradient

    values = masks.astype(np.float32)
    noise = NOISE * np.ptp(values, axis=(0, 1, 2)).max()
    is_flat = morphological_gradient(values, (1, 3, 3, 1)).max(axis=3) <= noise / 2
    _, firsts, counts = np.unique(_codes(masks[is_flat]), return_index=True, return_counts=True)
    colours = values[is_flat][firsts]
    modes: list[Array] = []
    away = np.full(len(colours), np.inf)  # from the nearest mode
    while len(modes) <= MOST_COLOURS and (left := counts * (away > noise)).any():
        mode = colours[left.argmax()]
        distance = np.abs(colours - mode).max(axis=1)
        is_large = left[distance <= noise].sum() >= SMALLEST_REGION * counts.sum()
        if is_large or away[left.argmax()] > 4 * noise:
            modes.append(mode)
            away = np.minimum(away, distance)
        else:  # a halo beside an edge
            counts[(distance <= noise) & (away > noise)] = 0
    if not 0 < len(modes) <= MOST_COLOURS or counts[away > noise / 3].sum() > counts.sum() / 10:
        raise ValueError(
            f"{path} does not consist of a few distinct, flat colours; save the mask as a PNG "
            f"with at most {MOST_COLOURS} colours, or as .npy"
        )
    if len(modes) == 1 and noise > 0:  # the object is too thin to be flat anywhere
        values = values.reshape(-1, values.shape[3])
        modes.append(values[np.abs(values - modes[0]).max(axis=1).argmax()])
    return np.array(sorted(modes, key=sum))


def _nearest(masks: Array, colours: Array) -> Array:
    distances = (np.square(mask[:, :, None] - colours).sum(axis=3) for mask in masks)
    return np.array([distance.argmin(axis=2).astype(np.uint8) for distance in distances])
