"""`dtcore course` on a small assignment of the instructor's own, and on unruly submissions."""

import shutil
import signal
import subprocess
import sys
import time

import nbformat
import numpy as np
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook

from dtcore.commands.cli import main
from dtcore.commands.coursework import release
from dtcore.commands.coursework.checks import expect, own_work
from dtcore.commands.coursework.marks import FIT
from dtcore.methods.frames import to_gray as innocent_name
from tests.oracles.coursework import edited, hand_in, marks, role, solved


def cell(name, source, points=None, solution=False, new=new_code_cell):
    flags = {"grade_id": name, "grade": bool(points), "solution": solution, "locked": not solution}
    flags |= {"schema_version": 3, "task": False} | ({"points": points} if points else {})
    return new(source, id=name, metadata={"nbgrader": flags})


def sums():
    cells = []
    for name, factor, points in [("double", 2, 1), ("triple", 3, 2)]:
        answer = f"### BEGIN SOLUTION\n    return {factor} * x\n    ### END SOLUTION"
        hidden = (
            f"### BEGIN HIDDEN TESTS\nassert {name}(111) == {111 * factor}\n### END HIDDEN TESTS"
        )
        cells.append(cell(name, f"def {name}(x):\n    {answer}", solution=True))
        cells.append(cell(f"{name}-test", f"assert {name}(0) == 0\n{hidden}", points))
    cells.append(cell("why", "Because.", 4, solution=True, new=new_markdown_cell))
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
    master.write_text(master.read_text().replace(old, new))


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
    assert grade(course)["ann"]["to_mark"] == "1"
    page = course / "feedback/ann/sums/sums.html"
    assert "not final" in page.read_text("utf-8") and FIT in page.read_text("utf-8")
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        essay = gradebook.find_grade("why", "sums", "sums", "ann")
        essay.manual_score, essay.needs_manual_grade = 3.5, False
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
