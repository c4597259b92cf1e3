"""`dtcore course` on a small assignment of the instructor's own, and on unruly submissions."""

import io
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from copy import deepcopy

import nbformat
import numpy as np
import psutil
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook
from nbgrader.utils import determine_grade, rmtree

from dtcore.commands.cli import main
from dtcore.commands.coursework import marks as marking
from dtcore.commands.coursework import release
from dtcore.commands.coursework.checks import expect, own_work
from dtcore.commands.coursework.marks import FIT
from dtcore.commands.coursework.submissions import stage
from dtcore.methods.frames import to_gray as innocent_name
from tests.oracles.coursework import edited, hand_in, marks, role, solved


def cell(name, source, points=None, solution=False, new=new_code_cell):
    flags = {"grade_id": name, "grade": bool(points), "solution": solution, "locked": not solution}
    flags |= {"schema_version": 3, "task": False} | ({"points": points} if points else {})
    return new(source, id=name, metadata={"nbgrader": flags})


def sums():
    cells = [cell("setup", "from math import pi\n\nUNIT = 1")]
    for name, factor, points in [("double", 2, 1), ("triple", 3, 2)]:
        answer = f"### BEGIN SOLUTION\n    return {factor} * x\n    ### END SOLUTION"
        check = f"assert {name}(111) == {111 * factor} * UNIT"
        hidden = f"### BEGIN HIDDEN TESTS\n{check}\n### END HIDDEN TESTS"
        cells.append(cell(name, f"def {name}(x):\n    {answer}", solution=True))
        cells.append(cell(f"{name}-test", f"assert {name}(0) == 0\n{hidden}", points))
    for name, points in [("why", 4), ("how", 5)]:
        cells.append(new_markdown_cell(f"Explain {name}.", id=f"{name}-question"))
        cells.append(cell(name, "Because.", points, solution=True, new=new_markdown_cell))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masters")
    nbformat.write(sums(), folder / "sums.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(release, "MASTERS", folder)
        patch.setenv("PATH", "")  # As when the environment has not been activated.
        assert main(["course", "init", str(folder / "course")]) == 0
    return folder / "course"


@pytest.fixture
def course(template, tmp_path):
    return shutil.copytree(template, tmp_path / "my course")


def grade(course, *options):
    assert main(["course", "grade", str(course), *options]) == 0
    return {student: row for (student, _), row in marks(course).items()}


def change_master(course, old, new):
    master = course / "source/sums/sums.ipynb"
    master.write_text(master.read_text("utf-8").replace(old, new), "utf-8")


def test_own_work_sees_the_library_under_any_name(capsys):
    with pytest.raises(AssertionError, match="calls dtcore"), own_work():
        innocent_name(np.zeros((1, 2, 2)))
    with own_work():
        expect(np.linalg.norm([3, 4]), 5, "NumPy is allowed")
        print("careful", file=sys.stderr)
    assert capsys.readouterr() == ("careful\n", "")


@pytest.mark.parametrize("got", [None, 1.0, [[1.0, 1.0]], [1.0, np.nan], [1.0, 1.1]])
def test_expect_refuses_wrong_shapes_and_values(got):
    with pytest.raises(AssertionError, match="the hint"):
        expect(got, [1.0, 1.0], "the hint")


def test_a_second_init_keeps_edits_and_releases_them(course):
    handout = course / "release/sums/sums.ipynb"
    (course / "nbgrader_config.py").write_text("c.Execute.timeout = 5\n")
    (handout.parent / "hint.txt").write_text("mine")
    change_master(course, "double(0) == 0", "double(1) == 2")
    assert main(["course", "init", str(course)]) == 0
    assert "double(1) == 2" in handout.read_text() and "111" not in handout.read_text()
    assert (course / "nbgrader_config.py").read_text() == "c.Execute.timeout = 5\n"
    assert [file.read_text() for file in course.glob("replaced/*/release/sums/*.txt")] == ["mine"]

    shutil.rmtree(course / "source/sums")
    assert main(["course", "init", str(course)]) == 0
    assert not (course / "source/sums").exists()


def test_a_broken_master_is_named_and_the_last_release_stays(course, capsys):
    before = (course / "release/sums/sums.ipynb").read_bytes()
    change_master(course, "### END SOLUTION", "")
    assert main(["course", "init", str(course)]) == 1
    assert "sums: no end solution" in capsys.readouterr().err
    assert (course / "release/sums/sums.ipynb").read_bytes() == before


def test_the_instructors_mistakes_are_named(course, capsys):
    for arguments, cause in [
        (["init", course, "--seed", "5"], "seed 0"),
        (["init", course / "new", "--seed", "-1"], "at least 0"),
        (["init", course / "gradebook.db"], "is a file"),
        (["init", course / "term [1]"], "no [, * or ?"),
        (["grade", course / "source"], "course init"),
        (["grade", course], "nothing to grade"),
        (["grade", course, "--timeout", "0"], "above 0"),
    ]:
        assert main(["course", *map(str, arguments)]) == 1
        assert cause in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("umask", [0o002, 0o027])
def test_student_versions_get_the_users_ordinary_permissions(course, umask):
    shutil.rmtree(course / "release")
    before = os.umask(umask)
    try:
        assert main(["course", "init", str(course)]) == 0
    finally:
        os.umask(before)
    assert (course / "release/sums").stat().st_mode & 0o777 == 0o777 & ~umask
    assert (course / "release/sums/sums.ipynb").stat().st_mode & 0o777 == 0o666 & ~umask


def test_a_name_that_the_console_cannot_spell_stops_nothing(course, monkeypatch):
    (course / "submitted/李/sums").mkdir(parents=True)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert "is missing" in grade(course)["李"]["notes"]


BLANK, DOUBLE = "YOUR ANSWER HERE", "def double(x):\n    return 2 * x"
PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


def reworked(course, **changes):
    """The solved notebook. A cell's id maps to its new text, or to the cells that replace it.

    Among those cells, ``...`` is the cell as it was handed out.
    """
    notebook = solved(course, "sums")
    handout = nbformat.read(course / "release/sums/sums.ipynb", 4)
    cells = []
    for each, blank in zip(notebook.cells, handout.cells, strict=True):
        change = changes.pop(each.id.replace("-", "_"), each.source)
        if isinstance(change, str):
            each.source, change = change, [each]
        cells += [blank if new is ... else deepcopy(new) for new in change]
    assert not changes
    notebook.cells = cells
    return notebook


def outcome(course):
    """Without a kernel: ann's tests that pass, her answers left to mark, and the notes."""
    staged = course / "staged"
    notes = stage(course / "submitted/ann", course / "release/sums", staged)
    master = {each.id: each for each in sums().cells}
    namespace, passed, waiting = {}, [], []
    for each in nbformat.read(staged / "sums.ipynb", 4).cells:
        name = each.metadata.get("nbgrader", {}).get("grade_id")
        if role(each) == "essay" and determine_grade(each)[0] is None:
            waiting.append(name)
        elif each.cell_type == "code":
            with suppress(Exception):
                exec(master[name].source if role(each) == "test" else each.source, namespace)
                passed += [name.removesuffix("-test")] if role(each) == "test" else []
    return passed, waiting, "; ".join(notes)


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({}, ""),
        ({"double": [new_code_cell(DOUBLE)]}, "took double from outside"),
        ({"double": [new_code_cell(DOUBLE), ...]}, "took double from outside"),
        ({"double": [..., new_code_cell(DOUBLE)]}, "took double from outside"),
        ({"double": [...], "double_test": [..., new_code_cell(DOUBLE)]}, "took double"),
        ({"double": [], "double_test": f"{DOUBLE}\nassert double(0) == 0"}, "took double"),
        ({"double": f"{DOUBLE}\ndef triple(x): return 3 * x", "triple": [...]}, "took triple"),
        ({"double_test": [..., new_code_cell("def double(x): return x + x")]}, "several versions"),
        (
            {
                "setup": "%matplotlib inline\nfrom math import pi, prod\nUNIT = 1\nTWO = 2 * UNIT",
                "double": "def double(x): return prod([TWO, x])",
            },
            "setup was changed",
        ),
    ],
)
def test_right_code_gets_its_marks_wherever_it_is_written(course, changes, note):
    hand_in(course, "ann", "sums", reworked(course, **changes))
    passed, _, notes = outcome(course)
    assert passed == ["double", "triple"]
    assert note in notes and bool(note) == bool(notes)


@pytest.mark.parametrize("locked", ["setup", "double_test"])
@pytest.mark.parametrize(
    "code", ["UNIT = 0", "from os import SEEK_SET as UNIT", "globals()['UNIT'] = 0", "pass"]
)
def test_changing_a_locked_cell_does_not_pass_a_wrong_answer(course, locked, code):
    wrong = reworked(course, double="def double(x): return 0", **{locked: code})
    hand_in(course, "ann", "sums", wrong)
    passed, _, notes = outcome(course)
    assert passed == ["triple"] and "was changed" in notes


def test_replacing_what_the_handout_gives_is_noted(course):
    hand_in(course, "ann", "sums", reworked(course, setup=[..., new_code_cell("UNIT = 2")]))
    assert "replaces the given UNIT" in outcome(course)[2]


def test_a_corrected_master_is_not_blamed_on_the_student(course):
    hand_in(course, "ann", "sums", solved(course, "sums"))
    change_master(course, "import pi", "import e, pi")
    assert main(["course", "init", str(course)]) == 0
    assert outcome(course) == (["double", "triple"], ["why", "how"], "")


@pytest.mark.parametrize(
    ("changes", "waiting"),
    [
        ({"why": [..., new_markdown_cell("Mine.")]}, ["why"]),
        ({"why": [new_markdown_cell("Mine."), ...]}, ["why"]),
        ({"why": [new_markdown_cell("Mine.")]}, ["why"]),
        ({"why": [..., new_code_cell("# Mine.")]}, ["why"]),
        ({"why": [..., nbformat.v4.new_raw_cell("Mine.")]}, ["why"]),
        ({"why_question": "Explain why.\n\nMine."}, ["why"]),
        ({"how": [..., new_markdown_cell("Mine.")]}, ["how"]),
        ({"setup": [new_markdown_cell("Mine."), ...]}, ["why", "how"]),
        ({"why": [..., new_code_cell("")], "setup": [..., new_code_cell("x = 1")]}, []),
    ],
)
def test_a_blank_answer_waits_if_it_may_be_written_elsewhere(course, changes, waiting):
    hand_in(course, "ann", "sums", reworked(course, **{"why": BLANK, "how": BLANK} | changes))
    _, found, notes = outcome(course)
    assert found == waiting and notes.count("marked by hand") == len(waiting)
    shown = nbformat.read(course / "staged/sums.ipynb", 4).cells
    assert any("Mine." in each.source for each in shown if each.cell_type != "raw") == bool(waiting)


def test_an_answer_cell_pasted_under_another_question_answers_that_one(course):
    notebook = reworked(course, why="First.", how=BLANK)
    notebook.cells.append(new_markdown_cell("Second.", metadata=notebook.cells[-3].metadata))
    hand_in(course, "ann", "sums", notebook)
    assert outcome(course)[1] == ["why", "how"]
    shown = [each.source for each in nbformat.read(course / "staged/sums.ipynb", 4).cells]
    assert (shown[-4], shown[-1]) == ("First.", "Second.")


def test_files_beside_a_misplaced_notebook_are_kept_and_may_hold_answers(course):
    notebook = hand_in(course, "ann", "sums", reworked(course, why=BLANK), "Week 1/mine.ipynb")
    notebook.with_name("answers.pdf").write_bytes(b"%PDF")
    _, waiting, notes = outcome(course)
    assert waiting == ["why", "how"] and "may be in answers.pdf" in notes
    assert (course / "staged/answers.pdf").exists()


def test_a_worked_copy_wins_over_the_untouched_handout(course):
    shutil.copytree(course / "release/sums", course / "submitted/ann/sums")
    hand_in(course, "ann", "sums", solved(course, "sums"), "sums/sums-Copy1.ipynb")
    passed, _, notes = outcome(course)
    assert passed == ["double", "triple"] and "took sums/sums-Copy1.ipynb and not" in notes


@pytest.mark.slow
def test_repairs_reach_the_marks_the_feedback_and_formgrader(course):
    pasted = reworked(course, why="![a](attachment:my%20plot.gif)", how="![b](attachment:gone.png)")
    pasted.cells[-3].attachments = {"my plot.gif": {"image/gif": PIXEL}}
    hand_in(course, "pasted", "sums", pasted)
    moved = reworked(course, double=[new_code_cell(DOUBLE)], why=[..., new_markdown_cell("Mine.")])
    hand_in(course, "moved", "sums", moved)
    late = reworked(
        course, double="def double(x): return TWO * x", how=[..., new_code_cell("TWO = 2")]
    )
    hand_in(course, "out of order", "sums", late)
    noisy = "import sys\ndef double(x): print('oh', file=sys.stderr); return 2 * x"
    hand_in(course, "noisy", "sums", reworked(course, double=noisy))
    hand_in(course, "unknown", "sums", new_notebook(), "Untitled.ipynb")

    table = grade(course)
    for student, score, to_mark, note in [
        ("pasted", "3.0", "2", "picture is not in the notebook"),
        ("moved", "3.0", "2", "took double"),
        ("out of order", "2.0", "2", "'TWO' is not defined"),
        ("noisy", "2.0", "2", "printed a warning"),
        ("unknown", "0.0", "0", "Untitled.ipynb"),
    ]:
        row = table[student]
        assert (row["score"], row["to_mark"]) == (score, to_mark) and note in row["notes"], student
    for student, shown in {"pasted": f"data:image/gif;base64,{PIXEL}", "moved": "Mine."}.items():
        page = (course / "feedback" / student / "sums/sums.html").read_text("utf-8")
        assert shown in page and "No response" not in page
        # Formgrader draws its page with this exporter.
        executed = course / "autograded" / student / "sums/sums.ipynb"
        assert shown in HTMLExporter().from_filename(str(executed))[0]


@pytest.mark.slow
def test_feedback_that_cannot_be_made_is_noted_and_never_stale(course, monkeypatch):
    hand_in(course, "ann", "sums", solved(course, "sums"))
    grade(course)
    with monkeypatch.context() as patch:
        patch.setattr(marking.FitPage, "preprocess", lambda *_: 1 / 0)
        assert "no feedback page" in grade(course)["ann"]["notes"]
    assert not (course / "feedback/ann/sums/sums.html").exists()
    rmtree(str(course / "autograded"))
    assert grade(course)["ann"]["notes"] == ""
    assert (course / "feedback/ann/sums/sums.html").exists()


@pytest.mark.slow
def test_a_runaway_cell_costs_only_its_own_marks(course):
    accidents = {
        "loop": ("while True: pass", "more than 6 s"),
        "deaf loop": ("import signal; signal.signal(2, signal.SIG_IGN); sum(range(10**12))", "6 s"),
        "hog": ("import time; hoard = b'x' * 600_000_000; time.sleep(5)", "0.4 GB"),
        "flood": ("while True: print('x' * 100_000, flush=True)", "20 MB"),
        "crash": ("import os; os._exit(1)", "crashed"),
        "quit": ("exit()", "exit()"),
    }
    for student, (code, _) in accidents.items():
        hand_in(course, student, "sums", edited(solved(course, "sums"), "return 2 * x", code))
    hand_in(course, "zoe", "sums", solved(course, "sums"))
    table = grade(course, "--timeout", "6", "--memory", "0.4")
    for student, (_, note) in accidents.items():
        assert table[student]["score"] == "2.0" and note in table[student]["notes"], student
    assert table["zoe"]["score"] == "3.0"


@pytest.mark.slow
def test_submissions_are_graded_as_they_arrive(course):
    good = solved(course, "sums")
    hand_in(course, "Zoë de la Tour [late]", "sums", good, "sums/sums (1).ipynb")
    hand_in(course, "=1+1", "sums", good, "Week 1/homework.ipynb")
    hand_in(course, "undated", "sums", good).with_name("timestamp.txt").write_text("soon")
    truncated = hand_in(course, "truncated", "sums", good)
    truncated.write_bytes(truncated.read_bytes()[:300])
    hand_in(course, "list", "sums", good).write_text("[1]")
    hand_in(course, "zipped", "sums", good, "sums/work.zip")
    (course / "submitted/absent").mkdir()
    (course / "submitted/.DS_Store").touch()

    stripped = solved(course, "sums")
    for each in stripped.cells:
        each.metadata = {}
    hand_in(course, "stripped", "sums", stripped)
    helped = edited(solved(course, "sums"), "2 * x", "twice(x)")
    helped.cells.insert(0, new_code_cell("from helper import twice"))
    helper = hand_in(course, "helped", "sums", helped).with_name("helper.py")
    helper.write_text("def twice(x): return x + x")
    testless = edited(solved(course, "sums"), "2 * x", "0")
    testless.cells = [each for each in testless.cells if role(each) != "test"]
    hand_in(course, "testless", "sums", testless)

    table = grade(course)
    assert {name: (row["status"], float(row["score"])) for name, row in table.items()} == {
        "Zoë de la Tour [late]": ("graded", 3),
        "'=1+1": ("graded", 3),
        "undated": ("graded", 3),
        "stripped": ("graded", 3),
        "helped": ("graded", 3),
        "testless": ("graded", 2),
        "truncated": ("unreadable", 0),
        "list": ("unreadable", 0),
        "zipped": ("unreadable", 0),
        "absent": ("missing", 0),
    }
    assert "work.zip" in table["zipped"]["notes"]
    assert "damaged" in (course / "feedback/truncated/sums/notes.txt").read_text()
    assert not list(course.glob("feedback/**/*.ipynb"))
    assert "double(111)" not in (course / "feedback/testless/sums/sums.html").read_text("utf-8")


@pytest.mark.slow
def test_marks_given_by_hand_survive_every_regrade(course):
    submission = hand_in(course, "ann", "sums", solved(course, "sums"))
    assert grade(course)["ann"]["to_mark"] == "2"
    page = course / "feedback/ann/sums/sums.html"
    assert "not final" in page.read_text("utf-8") and FIT in page.read_text("utf-8")
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        for name, score in {"why": 3.5, "how": 0}.items():
            essay = gradebook.find_grade(name, "sums", "sums", "ann")
            essay.manual_score, essay.needs_manual_grade = score, False
        gradebook.find_comment("why", "sums", "sums", "ann").manual_comment = "Well argued"
        gradebook.db.commit()
    executed = course / "autograded/ann/sums/sums.ipynb"
    first_run = executed.stat().st_mtime_ns
    (course / "marks.csv").write_text("typed in a spreadsheet")

    assert main(["course", "init", str(course)]) == 0
    row = grade(course)["ann"]
    assert (row["score"], row["to_mark"], row["notes"]) == ("6.5", "0", "")
    assert executed.stat().st_mtime_ns == first_run
    assert "Well argued" in page.read_text("utf-8") and "not final" not in page.read_text("utf-8")
    assert next(course.glob("replaced/*/marks.csv")).read_text() == "typed in a spreadsheet"

    change_master(course, "== 222", "== 223")
    row = grade(course)["ann"]
    assert row["score"] == "5.5" and "check" in row["notes"]
    submission.write_text("")
    assert grade(course)["ann"]["score"] == "3.5"
    assert not page.exists()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Windows cannot ask a process to stop")
def test_an_interruption_is_not_blamed_on_the_student(course):
    slow = (
        "import os, time; open('pid', 'w').write(str(os.getpid())); "
        "time.sleep(float(os.environ.get('PAUSE', 0))); return 2 * x"
    )
    hand_in(course, "ann", "sums", edited(solved(course, "sums"), "return 2 * x", slow))
    script = (
        "import os; os.environ['PAUSE'] = '25'; from dtcore.commands.cli import main; exit(main())"
    )
    pid = course / "autograded/ann/sums/pid"
    with subprocess.Popen([sys.executable, "-c", script, "course", "grade", course]) as grader:
        while grader.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.1)
        kernel = psutil.Process(int(pid.read_text()))
        grader.send_signal(signal.SIGTERM)
    assert grader.returncode == 130 and not kernel.is_running()
    assert not list(course.glob(".partial-*"))
    assert grade(course)["ann"]["score"] == "3.0"
