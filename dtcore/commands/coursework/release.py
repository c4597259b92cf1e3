"""Starting a course, and making student versions from its masters."""

import re
from pathlib import Path

import nbformat
from nbgrader.converters import GenerateAssignment
from traitlets.config import Config

from dtcore.atomic import atomic_path
from dtcore.commands.coursework.folder import (
    CONFIG,
    Course,
    digest,
    existing_course,
    refuse_wildcards,
)
from dtcore.methods.checks import as_count, check_choice
from dtcore.project import PROJECT

MASTERS = PROJECT / "notebooks" / "assignments"
SETTINGS = """\
c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "dynamic-textures"

# Seconds that one cell may run.
c.Execute.timeout = 30

# Gigabytes that one notebook may use under `dtcore course grade`.
c.GuardedExecute.memory = 2.0
"""


def init_course(folder: Path, seed: int | None = None) -> None:
    """Fill ``folder`` with the stock masters, once, and bring its student versions up to date."""
    if seed is not None:
        as_count(seed, "--seed", minimum=0)
    refuse_wildcards(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; give a folder for the course")
    if not (folder / CONFIG).exists():
        with atomic_path(folder / CONFIG) as scratch:
            scratch.write_text(SETTINGS, "utf-8")
    course = Course(folder)
    # After the first time the masters are the instructor's, to change or to delete.
    if "seed" not in course.ledger:
        for master in _stock().values():
            if (course.source / master.stem / master.name).exists():
                print(f"Kept your own {master.name}, with its own SEED.")
            else:
                _copy_master(master, course.source / master.stem / master.name, seed or 0)
        course.ledger["seed"] = seed or 0
        course.save_ledger()
    elif seed not in (None, course.ledger["seed"]):
        raise ValueError(
            f"{folder} was made with seed {course.ledger['seed']}, and its masters are yours now; "
            f"for seed {seed} use a new folder, or change SEED in each master"
        )
    course.submitted.mkdir(exist_ok=True)
    for assignment in course.assignments():
        print(f"{assignment}: {'released' if release(course, assignment) else 'up to date'}")
    if new := sorted(_stock().keys() - course.ledger["released"].keys()):
        print(f"`dtcore course add` can add {', '.join(new)}.")
    print(f"Hand out the folders in {course.release}.")
    print(f"Put what comes back in {course.submitted / 'STUDENT' / 'ASSIGNMENT'}.")


def add_assignments(folder: Path, names: list[str]) -> None:
    """Copy stock masters into a course and release them: ``names``, or all that it lacks."""
    course, stock = existing_course(folder), _stock()
    for name in names:
        check_choice(name, "NAME", stock)
    for name in names or stock:
        if name not in course.assignments():
            target = course.source / name / stock[name].name
            _copy_master(stock[name], target, course.ledger.get("seed", 0))
    init_course(folder)


def _stock() -> dict[str, Path]:
    return {master.stem: master for master in sorted(MASTERS.glob("*.ipynb"))}


def _copy_master(master: Path, target: Path, seed: int) -> None:
    notebook = nbformat.read(master, as_version=4)
    for cell in notebook.cells:
        cell.source = re.sub(r"(?m)^SEED = \d+", f"SEED = {seed}", cell.source)
    with atomic_path(target) as scratch:
        nbformat.write(notebook, scratch)


def release(course: Course, assignment: str) -> bool:
    """Make the student version and record the tests, if the master is new or has changed."""
    refuse_wildcards(course.source / assignment)
    master = digest(course.source / assignment)
    with course.gradebook() as gradebook:
        known = assignment in [entry.name for entry in gradebook.assignments]
    target = course.release / assignment
    if known and target.is_dir() and course.ledger["released"].get(assignment) == master:
        return False
    with course.scratch("release") as scratch:
        try:
            course.convert(
                GenerateAssignment,
                course.source / assignment,
                Config(),
                release_directory=scratch.name,
            )
        except ValueError as error:
            raise ValueError(f"cannot release {course.source / assignment}: {error}") from error
        course.ledger["released"][assignment] = master
        course.install(scratch / assignment, target)
    return True
