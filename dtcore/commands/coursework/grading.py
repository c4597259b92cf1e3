"""Grading every submission of a course. One that fails never stops the rest."""

from pathlib import Path

import nbformat
from nbgrader.api import MissingEntry
from nbgrader.converters import Autograde
from nbgrader.preprocessors import Execute
from nbgrader.utils import rmtree
from tqdm import tqdm
from traitlets.config import Config

from dtcore.commands.coursework.execution import GuardedExecute, mishaps
from dtcore.commands.coursework.folder import (
    Course,
    digest,
    existing_course,
    is_litter,
    notebooks_in,
)
from dtcore.commands.coursework.marks import write_feedback, write_marks
from dtcore.commands.coursework.release import release
from dtcore.commands.coursework.submissions import stage


def grade_course(
    folder: Path, *, force: bool = False, timeout: int | None = None, memory: float | None = None
) -> None:
    """Grade what is new or changed in ``folder``, then write all feedback and ``marks.csv``."""
    course = existing_course(folder)
    for name, limit in {"timeout": timeout, "memory": memory}.items():
        if limit is not None:
            if not limit > 0:
                raise ValueError(f"--{name} must be above 0, got {limit}")
            course.config.GuardedExecute[name] = limit
    students = _students(course)
    if not students and not course.ledger["graded"]:
        place = course.submitted / "STUDENT" / "ASSIGNMENT"
        raise ValueError(f"there is nothing to grade; put each submission in {place}")
    assignments = []
    for assignment in course.assignments():
        try:
            if release(course, assignment):
                print(f"{assignment}: the master has changed, so it was released again")
            assignments.append(assignment)
        except ValueError:
            # A draft that nobody has handed in need not hold up the other assignments.
            if any((course.submitted / student / assignment).exists() for student in students):
                raise
    work = [(student, assignment) for assignment in assignments for student in students]
    for student, assignment in tqdm(work, desc="Grading", unit="submission", disable=None):
        _grade(course, student, assignment, force)
    with course.gradebook() as gradebook:
        for student in students:
            gradebook.update_or_create_student(student)
    write_marks(course, write_feedback(course))


def _students(course: Course) -> list[str]:
    students = []
    for path in sorted(course.submitted.glob("*")):
        if is_litter(path.name) or path.name in course.layout.student_id_exclude.split(","):
            continue
        if path.is_dir() and path.name.isprintable():
            students.append(path.name)
        else:
            print(f"Skipped {path.name!a} in {course.submitted}: not a folder named for a student")
    return students


def _grade(course: Course, student: str, assignment: str, force: bool) -> None:
    with course.scratch("autograded") as scratch:
        staged = scratch / student / assignment
        notes = stage(course.submitted / student, course.release / assignment, staged)
        readable = any(staged.glob("*.ipynb"))
        if not readable and not notes:
            return
        fingerprint = [digest(staged), course.ledger["released"][assignment], *notes]
        entry = course.ledger["graded"].get(f"{student}/{assignment}", {})
        intact = not readable or (course.autograded / student / assignment).is_dir()
        intact = intact and _known(course, student, assignment)
        if entry.get("from") == fingerprint and intact and not force:
            return
        entry = {"from": fingerprint, "status": "graded" if readable else "unreadable"}
        try:
            if readable:
                notes += _autograde(course, staged)
        except ValueError as error:
            # The fault may be this machine's, so the next run tries again.
            entry = {"status": "failed"}
            notes.append(f"nbgrader failed: {error}")
    if entry["status"] != "graded":
        _give_no_marks(course, student, assignment)
    course.ledger["graded"][f"{student}/{assignment}"] = entry | {"notes": notes}
    course.save_ledger()


def _known(course: Course, student: str, assignment: str) -> bool:
    with course.gradebook() as gradebook:
        try:
            gradebook.find_submission(assignment, student)
        except MissingEntry:
            return False
    return True


def _autograde(course: Course, staged: Path) -> list[str]:
    """Run the tests, and say what went wrong apart from the answers."""
    student, assignment = staged.parts[-2:]
    # nbgrader clears the earlier run first, so an interrupted one must not count as done.
    course.ledger["graded"].pop(f"{student}/{assignment}", None)
    course.save_ledger()
    steps = Autograde.autograde_preprocessors.default()
    guarded = [GuardedExecute if step is Execute else step for step in steps]
    config = Config({"Autograde": {"autograde_preprocessors": guarded}})
    course.convert(Autograde, staged, config, submitted_directory=staged.parts[-3])
    executed = notebooks_in(course.autograded / student / assignment)
    return [note for path in executed for note in mishaps(nbformat.read(path, as_version=4))]


def _give_no_marks(course: Course, student: str, assignment: str) -> None:
    """Zero the automatic marks. Marks given by hand stay."""
    if (earlier := course.autograded / student / assignment).exists():
        rmtree(str(earlier))
    with course.gradebook() as gradebook:
        gradebook.update_or_create_student(student)
        for notebook in gradebook.update_or_create_submission(assignment, student).notebooks:
            for grade in notebook.grades:
                grade.auto_score = 0
                grade.needs_manual_grade = grade.manual_score is not None
        gradebook.db.commit()
