"""Finding a student's notebook, whatever it is called, and the files that go with it."""

import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import parse_utc

from dtcore.commands.coursework.cells import grade_id, read_cells
from dtcore.commands.coursework.folder import notebooks_in, visible_files
from dtcore.commands.coursework.repairs import find_answers, restore

LARGEST_FILE = 100 * 2**20


def _check_size(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError("it is larger than 100 MB")


def _candidates(student: Path, file: Path) -> list[Path]:
    """The student's notebooks that could be their copy of the handout ``file``, the best first."""
    handout: NotebookNode = nbformat.read(file, as_version=4)
    expected = {grade_id(cell) for cell in handout.cells} - {None}
    release = file.parents[1]
    proper = student / file.relative_to(release)
    taken = {student / path.relative_to(release) for path in release.glob("*/*.ipynb")}
    ranks = {}
    for path in visible_files(student):
        if path != proper and (path in taken or ".ipynb" not in path.name.lower()):
            continue
        try:
            _check_size(path)
            cells = read_cells(path, handout)
        except (ValueError, OSError):
            cells = []
        if path == proper or 2 * len(expected & {cell.name for cell in cells}) > len(expected):
            answered = len(find_answers(cells, handout))
            # The proper name wins, unless the work was done in a copy.
            ranks[path] = answered > 0, path == proper, answered, path.stat().st_mtime
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _beside(notebook: Path, student: Path, release: Path) -> list[Path]:
    """The files in a notebook's folder, apart from the folders of other assignments."""
    others = [student / path.name for path in release.iterdir()]
    others = [path for path in others if not notebook.is_relative_to(path)]
    files = visible_files(notebook.parent)
    return [path for path in files if not any(map(path.is_relative_to, others))]


def unclaimed(student: Path, release: Path) -> list[str]:
    """The files of ``student`` that belong to none of the assignments in ``release``."""
    files = set(visible_files(student))
    for handout in release.glob("*/*.ipynb"):
        files -= set(visible_files(student / handout.parent.name))
        for notebook in _candidates(student, handout):
            files -= {notebook}
            files -= {
                path for path in _beside(notebook, student, release) if path.suffix != ".ipynb"
            }
    return sorted(path.relative_to(student).as_posix() for path in files)


def stage(student: Path, release: Path, target: Path) -> list[str]:
    """Put in ``target`` a sound copy of the work in the folder ``student`` on one assignment.

    ``release`` is that assignment's student version. Returns notes on whatever was amiss.
    """
    folder, notes = student / release.name, []
    found = {file: _candidates(student, file) for file in notebooks_in(release)}
    extras = {
        path.relative_to(notebooks[0].parent): path
        for notebooks in found.values()
        if notebooks
        for path in _beside(notebooks[0], student, release.parent)
    } | {path.relative_to(folder): path for path in visible_files(folder)}
    documents = [
        name.as_posix()
        for name, path in extras.items()
        if not (name.suffix == ".py" or name.name == "timestamp.txt" or (release / name).exists())
        and not any(path in notebooks for notebooks in found.values())
    ]
    target.mkdir(parents=True)
    for file, notebooks in found.items():
        if not notebooks:
            if folder.is_dir():
                present = ", ".join(name.name for name in list(extras)[:5])
                notes.append(f"{file.name} is missing; found {present or 'nothing'}")
            continue
        chosen, *others = (path.relative_to(student).as_posix() for path in notebooks)
        if others or notebooks[0] != folder / file.name:
            notes.append(f"took {chosen}" + (f" and not {', '.join(others)}" if others else ""))
        handout = nbformat.read(file, as_version=4)
        try:
            _check_size(notebooks[0])
            cells = read_cells(notebooks[0], handout)
        except (ValueError, OSError) as error:
            notes.append(f"cannot read {chosen}: {error}")
            continue
        if not any(cell.name for cell in cells):
            notes.append(f"{chosen} has none of the assignment's cells; look at it yourself")
        notebook, repairs = restore(cells, handout, documents)
        nbformat.write(notebook, target / file.name)
        notes += repairs
    if documents and any(found.values()):
        notes.append(f"also handed in {', '.join(documents[:5])}")
    for name, path in extras.items():
        if name.suffix != ".ipynb":
            notes += _copy_extra(path, target / name)
    return notes


def _copy_extra(path: Path, target: Path) -> list[str]:
    try:
        _check_size(path)
        if path.name == "timestamp.txt":
            parse_utc(path.read_text("utf-8").strip())
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    except (ValueError, OverflowError, PermissionError) as error:
        return [f"ignored {path.name}: {error}"]
    return []
