"""Writing a table that a spreadsheet opens as it was meant."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dtcore.atomic import FilePath, atomic_path


def _cell(value: Any) -> Any:
    # A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write_csv(path: FilePath, header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    """Write a UTF-8 CSV file, whole or not at all."""
    with (
        atomic_path(path) as scratch,
        # A file's name need not be valid Unicode.
        scratch.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def write_distances(path: FilePath, distances: Any, names: Sequence[str]) -> None:
    """Write a square matrix, with ``names`` along the top and down the side."""
    rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
    write_csv(path, ["file", *names], rows)


def holds_distances(path: Path) -> bool:
    """Whether a file is laid out as `write_distances` leaves it."""
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        rows = csv.reader(file)
        try:
            header = next(rows, [])
            return header[:1] == ["file"] and [[n] for n in header[1:]] == [r[:1] for r in rows]
        except csv.Error:
            return False
