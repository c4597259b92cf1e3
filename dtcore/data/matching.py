"""Reading clips so that they can be compared: with their channels in one order, at one rate."""

import warnings
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.clip_folders import is_track
from dtcore.data.tracks.reading import TrackInfo, read_tracks, track_info
from dtcore.data.tracks.table import words
from dtcore.data.video.suffixes import ARRAYS
from dtcore.methods.checks import Array
from dtcore.methods.resampling import resample, resample_video


def read_clips(
    paths: Iterable[FilePath], *, fps: float | None = None, **options: Any
) -> list[Array]:
    """Read tracks, or videos, as `DynamicsClassifier` and `fit_models` need them.

    All are resampled to one rate, and the columns of tracks are matched by name and put in the
    order of the first. Read training clips and queries in one call.

    Parameters
    ----------
    paths
        Files that `read_tracks` reads, or else files and folders that `read_video` reads.
    fps
        The samples or frames per second to resample to; by default the lowest among the files.
        A file that records no rate is taken to be at this one.
    **options
        For `read_tracks` or `read_video`. ``start`` and ``stop`` count each file's own frames.

    Returns
    -------
    sequence of arrays

    Examples
    --------
    >>> rows = np.c_[np.arange(20) / 10, np.random.default_rng(0).random((20, 2))]
    >>> np.savetxt("knee.csv", rows, delimiter=",", header="time,x,y", comments="")
    >>> dt.read_clips(["knee.csv"], fps=5)[0].shape
    (10, 2)
    """
    if isinstance(paths, str | Path) or not (files := [Path(p).expanduser() for p in paths]):
        raise ValueError(f"give a list of one or more files, got {paths!r}")
    if not are_tracks(files):
        from dtcore.data.video_reading import read_video, video_info

        strides = video_strides({path: video_info(path).fps for path in files}, fps)
        return [resample_video(read_video(path, **options), strides[path]) for path in files]
    choice = {name: value for name, value in options.items() if name != "interpolate"}
    infos = {path: track_info(path, **choice) for path in files}
    orders, strides = channel_orders(infos, options.get("columns")), track_strides(infos, fps)
    return [resample(read_tracks(p, **options)[:, orders[p]], strides[p]) for p in files]


def are_tracks(paths: Iterable[Path]) -> bool:
    """Whether these are tracks and not videos. A mixture is refused."""
    kinds = {is_track(path): path for path in paths}
    if len(kinds) > 1:
        raise ValueError(f"{kinds[True]} is a track and {kinds[False]} a video; give one kind")
    return True in kinds


def channel_orders(infos: Mapping[Path, TrackInfo], columns: Any) -> dict[Path, list[int]]:
    """Where each track has the channels of the first that names them all.

    Tracks without names go by position, as do unlike names if ``columns`` picked by position.
    """
    named = [path for path, info in infos.items() if all(info.columns)]
    first = next(iter(named or infos))
    wanted = list(map(words, infos[first].columns))
    asked = np.array([] if columns is None else columns, object).ravel()
    by_position = not all(isinstance(c, str) for c in asked)
    orders = {}
    for path, info in infos.items():
        names = list(map(words, info.columns))
        if sorted(names) == sorted(wanted) and len(set(names)) == len(names):
            orders[path] = list(map(names.index, wanted))
        elif names == wanted or (len(names) == len(wanted) and (by_position or path not in named)):
            orders[path] = list(range(len(names)))
        else:
            raise ValueError(
                f"the columns of {path} ({_described(info)}) cannot be matched with those of "
                f"{first} ({_described(infos[first])}); rename them, or choose with columns=, "
                "by name or by position"
            )
    if named and (unnamed := [path for path in infos if path not in named]):
        warnings.warn(
            f"{_some(unnamed)}: no column names, so taken to be in the order of {first}",
            stacklevel=3,
        )
    return orders


def track_strides(infos: Mapping[Path, TrackInfo], fps: float | None) -> dict[Path, Fraction]:
    """How many of each track's samples make one at the common rate."""
    rates = {path: info.fps for path, info in infos.items()}
    # A step of 1 only numbers the rows. Any other is a rate, in a unit that is not known.
    unclear = [p for p, info in infos.items() if not info.fps and info.step not in (None, 1)]
    if unclear and fps is None:
        if any(rates.values()) or len({words(info.clock or "") for info in infos.values()}) > 1:
            raise ValueError(
                f"the rate of {unclear[0]} is not known, as its time has no unit; head the "
                "column as in 'time (ms)', or give fps= to take it to be at that rate"
            )
        rates = {path: 1 / (info.step or 1) for path, info in infos.items()}  # in the same unit
    return _strides(rates, fps)


def video_strides(rates: Mapping[Path, float], fps: float | None) -> dict[Path, Fraction]:
    """How many of each video's frames make one at the common rate. Folders and arrays have none."""
    unknown = [path for path in rates if path.is_dir() or path.suffix.lower() in ARRAYS]
    return _strides({**rates, **dict.fromkeys(unknown)}, fps)


def _strides(rates: Mapping[Path, float | None], fps: float | None) -> dict[Path, Fraction]:
    if fps is not None and not 0 < fps < np.inf:
        raise ValueError(f"fps must be a positive number, got {fps!r}")
    known = [rate for rate in rates.values() if rate]
    common = fps or min(known, default=1)
    if known and common > 10 * min(known):
        raise ValueError(f"fps={fps} is over ten times the lowest rate, {min(known):.4g}")
    # Rates within 1%, such as 29.97 and 30, come out equal.
    strides = {p: Fraction((r or common) / common).limit_denominator(50) for p, r in rates.items()}
    if fps is None and known and (unknown := [path for path in rates if not rates[path]]):
        if max(strides.values()) > 1:
            raise ValueError(
                f"{_some(unknown)}: no rate is recorded, and the other files run from {common:.4g} "
                f"to {max(known):.4g} a second; give the missing rate as fps="
            )
        warnings.warn(
            f"{_some(unknown)}: no rate is recorded, so taken to be {common:.4g} a second like "
            "the others; fps= sets this",
            stacklevel=4,
        )
    return strides


def _described(info: TrackInfo) -> str:
    return ", ".join(info.columns) if all(info.columns) else f"{len(info.columns)} without names"


def _some(paths: list[Path]) -> str:
    return f"{paths[0]} and {len(paths) - 1} more" if len(paths) > 1 else str(paths[0])
