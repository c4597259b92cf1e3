"""Which pictures in a folder are the frames of a video, and in what order."""

import re
import warnings
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Any

from dtcore.data.video.suffixes import PICTURES

SHORTEST_SERIES = 5  # fewer pictures named alike, beside a longer series, are strays
DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
# A date or a time of day is one value, though its fields repeat and its digits jump.
CLOCK = re.compile(
    rf"(?<!\d)(?:{DATE}(?:[ t_-]?\d\d[-_:.]?\d\d(?:[-_:.]?\d\d[-_.]?\d*|(?<=[-:]\d\d)))?"
    r"|\d\d[-:]\d\d[-:]\d\d(?:[-_.]\d+)?)(?!\d)"
)
DECIMAL, WHOLE = r"(\d+(?:\.\d+)?)", r"(\d+)"


def frame_files(folder: Path) -> list[Path]:
    """The folder's one series of numbered pictures, in order and with none missing."""
    pictures = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in PICTURES and not file.name.startswith(".") and file.is_file()
    ]
    if not pictures:
        raise ValueError(f"{folder} holds no frames: no file ends in {', '.join(sorted(PICTURES))}")
    # Beside numbered frames, a picture with no number is a thumbnail or the like.
    files = _in_order([file for file in pictures if re.search(r"\d", file.stem)] or pictures)
    series, *others = _named_alike(files)
    second = others[0] if others else []
    if len(series) == 1 or 2 * (len(series) + len(second)) <= len(files):  # no name is usual
        frames, counter = files, _counter(files, fields=1)
    else:
        counter = _counter(series)
        if 2 * len(second) <= len(series):  # more would be a series of their own
            counter |= _renamed(counter, [file for group in others for file in group])
        frames = [counter[number] for number in sorted(counter)] or series
        if len(set(second) - set(frames)) >= min(SHORTEST_SERIES, len(series)):
            raise _two_series(series[0], second[0])
    _check_none_missing(counter)
    if strays := sorted(file.name for file in set(pictures) - set(frames)):
        warnings.warn(
            f"{folder}: left out, as not named like {frames[0].name}: {_some(strays)}", stacklevel=1
        )
    return frames


def _in_order(files: list[Path]) -> list[Path]:
    def place(file: Path) -> tuple[Any, ...]:
        parts = re.split(number, file.name.lower())
        return tuple(Decimal(part) if n % 2 else part.strip() for n, part in enumerate(parts))

    number = _number_pattern(files)
    return sorted(files, key=place)


def _number_pattern(files: list[Path]) -> str:
    """A time of 0.25 comes before 0.5. But if there are both 1.1 and 1.10, these are counters."""
    written = {text for file in files for text in re.findall(DECIMAL, file.stem) if "." in text}
    return DECIMAL if len(set(map(Decimal, written))) == len(written) else WHOLE


def _named_alike(files: list[Path]) -> list[list[Path]]:
    """Groups of files whose names differ only in their numbers, the largest first."""
    groups = defaultdict(list)
    twins = len({file.stem for file in files}) < len(files)  # such as 1.jpg and its mask, 1.png
    for file in files:
        name = file.name if twins else file.stem
        groups[re.sub(f" *{DECIMAL}", "0", name.lower())].append(file)
    return sorted(groups.values(), key=len, reverse=True)


def _counter(files: list[Path], fields: int | None = None) -> dict[Decimal, Path]:
    """The files by the number that counts them, if one of their first ``fields`` numbers does.

    A number that changes but also repeats, such as a channel's or a camera's, is refused.
    """
    number = _number_pattern(files)
    rows = [re.findall(number, CLOCK.sub("", file.stem.lower()))[:fields] for file in files]
    counters = []
    for column in zip(*rows):
        by_number = dict(zip(map(Decimal, column), files))
        if len(by_number) == len(files):
            counters.append(by_number)
        elif len(by_number) > 1:
            raise _two_series(*_firsts_of_two_series(files, rows))
    return min(counters, key=lambda counter: max(counter) - min(counter), default={})


def _firsts_of_two_series(files: list[Path], rows: list[list[str]]) -> tuple[Path, Path]:
    """The first file, and the first that differs from it in the number that varies least."""
    column = min((c for c in zip(*rows) if len(set(c)) > 1), key=lambda c: len(set(c)))
    return files[0], next(file for file, value in zip(files, column) if value != column[0])


def _renamed(counter: dict[Decimal, Path], others: list[Path]) -> dict[Decimal, Path]:
    """Those of ``others``, such as f010_fixed, that carry a number which the series lacks."""
    if len(counter) < 2:
        return {}
    first, last = min(counter), max(counter)
    reach = len(others) * (last - first) / (len(counter) - 1)
    found = defaultdict(list)
    for file in others:
        for number in set(map(Decimal, re.findall(DECIMAL, file.stem))) - set(counter):
            # The words of the series' name must be there too.
            words = re.split(DECIMAL, counter[first].stem)[::2]
            if first - reach <= number <= last + reach and all(w in file.stem for w in words):
                found[number].append(file)
    return {number: files[0] for number, files in found.items() if len(files) == 1}


def _check_none_missing(counter: dict[Decimal, Path]) -> None:
    """Numbers may rise by any even step. Times that were rounded are nearly even."""
    pairs = list(pairwise(sorted(counter)))
    steps = [after - before for before, after in pairs] or [Decimal(1)]
    step = 1 if min(steps) == 1 else median_low(steps)
    gaps = [
        f"{before + step} to {after - step}" if after - before > 2 * step else f"{before + step}"
        for before, after in pairs
        if 2 * (after - before) > 3 * step
    ]
    if gaps:
        raise ValueError(
            f"{counter[min(counter)].parent} has frames missing: numbers {_some(gaps)}. Restore "
            "them, or give each unbroken run its own folder, or renumber the files"
        )


def _two_series(one: Path, other: Path) -> ValueError:
    return ValueError(
        f"{one.parent} holds more than one series of pictures: some like {one.name} and some "
        f"like {other.name}; give each its own folder"
    )


def _some(names: list[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
