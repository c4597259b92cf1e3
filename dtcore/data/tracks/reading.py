"""Read a track from a file: its channels, its rate, and its gaps."""

import csv
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.tracks import channels
from dtcore.data.tracks.bvh import parse_bvh
from dtcore.data.tracks.clocks import Timing, clock_columns, is_named_as_clock, timing
from dtcore.data.tracks.delimited import parse_delimited
from dtcore.data.tracks.table import Table, interpolated
from dtcore.methods.checks import Array, as_real

PLAIN_TEXT = {".txt", ".dat"}  # which may as well hold notes
TRACKS = {".csv", ".tsv", ".trc", ".bvh"} | PLAIN_TEXT  # and a .npy array of a track's shape
MAX_FILLED_SAMPLES = 10**7


@dataclass(frozen=True)
class TrackInfo:
    """The facts of a track file.

    Attributes
    ----------
    columns : list of str
        The name of each channel that `read_tracks` gives, or ``""`` where the file has none.
    left_out : dict
        The other columns, by name or else by position from 0, and why each is left out.
    n_frames : int
        Its length, with any skipped frames.
    fps : float or None
        Samples per second, if the file records them.
    clock, step : str and float, or None
        The column that tells the time, and how far it moves in a frame, in its own unit.

    Examples
    --------
    >>> rows = np.c_[np.arange(20) / 10, np.random.default_rng(0).random((20, 2))]
    >>> np.savetxt("knee.csv", rows, delimiter=",", header="time,x,y", comments="")
    >>> list(dt.track_info("knee.csv").left_out)
    ['time']
    """

    columns: list[str]
    left_out: dict[str | int, str]
    n_frames: int
    fps: float | None
    clock: str | None
    step: float | None


def read_tracks(
    path: FilePath,
    *,
    columns: Iterable[int | str] | None = None,
    joints: Iterable[str] | None = None,
    interpolate: bool = False,
    delimiter: str | None = None,
) -> Array:
    """Read one track from delimited text, a ``.npy`` array or a ``.bvh`` motion capture.

    Parameters
    ----------
    path : str or Path
        Text has one row per sample, with or without a header. BVH gives the world position
        x, y, z of each joint, in the file's units, at every frame.
    columns : list of int or str, optional
        Columns to keep, in this order, by name or by position in the file, from 0. By default
        all are kept but those that hold a time, an index, a tracker's confidence or words;
        `track_info` names them.
    joints : list of str, optional
        Joints to keep, in this order. In text, ``"knee"`` stands for ``knee_x``, ``knee_y``
        and ``knee_z``. With both, ``columns`` counts among the columns of these joints.
    interpolate : bool
        Fill missing values and skipped frames along a straight line; a gap at either end takes
        the nearest value. Otherwise a gap is an error that gives its row and column.
    delimiter : str, optional
        The character between cells, if it cannot be told from the file.

    Returns
    -------
    ndarray of float64, shape (T, p)

    Examples
    --------
    >>> rows = np.c_[np.arange(20) / 10, np.random.default_rng(0).random((20, 2))]
    >>> np.savetxt("knee.csv", rows, delimiter=",", header="time,x,y", comments="")
    >>> dt.read_tracks("knee.csv").shape
    (20, 2)
    """
    with _naming(path):
        table, chosen, left_out, times = _open(Path(path), columns, joints, delimiter)
        guessed = [c for c in left_out if c == times.clock and not is_named_as_clock(table, c)]
        if guessed and columns is None and joints is None:
            warnings.warn(
                f"{Path(path).name}: the first column rises in even steps, so it was left out as "
                "a time or an index; pass columns= to keep it",
                stacklevel=2,
            )
        return as_real(_without_gaps(table, chosen, times, interpolate), "the track")


def track_info(
    path: FilePath,
    *,
    columns: Iterable[int | str] | None = None,
    joints: Iterable[str] | None = None,
    delimiter: str | None = None,
) -> TrackInfo:
    """The channels and rate of what `read_tracks` gives with these options, and what it omits.

    Returns
    -------
    TrackInfo

    Examples
    --------
    >>> rows = np.c_[np.arange(20) / 10, np.random.default_rng(0).random((20, 2))]
    >>> np.savetxt("knee.csv", rows, delimiter=",", header="time,x,y", comments="")
    >>> list(dt.track_info("knee.csv").columns)
    ['x', 'y']
    """
    with _naming(path):
        table, chosen, left_out, times = _open(Path(path), columns, joints, delimiter)
    return TrackInfo(
        columns=["" if table.names[c].isdigit() else table.names[c] for c in chosen],
        left_out={table.names[column] or column: why for column, why in left_out.items()},
        n_frames=int(times.frames[-1]) + 1,
        fps=times.fps and float(f"{times.fps:.4g}"),  # times are written to a few digits
        clock=None if times.clock is None else table.names[times.clock],
        step=times.step,
    )


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot read a track from {path}: {str(error).strip()}") from error


def _open(
    path: Path,
    columns: Iterable[int | str] | None,
    joints: Iterable[str] | None,
    delimiter: str | None,
) -> tuple[Table, list[int], dict[int, str], Timing]:
    """A file's table, the columns to keep, why the others are not kept, and the timing."""
    if path.suffix.lower() == ".npy":
        table, clocks = _read_npy(path), []
    else:
        # Only names and labels can hold anything but ASCII, so a stray byte costs no number.
        content = path.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in content:
            raise ValueError("it is not UTF-8 text; save it as CSV (UTF-8), .npy or .bvh")
        is_bvh = path.suffix.lower() == ".bvh"
        table = parse_bvh(content) if is_bvh else parse_delimited(content, delimiter)
        clocks = clock_columns(table)
    if clocks and np.isnan(table.values[:, clocks]).any():
        table = _without_empty_rows(table)  # the clock tells whether a frame is missing there
    channels.refuse_other_rows(table, any(np.diff(table.values[:, c]).all() for c in clocks))
    reasons = channels.unmeasured(table) | dict.fromkeys(clocks, "a time or an index")
    every = list(range(len(table.names)))
    chosen = every if joints is None else channels.of_joints(table, joints)
    if columns is not None:
        chosen = channels.picked(table, columns, chosen)
    elif joints is None:
        chosen = [column for column in every if column not in reasons]
    if not chosen:
        raise ValueError("no column of measurements is left; choose some with columns=")
    for column in sorted(table.text.keys() & {*clocks, *chosen}):
        sample = int(np.argmax(table.text[column] != ""))
        raise ValueError(
            f"{table.cell(sample, column)} holds {table.text[column][sample]!r}, not a plain "
            "number; write it without units or thousands marks, or leave it out with columns="
        )
    left_out = {c: reasons.get(c, "not asked for") for c in sorted(set(every) - set(chosen))}
    return table, chosen, left_out, timing(table, clocks)


def _read_npy(path: Path) -> Table:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3 or array.size == 0:
        raise ValueError(
            f"it holds {array.dtype} of shape {array.shape}, "
            "not real numbers of shape (T,), (T, p) or (T, joints, axes)"
        )
    values = np.asarray(array, dtype=float).reshape(len(array), -1)
    return Table(values, list(map(str, range(values.shape[1]))), np.arange(len(values)) + 1)


def _without_empty_rows(table: Table) -> Table:
    kept = np.any([~np.isnan(table.values).all(axis=1), *(t != "" for t in table.text.values())], 0)
    text = {column: cells[kept] for column, cells in table.text.items()}
    return replace(table, values=table.values[kept], rows=table.rows[kept], text=text)


def _without_gaps(table: Table, chosen: list[int], times: Timing, interpolate: bool) -> Array:
    values, skips = channels.measured(table, chosen), np.diff(times.frames) > 1
    is_too_long = times.frames[-1] > max(MAX_FILLED_SAMPLES, 2 * len(values))
    if times.clock is not None and skips.any() and (is_too_long or not interpolate):
        raise ValueError(
            f"there is a gap before {table.cell(int(skips.argmax()) + 1, times.clock)}, where "
            f"frames are skipped; interpolate=True fills gaps, up to {MAX_FILLED_SAMPLES:,} frames"
        )
    known = np.isfinite(values)
    if known.all() and not skips.any():
        return values
    if not interpolate:
        sample, channel = np.argwhere(~known)[0]
        is_lost = np.isfinite(table.values[sample, chosen[channel]])
        raise ValueError(
            f"there is a gap at {table.cell(sample, chosen[channel])}"
            f"{', where the confidence is 0' if is_lost else ''}; pass interpolate=True to fill "
            "gaps, delete the row if it is no sample, or leave the column out with columns="
        )
    if not known.any(axis=0).all():
        cell = table.cell(0, chosen[known.any(axis=0).argmin()])
        raise ValueError(f"there is no value from {cell} down; leave it out with columns=")
    return np.column_stack([interpolated(channel, times.frames) for channel in values.T])
