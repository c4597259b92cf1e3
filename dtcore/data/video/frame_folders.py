"""Which pictures in a folder are the frames of a video, and in what order."""

import re
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

from dtcore.data.video.suffixes import PICTURES

SHORTEST_SERIES = 5  # fewer pictures named alike, beside a longer series, are strays


def frame_files(folder: Path) -> list[Path]:
    """The folder's series of numbered pictures, in order."""
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in PICTURES and not file.name.startswith(".") and file.is_file()
    ]
    # Beside numbered frames, a picture with no number is a thumbnail or the like.
    files = [file for file in files if re.search(r"\d", file.stem)] or files
    if not files:
        raise ValueError(f"{folder} holds no frames: no file ends in {', '.join(sorted(PICTURES))}")
    return _in_order(_main_series(files))


def _main_series(files: list[Path]) -> list[Path]:
    """The files whose names differ only in their numbers, if most do."""
    alike = defaultdict(list)
    twins = len({file.stem for file in files}) < len(files)  # such as 1.jpg and its mask, 1.png
    for file in files:
        name = file.name if twins else file.stem
        alike[re.sub(r" *\d+(\.\d+)?", "0", name.lower())].append(file)
    first, second, *_ = *sorted(alike.values(), key=len, reverse=True), []
    if len(first) == 1 or 2 * (len(first) + len(second)) <= len(files):
        return files
    if len(second) >= min(SHORTEST_SERIES, len(first)):
        raise ValueError(
            f"{first[0].parent} holds more than one series of pictures: {len(first)} like "
            f"{first[0].name} and {len(second)} like {second[0].name}; give each its own folder"
        )
    return first


def _in_order(files: list[Path]) -> list[Path]:
    def places(number: str) -> list[tuple[Any, ...]]:
        names = (re.split(number, file.name.lower()) for file in files)
        return [
            tuple(Decimal(part) if index % 2 else part.strip() for index, part in enumerate(name))
            for name in names
        ]

    # A time of 0.25 comes before 0.5. But if there are both 1.1 and 1.10, these are counters.
    order = places(r"(\d+(?:\.\d+)?)")
    if len(set(order)) < len(order):
        order = places(r"(\d+)")
    return [file for _, file in sorted(zip(order, files, strict=True))]
