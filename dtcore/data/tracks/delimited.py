"""Delimited text: finding how a table is laid out, so that pandas can read it."""

import csv
import re
import warnings
from collections import Counter
from io import BytesIO
from typing import Any

import numpy as np

from dtcore.data.tracks.header import (
    ERROR_CELL,
    MISSING,
    NUMBER,
    Rows,
    column_names,
    header_length,
    stated_rate,
)
from dtcore.data.tracks.table import Table
from dtcore.methods.checks import Array

COMMENT = re.compile(rf"^(?!{ERROR_CELL.pattern})#(.*)", re.MULTILINE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
DATE = re.compile(r"\d:\d\d|\d+([-/.])\w+\1\d|[A-Z][a-z]{2,8} (\d\d?, )?\d{4}\b")
TOP_ROWS = 100  # the layout is worked out from these


def parse_delimited(content: str, delimiter: str | None) -> Table:
    """Every column of a table, leaving out titles, comments and blank lines."""
    import pandas as pd

    text = (COMMENT.sub("", content) if "#" in content else content).rstrip("\n")
    lines = text.split("\n", TOP_ROWS)[:TOP_ROWS]
    separator = delimiter or _delimiter(lines)
    if len(separator) != 1:
        raise ValueError(f"delimiter must be one character, got {delimiter!r}")
    top = _rows(lines, separator)
    start = header_length(top)
    header, data = top[:start], [row for row in top[start:] if any(row)]
    if not data:
        raise ValueError(f"it has no row of numbers among its first {start} rows")
    if not delimiter and separator == ",":
        _refuse_split_decimals(header, data)
    width = Counter(map(len, data)).most_common(1)[0][0]
    comments = _rows(COMMENT.findall("\n".join(content.split("\n", start)[:start])), separator)
    header = [row for row in header if any(row)] or [r for r in comments[-1:] if len(r) == width]
    if header and len(header[-1]) == width - 1 > 1 and all(row[-1] for row in data):
        header[-1].insert(0, "")  # R leaves its row names without a heading.

    decimal = "," if _has_decimal_commas(data, separator, text) else "."
    frame = pd.read_csv(
        BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        decimal=decimal if decimal != separator else ".",
        skiprows=start,
        names=range(max(map(len, top[start:] + header[-1:]))),
        na_values=MISSING,
        skipinitialspace='"' in text,  # only a quote needs it, and it slows pandas
        skip_blank_lines=False,  # so that rows keep their numbers
        low_memory=False,
    )
    texts, dates = {}, []
    for column in np.flatnonzero([dtype.kind not in "iuf" for dtype in frame.dtypes]).tolist():
        cells = frame[column].fillna("").astype(str)
        _refuse_quoted_rows(cells, column, start, separator)
        cells = cells.str.strip().mask(lambda stripped: stripped.isin(MISSING))
        if DATE.search(next(iter(cells.dropna()), "")):
            frame[column] = _seconds(cells)
            dates.append(column)
        else:
            # Beside decimal commas a point would mark thousands: swapping them gets it refused.
            marks = str.maketrans("−,.", "-.," if decimal == "," else "-,.")
            frame[column] = pd.to_numeric(cells.str.translate(marks), errors="coerce")
        if (unread := cells.where(frame[column].isna())).notna().any():
            texts[column] = unread.fillna("").to_numpy()

    values = frame.to_numpy(float)
    is_filled = ~np.isnan(values)
    for column, unread in texts.items():
        is_filled[:, column] |= unread != ""
    samples = _samples(is_filled.any(axis=1), text, start, separator)
    width = max(width, *map(len, header[-1:] or [[]]))
    if is_filled[:, width:].any():
        sample, extra = np.argwhere(is_filled[:, width:])[0]
        raise ValueError(
            f"row {start + sample + 1} has {width + extra + 1} cells, the others have {width}"
        )
    return Table(
        values[samples, :width],
        column_names(header, width),
        rows=np.arange(len(values))[samples] + start + 1,
        fps=stated_rate(top[:start] + comments),
        units=header[-1] if header else (),
        text={column: unread[samples] for column, unread in texts.items()},
        dates=dates,
    )


def _rows(lines: list[str], separator: str) -> Rows:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return [[cell.replace("\n", " ").strip() for cell in cells] for cells in reader]


def _delimiter(lines: list[str]) -> str:
    """The first mark that most rows have. `csv.Sniffer` is misled by titles and decimal commas."""
    lines = list(filter(str.strip, lines))
    data = lines[len(lines) // 2 :][-10:]
    for mark in "\t;|,":
        if 2 * sum(mark in line for line in data) > len(data):
            spaced_decimals = mark == "," and re.search(r"\d,\d+ +-?\d+,\d", data[-1])
            return " " if spaced_decimals and ":" not in data[-1] else mark
    return " "


def _has_decimal_commas(data: Rows, separator: str, text: str) -> bool:
    """Whether commas mark decimals. If they may mark thousands, they are refused later."""
    commas = [cell for row in data for cell in row if "," in cell and NUMBER.fullmatch(cell)]
    if not all(map(THOUSANDS.fullmatch, commas)):
        return True
    if separator != ";" or "," not in text:
        return False
    return not any(re.fullmatch(r"-?\d*\.\d+", cell) for row in data for cell in row)


def _refuse_split_decimals(header: Rows, data: Rows) -> None:
    lines = [line for line in map(",".join, data) if line not in MISSING]
    if all(re.fullmatch(r"-?\d+(,\d+)?([eE][-+]?\d+)?", line) for line in lines):
        split = [line for line in lines if "," in line]
        has_one_name = bool(header) and len(header[-1]) == 1
        if split and (has_one_name or any(re.search(r",0\d", line) for line in split)):
            raise ValueError(
                f"{split[0]!r} may be one number with a decimal comma or two numbers; "
                "pass delimiter=';' for one, or delimiter=',' for two"
            )


def _refuse_quoted_rows(cells: Any, column: int, start: int, separator: str) -> None:
    """A stray quote, such as a ditto mark, would swallow the rows down to the next one."""
    for sample, cell in cells[cells.str.contains("\n")].items():
        for row in _rows(cell.replace('"', "").split("\n")[min(column, 1) :], separator):
            if len(row) > max(column, 1) and any(map(NUMBER.fullmatch, row)):
                raise ValueError(
                    f"row {start + sample + 1} opens a quote around what may be another row, "
                    f"{separator.join(row)!r}; remove the quote, or the line break"
                )


def _samples(is_filled: Array, text: str, start: int, separator: str) -> Any:
    """The rows to keep. pandas saves a lost sample as ``,,`` or ``""``: not as a blank line."""
    if is_filled.all():
        return slice(None)
    lines = text.split("\n")[start:]
    rows = _rows(lines, separator)
    last = max(index for index, row in enumerate(rows) if any(row))
    return [i for i in range(last + 1) if len(rows[i]) > 1 or any(rows[i]) or '""' in lines[i]]


def _seconds(cells: Any) -> Any:
    """Dates or clock times, in seconds from the earliest."""
    import pandas as pd

    cells = cells.str.replace(r"(?<=:\d\d),(?=\d)", ".", regex=True)
    parts = cells.str.extract(r"^(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)$").astype(float)
    if parts[2].notna().any():
        seconds = 3600 * parts[0].fillna(0) + 60 * parts[1] + parts[2]
        return seconds + 86400 * (seconds.diff() < -43200).cumsum()  # past midnight
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        styles: list[Any] = [{"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}]
        readings = [pd.to_datetime(cells, errors="coerce", utc=True, **style) for style in styles]
    spans = [(dates - dates.min()).dt.total_seconds() for dates in readings]
    # With day and month swapped, a recording would leap a month at midnight.
    return min(spans, key=lambda seconds: (seconds.isna().sum(), seconds.max()))
