"""Tables of numbers in delimited text, as spreadsheets and pose trackers save them."""

import csv
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
import orjson

from dtcore.methods.checks import Array

# How trackers and spreadsheets write "no value", in lower case.
MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ \xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
GAP = re.compile(rb",(?:nan|NaN|NA|)(?=,)")  # the commonest ways to write one
QUOTED_CELL = r'"(?<![^\n{0}]")(?:[^"]|"")*+"(?![^\n{0}])'  # between these delimiters
DELIMITERS = "\t;|,"
# The layout is worked out from this many lines.
SAMPLE = 100
LINES_AT_ONCE = 1000  # so that their numbers, as Python objects, stay in the cache


@dataclass(frozen=True)
class Table:
    """Values with NaN for gaps, and enough of their source to point at a cell."""

    values: Array  # (T, columns)
    names: Sequence[str]  # one per column; empty where the file gives none
    rows: Sequence[int]  # the file's row number of each sample, from 1
    text: dict[int, tuple[int, str]]  # column -> its first (sample, cell) that is not a number
    empty_rows: Sequence[int] = ()  # between samples, with cells but nothing in them


def read_delimited(path: Path, delimiter: str | None) -> Table:
    """Every column of ``path``, leaving out titles, comments and empty rows."""
    # Only names and labels can hold anything but ASCII, so a stray byte costs no number.
    content = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in content:
        raise ValueError("it is not UTF-8 text; save it as CSV (UTF-8), .npy or .bvh")
    lines = content.rstrip("\n").split("\n")
    has_open_quote = '"' in content and any(line.count('"') % 2 for line in lines)
    guessed = delimiter is None
    if has_open_quote:
        lines = _joined(content, DELIMITERS, lambda cell: True)
    delimiter = delimiter or _delimiter(_top(lines).values())
    if len(delimiter) != 1:
        raise ValueError(f"delimiter must be one character, got {delimiter!r}")
    if has_open_quote:
        lines = _joined(content, delimiter, partial(_is_one_cell, delimiter))

    top = _top(lines)
    comments = [_comment(line) for line in top.values()]
    headless = [line.removeprefix("#").strip(" ") for line in top.values()]
    sample = [list(map(str.strip, cells)) for cells in _split(headless, delimiter)]
    start, width = _first_data_row(sample, comments)
    trailing = not any(cells[-1] for cells in sample[start:])  # each row ends in a delimiter
    names, first = _names(sample[:start], width, trailing), list(top)[start]
    if guessed and delimiter == "," and width == 2:
        _refuse_split_decimals(sample[:start], sample[start:])

    values = _plain_numbers(lines[first - 1 :], delimiter, width)
    if values is not None:
        return Table(values, names, range(first, len(lines) + 1), {})
    body = {row: line for row, line in _filled(lines) if row >= first and not _comment(line)}
    table = _parse_cells(_split(list(body.values()), delimiter), names, list(body), delimiter)
    # pandas writes a sample with no values as `,,`, or as `""` if it has one column.
    unfilled = sorted(set(range(first, max(body))) - set(body))
    empty = [row for row in unfilled if _is_empty_sample(lines[row - 1], delimiter)]
    return replace(table, empty_rows=empty)


def _top(lines: list[str]) -> dict[int, str]:
    return dict(islice(_filled(lines), SAMPLE))


def _joined(content: str, delimiters: str, is_one: Callable[[re.Match[str]], bool]) -> list[str]:
    """The lines of ``content``, with each quoted cell on one."""

    def unbroken(cell: re.Match[str]) -> str:
        return cell[0].replace("\n", " ") if "\n" in cell[0] and is_one(cell) else cell[0]

    pattern = QUOTED_CELL.format(re.escape(delimiters))
    return re.sub(pattern, unbroken, content).rstrip("\n").split("\n")


def _is_one_cell(delimiter: str, cell: re.Match[str]) -> bool:
    """False for ditto marks. Other quotes with what could be a row between them are refused."""
    text, start = cell.string, cell.string.rfind("\n", 0, cell.start()) + 1
    end = text.find("\n", cell.end())
    lines = text[start : end if end > 0 else None].replace('"', "").split("\n")
    first, second = _split([line for line in lines if line.strip()][:2] + ["", ""], delimiter)[:2]
    numbers = [[bool(NUMBER.fullmatch(c.strip())) for c in row] for row in (first, second)]
    if len(first) != len(second) or not any(map(all, zip(*numbers, strict=True))):
        return True
    if cell[0][1] in ("\n", delimiter):
        return False
    line = text.count("\n", 0, start) + 1
    raise ValueError(
        f"line {line} opens a quote, and {lines[1]!r} below it may be a row or part of that cell; "
        "remove the quote, or the line break"
    )


def _plain_numbers(lines: list[str], delimiter: str, width: int) -> Array | None:
    """The table, unless an empty row, a quote, a label or a rare way to write a number is in it.

    Rows of plain numbers make a JSON array, which orjson reads far faster than NumPy would.
    """
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    values, separator = np.empty((len(lines), width)), delimiter.encode()
    # Beside another delimiter, a comma can only be part of a number.
    to_json = bytes.maketrans(b",\n" + separator[:1], b".,,")
    in_numbers = b"0123456789+-.eEnNaA" + b" " * (delimiter != " ") + b"," * (delimiter == ";")
    marks: set[bytes] = set()
    for first in range(0, len(lines), LINES_AT_ONCE):
        rows = values[first : first + LINES_AT_ONCE]
        text = "\n".join(lines[first : first + LINES_AT_ONCE]).encode()
        marks |= {mark for mark in (b".", b",") if mark in text and mark != separator}
        layout = b"\n".join([separator * (width - 1)] * len(rows))
        if len(marks) > 1 or text.translate(None, in_numbers) != layout:
            return None
        if not _parsed_into(rows, text.translate(to_json)):
            return None
    return values


def _parsed_into(rows: Array, cells: bytes) -> bool:
    with suppress(orjson.JSONDecodeError, struct.error):
        struct.pack_into(f"{rows.size}d", rows.data, 0, *orjson.loads(b"[%b]" % cells))
        return True
    cells = GAP.sub(b",null", b",%b," % cells)
    with suppress(orjson.JSONDecodeError):
        rows.flat[:] = np.fromiter(orjson.loads(b"[%b]" % cells[1:-1]), float, rows.size)
        return not np.isnan(rows).all(axis=1).any()
    return False


def _filled(lines: list[str]) -> Iterator[tuple[int, str]]:
    return ((row, line) for row, line in enumerate(lines, 1) if line.strip(' \t,;|"\xa0'))


def _is_empty_sample(line: str, delimiter: str) -> bool:
    return not line.startswith("#") and ('"' in line or (delimiter != " " and delimiter in line))


def _comment(line: str) -> bool:
    # A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
    return line[0] == "#" and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def _delimiter(top: Iterable[str]) -> str:
    lines = [line for line in top if not _comment(line)]
    data = lines[len(lines) // 2 :]
    for candidate in DELIMITERS:
        if 2 * sum(candidate in line for line in data) > len(data):
            spaced_decimals = candidate == "," and re.search(r"\d,\d+ +-?\d+,\d", data[-1])
            return " " if spaced_decimals and ":" not in data[-1] else candidate
    return " "


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """The cells of each line. A quote that is never closed ends with its line."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return [
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if '"' in line or delimiter == " "
        else line.split(delimiter)
        for line in lines
    ]


def _first_data_row(sample: list[list[str]], comments: list[bool]) -> tuple[int, int]:
    """Where the numbers begin, below any title and header, and how many columns they have."""
    data = [cells for cells, comment in zip(sample, comments, strict=True) if not comment]
    data = data[len(data) // 2 :]
    columns = zip_longest(*data, fillvalue="")
    numeric = {i for i, column in enumerate(columns) if any(map(NUMBER.fullmatch, column))}
    if not numeric:
        raise ValueError("it holds no numbers; a track has one row of numbers per sample")
    width = Counter(map(len, data)).most_common(1)[0][0]
    start = 0
    for index, cells in enumerate(sample):
        filled = [c for i, c in enumerate(cells) if i in numeric and c.lower() not in MISSING]
        is_text = [not NUMBER.fullmatch(cell) for cell in filled]
        words = bool(filled) and is_text[0] and 2 * sum(is_text) >= len(filled)
        # pandas names unnamed columns 0, 1, 2, ...
        counted = (
            index == 0
            and len(filled) > 1
            and filled == [str(i) for i in range(len(filled))]
            and (cells[0] == "" or all("." in "".join(row) for row in sample[1:3]))
        )
        no_units = index == start > 0 and set("".join(cells)) <= {"-"}
        if comments[index] or words or counted or no_units:
            start = index + 1
        elif len(cells) >= width and filled:
            break
    if start == len(sample):
        raise ValueError(f"it has no row of numbers among its first {start} rows")
    return start, width


def _names(header: list[list[str]], width: int, trailing: bool) -> list[str]:
    """One name per column. Stacked headers are joined: "knee" above "x" gives "knee_x"."""
    header = [row for row in header if set("".join(row)) != {"-"}]
    # A title fills one or two cells, and DeepLabCut's "scorer" row repeats one name.
    full = [row for row in header if len(set(row[1:]) - {""}) > 1] or header[-1:]
    full = [(row + [""] * width)[:width] for row in full if width - 1 <= len(row) <= width + 1]
    if header and len(header[-1]) == width - 1 and len(full) == 1 and width > 2 and not trailing:
        return ["index", *full[0][:-1]]  # R leaves its row names without a heading.
    return ["_".join(row[i] for row in full if row[i]) for i in range(width)]


def _refuse_split_decimals(header: list[list[str]], data: list[list[str]]) -> None:
    data = [cells for cells in data if ",".join(cells).lower() not in MISSING]
    digits = all(re.fullmatch(r"-?\d+(,\d+)?([eE][-+]?\d+)?", ",".join(cells)) for cells in data)
    one_name = bool(header) and len(header[-1]) == 1
    if digits and (one_name or any(re.match(r"0\d", cells[-1]) for cells in data)):
        raise ValueError(
            f"{','.join(data[0])!r} may be one number with a decimal comma or two numbers; "
            "pass delimiter=';' for one, or delimiter=',' for two"
        )


def _has_decimal_commas(cells: list[str], delimiter: str) -> bool:
    """Whether commas mark decimals. If they may mark thousands, they are refused later."""

    def numbers_with(mark: str) -> Iterator[str]:
        return filter(NUMBER.fullmatch, (cell.strip() for cell in cells if mark in cell))

    if not all(map(THOUSANDS.fullmatch, numbers_with(","))):
        return True
    return delimiter == ";" and any(numbers_with(",")) and not any(numbers_with("."))


def _parse_cells(data: list[list[str]], names: list[str], rows: list[int], delimiter: str) -> Table:
    width = len(names)
    for row, cells in zip(rows, data, strict=True):
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise ValueError(f"row {row} has {len(cells)} cells, the others have {width}")
            cells[:] = (cells + [""] * width)[:width]
    written = list(chain.from_iterable(data))
    joined = "\n".join(written)
    plain = joined.replace("−", "-")
    if "," in joined and _has_decimal_commas(written, delimiter):
        # Beside decimal commas a point would mark thousands: swapping the two gets it refused.
        plain = plain.translate(str.maketrans(",.", ".,"))
    text: dict[int, tuple[int, str]] = {}
    values: list[float] = []
    numbers = map(float, written if plain == joined else plain.split("\n"))
    while len(values) < len(written):
        try:
            values.extend(numbers)  # it carries on after the cell that stopped it
        except ValueError:
            sample, column = divmod(len(values), width)
            if column not in text and (cell := data[sample][column].strip()).lower() not in MISSING:
                text[column] = sample, cell
            values.append(np.nan)
    return Table(np.array(values).reshape(-1, width), names, rows, text)
