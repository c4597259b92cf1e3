"""What every kind of track file is read into, before its channels are chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dtcore.methods.checks import Array

# A column such as knee_x, "S1:LKNE_X", x3 or knee_x_mm: its joint, axis, and number or unit.
COORDINATE = re.compile(r"(?:(.+)[_. ])?([xyzXYZ])(_?\d+|[_ ]?[(\[].*|_(?:[mc]?m|px|deg|rad))?")


@dataclass(frozen=True)
class Table:
    """Values with NaN for gaps, and enough of their source to point at a cell."""

    values: Array  # (T, columns); dates and clock times are in seconds
    names: Sequence[str]  # one per column; empty where the file gives none
    rows: Array  # the file's row number of each sample, from 1
    fps: float | None = None  # as the file's header states it
    units: Sequence[str] = ()  # the header's last row, which is where units go
    text: dict[int, Array] = field(default_factory=dict)  # a column's non-numbers, or else ""
    dates: Sequence[int] = ()  # the columns of dates or clock times

    def cell(self, sample: int, column: int) -> str:
        """Where a value is, counted from 1 as in a spreadsheet."""
        name = self.names[column]
        named = f" ({name!r})" if name and not name.isdigit() else ""
        return f"row {self.rows[sample]}, column {column + 1}{named}"


def words(name: str) -> str:
    """A heading as lower-case words: ``"SampleTime (ms)"`` gives ``"sample time ms"``."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", parted.lower()))


def interpolated(values: Array, frames: Array) -> Array:
    """One channel at every frame, along straight lines between its finite ``values``."""
    known = np.isfinite(values)
    return np.interp(np.arange(frames[-1] + 1), frames[known], values[known])
