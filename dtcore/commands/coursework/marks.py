"""What grading hands back: a feedback page for each submission, and one table of marks."""

from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.api import Assignment, Grade, SubmittedAssignment
from nbgrader.converters import GenerateFeedback
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearMarkScheme,
    GetGrades,
    NbGraderPreprocessor,
)
from nbgrader.utils import is_grade, is_solution
from tqdm import tqdm
from traitlets.config import Config

from dtcore.commands.coursework.folder import Course
from dtcore.commands.coursework.submissions import unclaimed
from dtcore.data.tables import write_csv

COLUMNS = [
    "student",
    "assignment",
    "score",
    "max_score",
    "auto_score",
    "auto_max",
    "to_mark",
    "status",
    "notes",
]
FIT = "img { max-width: 100% } .container pre { white-space: pre-wrap; word-break: normal }"
UNMARKED = "**This score is not final.** A written answer shows 0 until it has been marked."


class HideTests(ClearHiddenTests):
    """Remove hidden tests, and the tracebacks that quote them. The error's message stays."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> Any:
        if is_grade(cell) and not is_solution(cell):
            for output in cell.get("outputs", []):
                if output.output_type == "error":
                    output.traceback = [f"{output.ename}: {output.evalue}"]
        # A student's own cell may hold half of a pasted test, which nbgrader would refuse.
        if not is_grade(cell) or is_solution(cell):
            return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


class FitPage(NbGraderPreprocessor):
    """nbgrader's page cuts off wide figures and long lines."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        resources["inlining"] = {"css": [FIT]}
        return nb, resources


class ExplainZeros(GetGrades):
    """nbgrader shows 0 for an answer that nobody has marked yet, so the page says that it does."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        self.waiting = False
        nb, resources = super().preprocess(nb, resources)
        if self.waiting:
            nb.cells.insert(0, new_markdown_cell(UNMARKED))
        return nb, resources

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> Any:
        if is_grade(cell):
            place = self.notebook_id, self.assignment_id, self.student_id
            self.waiting |= _waits(
                self.gradebook.find_grade(cell.metadata.nbgrader.grade_id, *place)
            )
        return super().preprocess_cell(cell, resources, cell_index)


def _waits(grade: Grade) -> bool:
    return grade.auto_score is None and grade.manual_score is None


def write_feedback(course: Course) -> dict[str, list[str]]:
    """Write every feedback folder, with the marks and comments now in the gradebook.

    Returns the notes on each ``STUDENT/ASSIGNMENT``.
    """
    steps = [ExplainZeros, HideTests, ClearMarkScheme, FitPage]
    with course.gradebook() as gradebook:
        names = [
            f"{submission.student_id}/{assignment.name}"
            for assignment in gradebook.assignments
            for submission in assignment.submissions
        ]
    noted = {name: list(course.ledger["graded"].get(name, {}).get("notes", [])) for name in names}
    for name, notes in tqdm(noted.items(), desc="Feedback", unit="submission", disable=None):
        with course.scratch("feedback") as scratch:
            if any((course.autograded / name).glob("*.ipynb")):
                config = Config({"GenerateFeedback": {"preprocessors": steps}})
                try:
                    course.convert(
                        GenerateFeedback,
                        course.autograded / name,
                        config,
                        feedback_directory=scratch.name,
                    )
                except ValueError as error:
                    notes.append(f"no feedback page: {error}")
            # For a name with a bracket, nbgrader copies the notebook, hidden tests and all.
            for copy in (scratch / name).glob("*.ipynb"):
                copy.unlink()
            if notes:
                (scratch / name).mkdir(parents=True, exist_ok=True)
                (scratch / name / "notes.txt").write_text("\n".join(notes) + "\n", "utf-8")
            if (scratch / name).exists():
                course.install(scratch / name, course.feedback / name)
    return noted


def write_marks(course: Course, noted: dict[str, list[str]]) -> None:
    """Write ``marks.csv``: a row for each student and each assignment that anyone handed in."""
    with course.gradebook() as gradebook:
        rows = []
        for assignment in gradebook.assignments:
            handed_in = {work.student_id: work for work in assignment.submissions}
            if handed_in:
                rows += [
                    _row(course, student.id, assignment, handed_in.get(student.id), noted)
                    for student in gradebook.students
                ]
    rows.sort(key=lambda row: row[:2])
    with course.scratch("marks.csv") as scratch:
        write_csv(scratch / "marks.csv", COLUMNS, rows)
        course.install(scratch / "marks.csv", course.root / "marks.csv")
    for student, assignment, *_, notes in rows:
        if notes:
            print(f"{student}, {assignment}: {notes}")
    statuses = [row[-2] for row in rows]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    print(f"{counts or 'No notebook of any assignment was found'}.")
    print(f"Marks are in {course.root / 'marks.csv'}, and feedback in {course.feedback}.")
    if waiting := sum(row[-3] > 0 for row in rows):
        print(f"{waiting} with answers left to mark in nbgrader's Formgrader; then grade again.")


def _row(
    course: Course,
    student: str,
    assignment: Assignment,
    work: SubmittedAssignment | None,
    noted: dict[str, list[str]],
) -> list[Any]:
    tests = {
        cell.id: cell.max_score
        for notebook in assignment.notebooks
        for cell in notebook.grade_cells
        if cell.name not in {answer.name for answer in notebook.solution_cells}
    }
    notebooks = work.notebooks if work else []
    grades = [grade for notebook in notebooks for grade in notebook.grades]
    entry = course.ledger["graded"].get(f"{student}/{assignment.name}", {})
    notes = list(noted.get(f"{student}/{assignment.name}", []))
    if not work and (files := unclaimed(course.submitted / student, course.release)):
        notes.append(f"not recognised as any assignment: {', '.join(files[:5])}")
    if any(grade.needs_manual_grade and grade.manual_score is not None for grade in grades):
        notes.append("your marks from before this run are kept; check that they still apply")
    if penalty := sum(notebook.late_submission_penalty or 0 for notebook in notebooks):
        notes.append(f"{penalty:g} taken off for lateness")
    return [
        student,
        assignment.name,
        max(work.score - penalty, 0.0) if work else 0.0,
        assignment.max_score,
        float(sum(grade.auto_score or 0 for grade in grades if grade.cell_id in tests)),
        float(sum(tests.values())),
        sum(map(_waits, grades)),
        entry.get("status", "graded") if work else "missing",
        "; ".join(notes),
    ]
