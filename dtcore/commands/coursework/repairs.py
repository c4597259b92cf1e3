"""Putting a student's work into a fresh handout, wherever in the notebook they wrote it.

Tests and other locked cells always come from the handout. Each repair leaves a note.
"""

import ast
import builtins
import re
from collections import defaultdict
from copy import deepcopy

from nbformat import NotebookNode, v4
from nbgrader.utils import is_grade, is_solution

from dtcore.commands.coursework.cells import (
    LOST_PICTURE,
    Cell,
    bound_names,
    definitions,
    grade_id,
    statements,
)

NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
IMPORTS = ast.Import, ast.ImportFrom
FUNCTIONS = ast.FunctionDef, ast.ClassDef
DEFINITIONS = *FUNCTIONS, ast.Assign, ast.AnnAssign
ELSEWHERE = "Added in grading: this was left blank, but the answer may be in another cell or file."


def find_answers(cells: list[Cell], handout: NotebookNode) -> dict[str, int]:
    """The index of the cell that holds each answer. Its other copies count as added cells."""
    answers = {}
    for blank in filter(is_solution, handout.cells):
        name, asked = blank.metadata.nbgrader.grade_id, _asked_for(blank)
        copies = [index for index, cell in enumerate(cells) if cell.name == name]
        if blank.cell_type != "code":
            # A copy may have been pasted under another question, to answer that one.
            copies = [index for index in copies if cells[index].place is not None] or copies
        ranked = [
            (len(asked & definitions(cells[index].source).keys()), index)
            for index in copies
            if cells[index].source != blank.source
        ]
        if ranked:
            answers[name] = max(ranked)[1]
    return answers


def restore(
    cells: list[Cell], handout: NotebookNode, other_files: list[str]
) -> tuple[NotebookNode, list[str]]:
    """The handout with the student's work in it, and notes for the instructor.

    ``other_files`` names the files handed in beside the notebook that might hold written answers.
    """
    work = _Work(cells, handout)
    additions = {name: work.additions(name) for name in work.edited}
    restored = list(work.added[None])
    for place, stock in enumerate(handout.cells):
        if not (name := grade_id(stock)):
            continue
        source = work.answers.get(name, stock.source)
        before, after = additions.get(name, ([], []))
        if is_solution(stock):
            after = work.code_elsewhere(name)
            # nbgrader gives 0 and "No response" to a cell that is as it was handed out.
            if name not in work.answers and (after or work.waits(place, other_files)):
                source += f"\n\n{'# ' if stock.cell_type == 'code' else ''}{ELSEWHERE}"
        # Code that is next to its stub need not appear twice.
        if restored and restored[-1] in after:
            restored.pop()
        after = [cell for cell in after if cell not in work.added[name]]
        restored += [*before, Cell(stock.cell_type, source, name), *after, *work.added[name]]
    new = [
        NEW_CELL[cell.kind](
            cell.source,
            metadata=deepcopy(work.stock[cell.name].metadata) if cell.name else {},
            id=f"cell-{index}",  # Random ids would make the same work look changed.
        )
        for index, cell in enumerate(restored)
    ]
    work.note_clashes()
    if any(LOST_PICTURE in cell.source for cell in cells):
        work.notes.append("a pasted picture is not in the notebook")
    return v4.new_notebook(cells=new, metadata=handout.metadata), work.notes


def _asked_for(blank: NotebookNode) -> set[str]:
    """The functions in an answer cell's stub, and the variables written as ``# name = ...``."""
    if blank.cell_type != "code":
        return set()
    functions = {node.name for node in statements(blank.source) if isinstance(node, FUNCTIONS)}
    return functions | set(re.findall(r"(?m)^# (\w+) = \.\.\.", blank.source))


class _Work:
    """A submission, sorted into answers, added cells and changes to locked cells."""

    def __init__(self, cells: list[Cell], handout: NotebookNode) -> None:
        self.handout = handout
        self.stock = {name: cell for cell in handout.cells if (name := grade_id(cell))}
        self.given = {
            name
            for cell in self.stock.values()
            if cell.cell_type == "code" and not is_grade(cell) and not is_solution(cell)
            for name in definitions(cell.source)
        }
        self.notes: list[str] = []
        self.answers: dict[str, str] = {}
        self.edited: dict[str, str] = defaultdict(str)  # locked code cells, as they came back
        self.added: dict[str | None, list[Cell]] = defaultdict(list)  # by the named cell above
        self.writing: list[tuple[int, Cell]] = []  # new text, by the handout's cell above
        self.code: list[str] = []  # every code cell that the student wrote in
        self._sort(cells)

    def _sort(self, cells: list[Cell]) -> None:
        answers = find_answers(cells, self.handout)
        lines = {line.strip() for cell in self.handout.cells for line in cell.source.splitlines()}
        places = {grade_id(cell): place for place, cell in enumerate(self.handout.cells)}
        above, place = None, -1
        for index, cell in enumerate(cells):
            stock = self.stock.get(cell.name or "")
            is_new = bool({line.strip() for line in cell.source.splitlines()} - lines - {""})
            if cell.name and stock and answers.get(cell.name) == index:
                above, place = cell.name, places[cell.name]
                self.answers[cell.name] = cell.source
                if stock.cell_type == "code":
                    self.code.append(cell.source)
                continue
            if stock and cell.source == stock.source:
                if cell.name not in answers:
                    above, place = cell.name, places[cell.name]
                continue
            if cell.name and stock and not is_solution(stock):
                above, place = cell.name, places[cell.name]
                if stock.cell_type == "code":
                    self.edited[cell.name] += f"{cell.source}\n"
                    continue
            place = place if cell.place is None else cell.place
            self.added[above].append(Cell(cell.kind, cell.source))
            if is_new:
                self.writing.append((place, cell))
            if cell.kind == "code" and (is_new or cell.place is None):
                self.code.append(cell.source)

    def additions(self, name: str) -> tuple[list[Cell], list[Cell]]:
        """What the student added to a locked cell, as code to run before it and after it.

        Only imports and definitions are kept, and none that replaces a name the tests rely on.
        """
        is_test = is_grade(self.stock[name])
        stock = statements(self.stock[name].source)
        taken = self.given | set(vars(builtins)) | {n for node in stock for n in bound_names(node)}
        # What `import *` replaces is put back by a set-up cell that follows, but not by a test.
        taken |= {"*"} if is_test else set()
        before: list[str] = []
        after: list[str] = []
        for node in statements(self.edited[name]):
            names = bound_names(node)
            if isinstance(node, IMPORTS):
                # `import scipy.linalg` only adds to `scipy`, even if the handout imports that.
                node.names = [
                    alias
                    for alias in node.names
                    if not bound_names(alias) & taken or ("." in alias.name and not alias.asname)
                ]
                if node.names:
                    before.append(ast.unparse(node))
            elif isinstance(node, DEFINITIONS) and names and not names & taken:
                (before if is_test else after).append(ast.unparse(node))
        kept = ", and its new imports and definitions were kept" if before or after else ""
        self.notes.append(f"the locked cell {name} was changed; it was put back{kept}")
        self.code += before + after
        return [Cell("code", code) for code in before], [Cell("code", code) for code in after]

    def code_elsewhere(self, name: str) -> list[Cell]:
        """The student's cells that define what the answer cell ``name`` leaves unwritten."""
        blank = definitions(self.stock[name].source)
        unwritten = _asked_for(self.stock[name])
        if name in self.answers:
            written = definitions(self.answers[name])
            unwritten = {
                function
                for function in unwritten & blank.keys() & written.keys()
                if ast.dump(written[function]) == ast.dump(blank[function])
            }
        found = {
            defined: code
            for code in self.code
            for defined, node in definitions(code).items()
            if defined in unwritten
            and not (defined in blank and ast.dump(node) == ast.dump(blank[defined]))
        }
        if found:
            self.notes.append(f"took {', '.join(found)} from outside the answer cell {name}")
        return [Cell("code", code) for code in self.code if code in found.values()]

    def waits(self, place: int, other_files: list[str]) -> bool:
        """Whether the blank cell at ``place`` is marked by hand and may be answered elsewhere."""
        # A question is the cell above its answer.
        near = {
            index: (index - 1, index)
            for index, cell in enumerate(self.handout.cells)
            if is_solution(cell) and is_grade(cell)
        }
        if place not in near:
            return False
        prose = {above for above, cell in self.writing if cell.kind == "markdown"}
        name = grade_id(self.handout.cells[place])
        if any(above in near[place] for above, _ in self.writing):
            where = "the cells beside it"
        elif other_files:
            where = ", ".join(other_files[:5])
        elif prose.difference(*near.values()):
            where = "the cells that the student added"
        else:
            if prose:
                self.notes.append(f"{name} is blank and has 0, unless another answer covers it")
            return False
        self.notes.append(f"{name} is blank, but is marked by hand: the answer may be in {where}")
        return True

    def note_clashes(self) -> None:
        """Say when the order of the cells decides what the tests see."""
        defined = [
            (name, node)
            for code in self.code
            for name, node in definitions(code).items()
            if not isinstance(node, IMPORTS)
        ]
        if replaced := sorted({name for name, _ in defined} & self.given):
            self.notes.append(f"the student's code replaces the given {', '.join(replaced)}")
        for blank in filter(is_solution, self.stock.values()):
            stubs = {ast.dump(node) for node in statements(blank.source)}
            for asked in sorted(_asked_for(blank)):
                if len({ast.dump(node) for name, node in defined if name == asked} - stubs) > 1:
                    self.notes.append(f"{asked} has several versions; check which was tested")
