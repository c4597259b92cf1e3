"""The header of a table, as pose trackers and motion-capture systems write it."""

import re
from itertools import zip_longest

# How trackers and spreadsheets write "no value".
MISSING = {"", "-", "--", "?", "NA", "N/A", "#N/A", "NaN", "-NaN", "NULL", "None"}
MISSING |= {spell(mark) for mark in MISSING for spell in (str.lower, str.upper, str.title)}
NUMBER = re.compile(r"[-+−]?((\d[\d.,'’ \xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?|inf)", re.IGNORECASE)
ERROR_CELL = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")  # a spreadsheet's, such as #DIV/0!
# DeepLabCut and Motive say what each row of a stacked header holds.
JOINT_ROWS, OTHER_ROWS = {"individuals", "bodyparts", "Name"}, {"scorer", "Type", "ID", "Parent"}
# Vicon puts the rate alone under the kind of data; others write "Update Rate: 100 Hz".
RATE = re.compile(
    r"(?:\A(?:Trajectories|Devices|Joints|Segments|Model Outputs)"
    r"|(?:sampl\w+|frame|update)[ _]?(?:rate|frequency)(?: \(Hz\))?|\bfps)"
    r"[\s:=]+([1-9]\d*(?:[.,]\d+)?)(?![\d.,]* ?kHz)",
    re.IGNORECASE,
)

Rows = list[list[str]]


def header_length(top: Rows) -> int:
    """How many of a file's first rows are titles and headings."""
    filled = [cells for cells in top if any(cells)]
    last_rows = zip_longest(*filled[len(filled) // 2 :][-10:], fillvalue="")
    numeric = [i for i, column in enumerate(last_rows) if any(map(NUMBER.fullmatch, column))]
    if not numeric:
        raise ValueError("it holds no numbers; a track has one row of numbers per sample")
    length = 0
    for index, row in enumerate(top):
        cells = [row[i] for i in numeric if i < len(row) and row[i] not in MISSING]
        is_word = [not (NUMBER.fullmatch(cell) or ERROR_CELL.match(cell)) for cell in cells]
        # Below a heading, a word among numbers is a spoilt sample and must not be skipped.
        needed = len(cells) if any(map(any, top[:length])) else len(cells) / 2
        is_heading = any(is_word[:1]) and sum(is_word) >= needed
        # Empty rows, dashes for units, and a title over a column of labels.
        is_filler = index == length and not cells and not set(row) & MISSING - {"", "-"}
        if is_heading or is_filler or (index == 0 and _is_numbered_by_pandas(top)):
            length = index + 1
        elif len(cells) == len(numeric) and not any(is_word):
            break
    return length


def _is_numbered_by_pandas(top: Rows) -> bool:
    """Whether the first row is 0, 1, 2, ... over an index or over decimals."""
    headings = list(filter(None, top[0]))
    is_counted = len(headings) > 1 and headings == list(map(str, range(len(headings))))
    return is_counted and (not top[0][0] or all("." in "".join(row) for row in top[1:3]))


def column_names(header: Rows, width: int) -> list[str]:
    """One name per column. Stacked headers are joined: "knee" above "x" gives "knee_x"."""
    header = [row for row in header if set(row) - {"", "-"}]
    stack: Rows = []
    for row in header:
        label = next(filter(None, row)) if row is not header[-1] else ""
        if label in JOINT_ROWS:
            stack.append(["" if cell == label else cell for cell in row])
        elif label and label not in OTHER_ROWS and any(map(NUMBER.fullmatch, row)):
            stack = []  # these were the recording's settings
        elif label not in OTHER_ROWS and _tells_columns_apart(row, is_last=not label):
            stack.append(row)
    stack = [row for row in stack or header[-1:] if not any(row[width + 1 :])]
    *upper, last = [(row + [""] * width)[:width] for row in stack or [[]]]
    # A marker's name stands over only the first of its columns.
    for row in upper:
        for column in range(1, width):
            row[column] = row[column] or row[column - 1]
    names = ["_".join(filter(None, cells)) for cells in zip(*upper, last, strict=True)]
    return [re.sub(r"(?<=_[XYZ])\d+$", "", name) for name in names] if upper else names


def _tells_columns_apart(row: list[str], is_last: bool) -> bool:
    """False for a title, and for a row that repeats one word, such as a unit."""
    cells = list(filter(None, row[1:]))
    return len(set(cells)) > 1 or (len(cells) == 1 and not row[0] and not is_last)


def stated_rate(header: Rows) -> float | None:
    """The samples per second, if the header gives them."""
    found = RATE.search("\n".join(map(" ".join, header)))
    return float(found[1].replace(",", ".")) if found else None
