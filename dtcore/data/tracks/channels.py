"""Which columns of a table are channels of one motion."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from dtcore.data.tracks.table import COORDINATE, Table, words
from dtcore.methods.checks import Array

CONFIDENCE = re.compile(r"(.*?) ?\b(likelihood|confidence|conf|score|visibility|presence)( \d+)?")
IDENTITY = re.compile(r"(.* )?(id|marker|joint|keypoint|landmark|person|particle|track)")
SUMMARY = re.compile(r"mean|average|avg|median|sd|std|stdev|std dev|sem|min|max|sum|total")


def confidences(table: Table) -> dict[int, str]:
    """The columns of a tracker's confidence, and the joint that each is about."""
    found = {}
    for column, (name, values) in enumerate(zip(table.names, table.values.T, strict=True)):
        match = CONFIDENCE.fullmatch(words(name))
        # Any measurement may be called a score; a tracker's lies from 0 to about 1.
        if match and (match[2] != "score" or not np.any((values < 0) | (values > 1.5))):
            found[column] = (match[1] + (match[3] or "")).strip()
    return found


def measured(table: Table, chosen: list[int]) -> Array:
    """The chosen columns, with NaN where the tracker's confidence in their joint is 0."""
    values = table.values.take(chosen, axis=1)
    for column, joint in confidences(table).items():
        is_lost = table.values[:, column] == 0
        for channel, name in zip(values.T, (table.names[c] for c in chosen), strict=True):
            if re.sub(r" ?\b[xyz]\b", "", words(name)).strip() == joint:
                # Some trackers leave the confidence at 0 throughout, though they see the joint.
                channel[is_lost & (not is_lost.all() or not channel.any())] = np.nan
    return values


def unmeasured(table: Table) -> dict[int, str]:
    """The columns of confidences, labels and margins, with what each holds."""
    found = dict.fromkeys(confidences(table), "a confidence") | dict.fromkeys(table.dates, "times")
    # A joint that was never found, or whose numbers have units, stays so as to be reported.
    for column in np.flatnonzero(np.isnan(table.values).all(axis=0)).tolist():
        name, is_inner = words(table.names[column]), 0 < column < len(table.names) - 1
        if column in table.text:
            first = next(filter(None, table.text[column]))
            if not re.fullmatch(r"[-+−$€£]?\d[\d.,'’\s]*\D{0,4}", first):
                found[column] = "words"
        elif re.fullmatch(r"(note|comment|remark)s?|", name) and (any(table.names) or not is_inner):
            found[column] = "empty"
    return found


def refuse_other_rows(table: Table, is_one_row_a_time: bool) -> None:
    """Refuse rows of statistics, and rows that take turns among several markers."""
    for column, name in enumerate(table.names):
        if column not in table.text and not IDENTITY.fullmatch(words(name)):
            continue
        labels = table.text.get(column, table.values[:, column])
        counts = Counter(labels.tolist())
        once = [label for label, count in counts.items() if count == 1 and isinstance(label, str)]
        if summaries := [label for label in once if SUMMARY.fullmatch(words(label))]:
            rows = [f"row {table.rows[labels == label][0]} ({label!r})" for label in summaries]
            raise ValueError(f"a summary is no sample; delete {' and '.join(rows)}")
        takes_turns = 2 * len(counts) <= len(labels) and np.mean(labels[1:] != labels[:-1]) > 0.8
        if takes_turns and "" not in counts and not is_one_row_a_time:
            raise ValueError(
                f"its rows take turns among {listed(list(map(str, counts))[:5])} in column "
                f"{column + 1} (long format); give each marker its own columns, or its own file"
            )


def of_joints(table: Table, joints: Iterable[str]) -> list[int]:
    """The x, y and z columns of these joints."""
    found: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        if (match := COORDINATE.fullmatch(name)) and match[1]:
            found.setdefault(match[1], []).append(column)
    chosen = []
    for joint in [joints] if isinstance(joints, str) else joints:
        if joint not in found:
            raise ValueError(f"it has no joint {joint!r}; its joints are {listed(list(found))}")
        chosen += found[joint]
    return chosen


def picked(table: Table, columns: Iterable[int | str], among: list[int]) -> list[int]:
    """The columns with these names, or at these positions of ``among``."""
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
                f"and the names are {listed(names)}"
            )
    return chosen


def listed(names: Sequence[str]) -> str:
    """Names for a message."""
    return ", ".join(filter(None, names)) or "not given"
