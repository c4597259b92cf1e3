"""Making submissions from master notebooks, and reading what grading made of them."""

import csv
import re
from pathlib import Path

import nbformat

SOLUTION = re.compile(r"### BEGIN SOLUTION\n(.*?) *### END SOLUTION", re.DOTALL)
HIDDEN = re.compile(r" *### BEGIN HIDDEN TESTS\n(.*?) *### END HIDDEN TESTS", re.DOTALL)


def role(cell):
    """One of "answer", "essay", "test", "given", or None for an ordinary cell."""
    flags = cell.metadata.get("nbgrader")
    if not flags:
        return None
    if flags["solution"]:
        return "essay" if flags["grade"] else "answer"
    return "test" if flags["grade"] else "given"


def solved(course, assignment):
    """The student version, with the master's answers typed into it."""
    name = Path(assignment, f"{assignment}.ipynb")
    notebook = nbformat.read(course / "release" / name, 4)
    master = nbformat.read(course / "source" / name, 4)
    for cell, original in zip(notebook.cells, master.cells, strict=True):
        if role(cell) in ("answer", "essay"):
            cell.source = original.source
    return notebook


def edited(notebook, right, wrong):
    """The notebook with one piece of one answer replaced."""
    (cell,) = [c for c in notebook.cells if role(c) == "answer" and right in c.source]
    cell.source = cell.source.replace(right, wrong)
    return notebook


def hand_in(course, student, assignment, notebook, name=None):
    path = course / "submitted" / student / (name or f"{assignment}/{assignment}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def marks(course):
    with (course / "marks.csv").open(encoding="utf-8") as file:
        return {(row["student"], row["assignment"]): row for row in csv.DictReader(file)}
