"""Read a track from a file: choose its channels, and find or fill its gaps."""

import csv
import re
import shutil
import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.tracks.delimited import Table, read_delimited
from dtcore.methods.checks import Array, as_real

# Headings of columns that are not part of the motion, once reduced to lower-case words.
COUNTER = re.compile(
    r"(frames?|samples?|slices?|index|idx|row)( ?(no|nr|num|number|id|idx|index))?"
    r"|unnamed 0|(.* )?coords"
)
CLOCK = re.compile(
    r"(elapsed )?(t|time|time ?stamps?|date|date ?time|zeit|temps|tiempo|tempo|seconds?|secs?|ms)"
    r"( (in )?(s|secs?|seconds|ms|us|ns|elapsed|utc))?"
)
CONFIDENCE = re.compile(r"(.* )?(likelihood|confidence|conf|score|visibility|presence)( \d+)?")
MAX_FILLED_SAMPLES = 10**7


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
        all are kept but those that hold a time, an index, a tracker's confidence or words.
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
    """
    path = Path(path)
    try:
        if path.suffix.lower() == ".bvh":
            table = _read_bvh(path)
        elif path.suffix.lower() == ".npy":
            table = _read_npy(path)
        else:
            table = read_delimited(path, delimiter)
        clock = _clock_column(table)
        chosen = list(range(len(table.names))) if joints is None else _of_joints(table, joints)
        if columns is not None:
            chosen = _named(table, columns, chosen)
        elif joints is None:
            chosen = [column for column in chosen if _is_motion(table, column, clock)]
            if clock is not None and not any(table.names):
                warnings.warn(
                    f"{path.name}: the first column rises in even steps, so it was left out as "
                    "a time or an index; pass columns= to keep it",
                    stacklevel=2,
                )
        if not chosen:
            raise ValueError("no column of measurements is left; choose some with columns=")
        return as_real(_without_gaps(table, chosen, clock, interpolate), "the track")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot read a track from {path}: {error}") from error


def _read_bvh(path: Path) -> Table:
    from pybvh import read_bvh_file

    if path.suffix != ".bvh":  # pybvh refuses ".BVH"
        with TemporaryDirectory() as folder:
            return _read_bvh(shutil.copyfile(path, Path(folder, f"{path.stem}.bvh")))
    try:
        # The vertical plays no part in the positions, and naming it saves a search for it.
        motion = read_bvh_file(path, world_up="+y")
    except IndexError as error:
        raise ValueError("its BVH header is cut short") from error
    values = motion.joint_positions().reshape(motion.frame_count, -1)
    names = [f"{joint}_{axis}" for joint in motion.joint_names for axis in "xyz"]
    return Table(values, names, range(1, len(values) + 1), {})


def _read_npy(path: Path) -> Table:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3 or array.size == 0:
        raise ValueError(
            f"it holds {array.dtype} of shape {array.shape}, "
            "not real numbers of shape (T,), (T, p) or (T, joints, axes)"
        )
    values = np.asarray(array, dtype=float).reshape(len(array), -1)
    names = [str(column) for column in range(values.shape[1])]
    return Table(values, names, range(1, len(values) + 1), {})


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _clock_column(table: Table) -> int | None:
    """The column that counts frames, or else the one that tells the time, if there is one."""
    for pattern in (COUNTER, CLOCK):
        for column, name in enumerate(table.names):
            if pattern.fullmatch(_words(name)) and np.isfinite(table.values[:, column]).any():
                return column
    if table.names[0] or len(table.names) == 1:
        return None
    if any(table.names):
        return 0 if np.isfinite(table.values[:, 0]).any() else None
    if len(table.values) < 8:
        return None
    # With no header, a clock is a first column that rises evenly while the last does not.
    ends = table.values[:, [0, -1]]
    off_line = np.abs(ends - np.linspace(ends[0], ends[-1], len(ends))).max(axis=0)
    step = (ends[-1] - ends[0]) / (len(ends) - 1)
    return 0 if off_line[0] < 0.05 * step[0] and not off_line[1] <= 0.05 * abs(step[1]) else None


def _is_motion(table: Table, column: int, clock: int | None) -> bool:
    name = _words(table.names[column])
    if column == clock or any(kind.fullmatch(name) for kind in (COUNTER, CLOCK, CONFIDENCE)):
        return False
    if not np.isnan(table.values[:, column]).all():
        return True
    # Labels and margins are left out. A joint that was never found, or whose numbers have
    # units or thousands marks, stays so as to be reported.
    if column in table.text:
        return bool(re.fullmatch(r"[-+]?\d[\d.,'’\s]*[^\d]{0,4}", table.text[column][1]))
    if not any(table.names):
        return 0 < column < len(table.names) - 1
    return bool(name) and not re.fullmatch(r"notes?|comments?|remarks?", name)


def _of_joints(table: Table, joints: Iterable[str]) -> list[int]:
    found: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        if match := re.fullmatch(r"(.+)[_. ][xyzXYZ]", name):
            found.setdefault(match[1], []).append(column)
    chosen = []
    for joint in [joints] if isinstance(joints, str) else joints:
        if joint not in found:
            raise ValueError(f"it has no joint {joint!r}; its joints are {_listed(list(found))}")
        chosen += found[joint]
    return chosen


def _named(table: Table, columns: Iterable[int | str], among: list[int]) -> list[int]:
    names = [table.names[column] for column in among]
    chosen = []
    for column in columns if np.iterable(columns) and not isinstance(columns, str) else [columns]:
        is_position = isinstance(column, Integral) and not isinstance(column, bool)
        if isinstance(column, str) and names.count(column) == 1:
            chosen.append(among[names.index(column)])
        elif is_position and column in range(-len(among), len(among)):
            chosen.append(among[int(str(column))])
        else:
            raise ValueError(
                f"{column!r} does not pick one column; the positions are 0 to {len(among) - 1} "
                f"and the names are {_listed(names)}"
            )
    return chosen


def _listed(names: Sequence[str]) -> str:
    return ", ".join(filter(None, names)) or "not given"


def _cell(table: Table, sample: int, column: int) -> str:
    name = table.names[column]
    named = f" ({name!r})" if name and not name.isdigit() else ""
    return f"row {table.rows[sample]}, column {column + 1}{named}"


def _without_gaps(table: Table, chosen: list[int], clock: int | None, interpolate: bool) -> Array:
    for column in chosen if clock is None else [clock, *chosen]:
        if column in table.text:
            sample, cell = table.text[column]
            raise ValueError(
                f"{_cell(table, sample, column)} holds {cell!r}, not a plain number; "
                "write it without units or thousands marks, or leave it out with columns="
            )
    values = table.values.take(chosen, axis=1)
    known = np.isfinite(values)
    frames = _frame_numbers(table, clock, interpolate)
    if known.all() and frames[-1] == len(values) - 1:
        return values
    if not interpolate:
        sample, channel = np.argwhere(~known)[0]
        raise ValueError(
            f"there is a gap at {_cell(table, sample, chosen[channel])}; "
            "pass interpolate=True to fill gaps, or leave the column out with columns="
        )
    for column, present in zip(chosen, known.T, strict=True):
        if not present.any():
            raise ValueError(
                f"there is no value from {_cell(table, 0, column)} down; leave it out with columns="
            )
    every = np.arange(frames[-1] + 1)
    return np.column_stack(
        [np.interp(every, frames[ok], y[ok]) for y, ok in zip(values.T, known.T, strict=True)]
    )


def _frame_numbers(table: Table, clock: int | None, interpolate: bool) -> Array:
    """The frame of each row, from 0. Many trackers write no row when they lose their target."""
    consecutive = np.arange(len(table.values))
    if clock is None and table.empty_rows:
        if not interpolate:
            raise ValueError(
                f"row {table.empty_rows[0]} has only empty cells, which may be a gap; pass "
                "interpolate=True to fill it, or delete it if it is no sample"
            )
        return consecutive + np.searchsorted(table.empty_rows, table.rows)
    if clock is None or len(table.values) < 3 or not np.isfinite(table.values[:, clock]).all():
        return consecutive
    steps = np.diff(table.values[:, clock])
    # A coarse clock may repeat a time, but a repeated frame means several targets in one file.
    is_counter = COUNTER.fullmatch(_words(table.names[clock]))
    disordered = steps <= 0 if is_counter else steps < 0
    if disordered.any():
        raise ValueError(
            f"time does not advance at {_cell(table, int(disordered.argmax()) + 1, clock)}; "
            "a file holds one track, with its rows in order"
        )
    if not steps.all():
        return consecutive
    steps = steps / np.median(steps)
    # Anything under 1.75 steps is taken for a clock's jitter.
    skips = steps > 1.75
    frames = np.cumsum([0, *np.where(skips, steps.round(), 1)])
    if skips.any() and (not interpolate or frames[-1] > max(MAX_FILLED_SAMPLES, 2 * len(frames))):
        raise ValueError(
            f"there is a gap before {_cell(table, int(skips.argmax()) + 1, clock)}, where frames "
            f"are skipped; interpolate=True fills gaps, up to {MAX_FILLED_SAMPLES:,} frames"
        )
    return frames
