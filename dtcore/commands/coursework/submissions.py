"""Finding a student's notebook, whatever it is called, and undoing damage to its cells."""

import json
import shutil
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution, parse_utc

from dtcore.commands.coursework.folder import is_litter, visible_files

LARGEST_FILE = 100 * 2**20
NEW_CELL = {
    "code": nbformat.v4.new_code_cell,
    "markdown": nbformat.v4.new_markdown_cell,
    "raw": nbformat.v4.new_raw_cell,
}


@dataclass(frozen=True)
class Cell:
    """All that is taken from a submitted cell. ``name`` is its nbgrader id, if it has one."""

    name: str | None
    kind: str
    source: str


def _grade_id(cell: NotebookNode) -> str | None:
    return cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")


def read_cells(path: Path, handout: NotebookNode) -> list[Cell]:
    """The cells of a submitted notebook. Outputs and metadata, sound or not, are ignored."""
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError("it is larger than 100 MB")
    # Some editors drop nbgrader's metadata but keep the cells' own ids.
    names = {cell.id: _grade_id(cell) for cell in handout.cells if "id" in cell}
    known = {_grade_id(cell) for cell in handout.cells}
    try:
        cells = []
        for cell in json.loads(path.read_bytes())["cells"]:
            name = _grade_id(cell) or names.get(cell.get("id"))
            kind = cell["cell_type"] if cell["cell_type"] in NEW_CELL else "raw"
            source = "".join(cell["source"]).encode(errors="replace").decode()
            cells.append(Cell(name if name in known else None, kind, source))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("it is damaged, or is not a notebook") from error
    return cells


def _answers(cells: list[Cell], handout: NotebookNode) -> dict[str, int]:
    """Where each answered cell is. Of two copies of a cell, the later one counts."""
    blanks = {_grade_id(cell): cell.source for cell in handout.cells if is_solution(cell)}
    return {
        cell.name: index
        for index, cell in enumerate(cells)
        if cell.name and cell.name in blanks and cell.source != blanks[cell.name]
    }


def restore(cells: list[Cell], handout: NotebookNode) -> NotebookNode:
    """The handout, with the student's answers in it and their own cells where they put them."""
    answers = _answers(cells, handout)
    stock = {name: cell for cell in handout.cells if (name := _grade_id(cell))}
    added: dict[str | None, list[NotebookNode]] = defaultdict(list)
    previous = None
    for index, cell in enumerate(cells):
        if cell.name is None:
            added[previous].append(NEW_CELL[cell.kind](cell.source))
        elif cell.name not in answers or answers[cell.name] == index:
            previous = cell.name
        elif cell.source != stock[cell.name].source:
            added[previous].append(NEW_CELL[cell.kind](cell.source))
    restored = added[None]
    for name, original in stock.items():
        source = cells[answers[name]].source if name in answers else original.source
        restored.append(NEW_CELL[original.cell_type](source, metadata=deepcopy(original.metadata)))
        restored += added[name]
    for index, new in enumerate(restored):
        new.id = f"cell-{index}"  # Random ids would make the same work look changed.
    return nbformat.v4.new_notebook(cells=restored, metadata=handout.metadata)


def _look_alikes(paths: list[Path], handout: NotebookNode) -> list[Path]:
    """Those of ``paths`` that hold most of the handout's cells, the most complete first."""
    expected = {_grade_id(cell) for cell in handout.cells} - {None}
    answered = {}
    for path in paths:
        try:
            cells = read_cells(path, handout)
        except (ValueError, OSError):
            continue
        if 2 * len(expected & {cell.name for cell in cells}) > len(expected):
            answered[path] = len(_answers(cells, handout)), path.stat().st_mtime
    return sorted(answered, key=answered.__getitem__, reverse=True)


def stage(student: Path, release: Path, target: Path) -> list[str]:
    """Put in ``target`` a sound copy of the work in the folder ``student`` on one assignment.

    ``release`` is that assignment's student version. Returns notes on whatever was amiss.
    """
    folder, notes = student / release.name, []
    handouts = [path for path in sorted(release.glob("*.ipynb")) if not is_litter(path.name)]
    files = visible_files(student)
    strays = [
        path
        for path in files
        if ".ipynb" in path.name.lower()
        and not (release.parent / path.relative_to(student)).exists()
    ]
    target.mkdir(parents=True)
    for file in handouts:
        handout = nbformat.read(file, as_version=4)
        found = [path for path in files if path == folder / file.name]
        found += _look_alikes(strays, handout)
        if not found:
            if folder.is_dir():
                present = [path.name for path in files if path.is_relative_to(folder)]
                notes.append(f"{file.name} is missing; found {', '.join(present[:5]) or 'nothing'}")
            continue
        chosen, *others = (path.relative_to(student).as_posix() for path in found)
        if others or found[0] != folder / file.name:
            notes.append(f"took {chosen}" + (f" and not {', '.join(others)}" if others else ""))
        try:
            cells = read_cells(found[0], handout)
        except (ValueError, OSError) as error:
            notes.append(f"cannot read {chosen}: {error}")
            continue
        if not any(cell.name for cell in cells):
            notes.append(f"{chosen} has none of the assignment's cells; look at it yourself")
        nbformat.write(restore(cells, handout), target / file.name)
    for path in files:
        if path.is_relative_to(folder) and path.suffix != ".ipynb":
            notes += _copy_extra(path, target / path.relative_to(folder))
    return notes


def _copy_extra(path: Path, target: Path) -> list[str]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError("it is larger than 100 MB")
        if path.name == "timestamp.txt":
            parse_utc(path.read_text().strip())
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    except (ValueError, OverflowError, PermissionError) as error:
        return [f"ignored {path.name}: {error}"]
    return []
