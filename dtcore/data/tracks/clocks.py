"""Which columns of a table tell the time, and the rate and the skipped frames that they show."""

import re
from dataclasses import dataclass

import numpy as np

from dtcore.data.tracks.table import COORDINATE, Table, interpolated, words
from dtcore.methods.checks import Array

SECONDS = dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0)
SECONDS |= dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3)
SECONDS |= dict.fromkeys(["us", "µs", "μs", "micros", "microseconds"], 1e-6)
SECONDS |= {"ns": 1e-9, "nanoseconds": 1e-9, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
# Headings that suggest a clock, as lower-case words. The values decide.
TIME = re.compile(
    r"\b(time|timestamps?|date|datetime|clock|elapsed|zeit|temps|tiempo|tempo)\b"
    rf"|^(t|(t )?({'|'.join(unit for unit in SECONDS if len(unit) > 1)})|t s)$"
)
COUNTER = re.compile(r"\b(frames?|samples?|slices?|index|idx|counter|coords)\b|^unnamed 0$|^row\b")
# These may as well be a temperature, a finger or a place in a picture.
AMBIGUOUS = re.compile(r"^(t|tempo|row|sample|slice)$|index")
SHORTEST_RAMP = 8  # fewer values may rise evenly by chance
JITTER = 1.75  # a step under this many usual ones skips no frame


@dataclass(frozen=True)
class Timing:
    """When a table's rows were sampled."""

    frames: Array  # the frame of each row, from 0
    clock: int | None = None  # the column that says so
    step: float | None = None  # from frame to frame, in the clock's own unit
    fps: float | None = None


def is_named_as_clock(table: Table, column: int) -> bool:
    """Whether a heading suggests a time or an index, as an empty first one does."""
    name = words(table.names[column])
    is_index = column == 0 and not name and any(table.names)
    return is_index or column in table.dates or bool(TIME.search(name) or COUNTER.search(name))


def clock_columns(table: Table) -> list[int]:
    """The columns that hold a time or an index."""
    clocks: list[int] = []
    headings = list(map(words, table.names))
    for column, values in enumerate(table.values.T):
        if not is_named_as_clock(table, column) or COORDINATE.fullmatch(table.names[column]):
            continue
        known = np.isfinite(values)
        is_clock = 2 * known.sum() > len(values) and _runs_one_way(values[known])
        if is_clock and AMBIGUOUS.search(headings[column]) and column not in table.dates:
            pace = table.values[:, clocks[0]] if clocks else np.arange(len(values))
            is_place = headings[column] == "row" and {"col", "column"} & set(headings)
            is_clock = not is_place and (column == 0 or _keeps_pace(values, pace))
        if is_clock:
            clocks.append(column)
    if clocks:
        return clocks
    # With no telling heading, clocks are the ramps at the left of a table that is not all ramps.
    for column, (name, values) in enumerate(zip(table.names, table.values.T, strict=True)):
        if COORDINATE.fullmatch(name) or not _is_ramp(values[np.isfinite(values)]):
            return list(range(column))
    return []


def _runs_one_way(values: Array) -> bool:
    """True also of a clock that restarts, or whose rows are out of order: those are refused."""
    steps = np.diff(values)
    up, down = np.sum(steps > 0), np.sum(steps < 0)
    return bool(3 * min(up, down) <= max(up, down)) or _is_ramp(np.sort(values))


def _keeps_pace(values: Array, clock: Array) -> bool:
    with np.errstate(all="ignore"):  # a constant has no correlation
        known = np.isfinite(values + clock)
        return bool(known.sum() > 1 and np.corrcoef(values[known], clock[known])[0, 1] > 0.999)


def _is_ramp(values: Array) -> bool:
    """Whether values rise in equal steps, but for rounding and a few skipped frames."""
    steps = np.diff(values)
    if len(values) < SHORTEST_RAMP or steps.min() <= 0:
        return False
    counts = np.rint(steps / np.median(steps))
    frames = np.r_[0, counts.cumsum()]
    off_line = (values - values[0]) / (values[-1] - values[0]) * frames[-1] - frames
    return bool(np.mean(counts == 1) >= 0.8 and np.abs(off_line).max() < 0.1)


def timing(table: Table, clocks: list[int]) -> Timing:
    """The rows' frames and rate, by the finest frame counter and the finest time."""
    ticks = {column: int(np.sum(np.diff(table.values[:, column]) > 0)) for column in clocks}
    moving = [c for c in sorted(clocks, key=lambda c: -ticks[c]) if np.nanstd(table.values[:, c])]
    time = next((column for column in moving if not _is_counter(table, column)), None)
    counter = next((column for column in moving if _is_counter(table, column)), None)
    found = Timing(np.arange(len(table.values)), fps=table.fps)
    # A counter that wraps round leaves the job to the time.
    if counter is not None and (time is None or ticks[counter] >= ticks[time]):
        found = _by_column(table, counter)
    if time is None:
        return found
    by_time = _by_column(table, time)
    # Beside numbered frames, a time that often leaps was stamped on arrival, or rounded.
    leaps = np.sum(np.diff(by_time.frames) > 1)
    is_rough = leaps > 1 + len(table.values) // 20 and counter is not None and table.names[counter]
    if is_rough or found.frames[-1] > by_time.frames[-1]:
        return _by_column(table, time, found.frames)
    return by_time


def _is_counter(table: Table, column: int) -> bool:
    name = words(table.names[column])
    if column in table.dates or TIME.search(name):
        return False
    return not np.nansum(table.values[:, column] % 1)


def _by_column(table: Table, column: int, frames: Array | None = None) -> Timing:
    """The timing that one clock gives. Many trackers write no row when they lose their target."""
    steps = np.diff(interpolated(table.values[:, column], np.arange(len(table.values))))
    is_counter = _is_counter(table, column)
    # A coarse clock may repeat a time, but a repeated frame means several targets in one file.
    if (disordered := steps <= 0 if is_counter else steps < 0).any():
        raise ValueError(
            f"time does not advance at {table.cell(int(disordered.argmax()) + 1, column)}; "
            "a file holds one track, with its rows in order"
        )
    ticks = np.flatnonzero(steps)
    tick = np.quantile(steps[ticks], 0.5, method="lower")
    if frames is None:
        skips = steps > JITTER * tick
        # A coarse clock's first and last ticks are seen only in part.
        whole = slice(ticks[0] + 1, ticks[-1] + 1) if len(ticks) > 2 and not steps.all() else ...
        step = steps[whole][~skips[whole]].mean()
        frames = np.r_[0, np.where(skips, np.rint(steps / step), 1).cumsum()]
    else:
        step = steps.sum() / frames[-1]
    unit = None if is_counter else _unit(table, column, tick)
    return Timing(frames, column, float(step), 1 / (step * unit) if unit else table.fps)


def _unit(table: Table, column: int, step: float) -> float | None:
    """A time's unit in seconds, if it can be told. A bare step of 40 may be in any."""
    heading = words(" ".join([table.names[column], *table.units[column : column + 1]]))
    stated = [SECONDS[word] for word in heading.split() if word in SECONDS]
    if column in table.dates:
        return 1
    if stated:
        return stated[-1]
    return 1 if step < 1 and (TIME.search(heading) or not heading) else None
