"""Reading a user's ground truth: masks of regions, or a table of events."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.video.frame_folders import frame_files
from dtcore.data.video.suffixes import MOVIES, PICTURES
from dtcore.data.video_reading import iter_frames, video_info
from dtcore.methods.checks import Array, as_real

UNSCORED = -1
# Background, shadow, outside the region of interest, an uncertain outline, and an object.
CDNET = {0: 0, 50: 0, 85: UNSCORED, 170: UNSCORED, 255: 1}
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
            f"{path} has {count} masks; give one, or {frames.stop}: one for each frame. For "
            "only some frames, give a folder of pictures with their frames' numbers"
        )

    if stored is None:
        masks = iter_frames(path, start=frames.start, stop=frames.stop)
    else:
        masks = iter(stored[frames.start : frames.stop])
    pixels = np.array([_resized(mask, whole, size, crop) for mask in masks])
    labels = _labels(pixels, Path(path), exact=stored is not None)
    return labels[0] if count == 1 else labels


def numbered_masks(path: FilePath, video: FilePath, frames: range) -> dict[int, Path]:
    """The pictures in a folder of masks, by the frame of ``video`` that each belongs to.

    A mask has its frame's number: that in the frame's file name, or for a movie its place from 0.
    Failing that, a full set is taken in order. The result is empty if ``path`` is no such folder.
    """
    folder = Path(path) / "groundtruth" if (Path(path) / "groundtruth").is_dir() else Path(path)
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in PICTURES]
    masks = {_number(file): file for file in files if re.search(r"\d", file.stem)}
    if len(masks) < max(len(files), 2):
        return {}
    if Path(video).is_dir():
        places = {_number(file): place for place, file in enumerate(frame_files(Path(video)))}
        if masks.keys() <= places.keys():
            return {places[number]: file for number, file in masks.items()}
    n_frames = video_info(video).n_frames
    if len(masks) >= n_frames or len(masks) == len(frames):
        return dict(enumerate(frame_files(folder), frames.start * (len(masks) == len(frames))))
    if Path(video).is_dir() or max(masks) >= n_frames:
        raise ValueError(
            f"the masks in {folder} are numbered {min(masks)} to {max(masks)}, and {video} lacks "
            "some of those frames; give each mask its frame's number, from 0 for a movie"
        )
    return masks


def read_numbered_truth(
    masks: dict[int, Path],
    frames: range,
    whole: tuple[int, int],
    size: Sequence[int],
    crop: Sequence[int] | None = None,
) -> Array:
    """``(T, H, W)`` labels from :func:`numbered_masks`, `UNSCORED` wherever they do not say."""
    times = [time for time in frames if time in masks]
    folder, pictures = masks[min(masks)].parent, []
    for time in times:
        picture = next(iter_frames(masks[time]))
        if (shape := picture.shape[:2]) not in (whole, tuple(size)):
            raise ValueError(f"{masks[time]} has size {shape}, but the video's frames are {whole}")
        pictures.append(np.broadcast_to(_resized(picture, whole, size, crop), (*size, 3)))
    truth = np.full((len(frames), *size), UNSCORED, np.int8)
    if times:
        pixels, rows = np.array(pictures), np.subtract(times, frames.start)
        if re.fullmatch(r"gt\d{6}", masks[times[0]].stem) and np.isin(pixels, list(CDNET)).all():
            truth[rows] = np.select([pixels[..., 0] == grey for grey in CDNET], [*CDNET.values()])
        else:
            truth[rows] = _labels(pixels, folder, exact=False)
    if truth.max() == UNSCORED:
        raise ValueError(
            f"{folder} scores no pixel of frames {frames[0]} to {frames[-1]}; its masks are for "
            f"frames {min(masks)} to {max(masks)}, counting from 0"
        )
    return truth


def _number(file: Path) -> int:
    return int(re.findall(r"\d+", "0 " + file.stem)[-1])


def _resized(
    mask: Array, whole: tuple[int, int], size: Sequence[int], crop: Sequence[int] | None
) -> Array:
    """``(*size, channels)``, by the nearest pixel, because an average of two labels is no label."""
    shape = mask.shape[:2]
    top, left, height, width = crop if crop and shape == whole else (0, 0, *shape)
    rows = top + ((np.arange(size[0]) + 0.5) * height / size[0]).astype(int)
    columns = left + ((np.arange(size[1]) + 0.5) * width / size[1]).astype(int)
    return mask[np.ix_(rows, columns)].reshape(*size, -1)


def _labels(pixels: Array, path: Path, exact: bool) -> Array:
    codes = _codes(pixels)
    colours = np.unique(codes)
    if exact or (len(colours) <= MOST_COLOURS and not _is_lossy(path)):
        return np.searchsorted(colours, codes).astype(np.min_scalar_type(len(colours)))
    return _nearest(pixels, _flat_colours(pixels, path))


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
