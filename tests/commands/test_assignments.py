"""The stock assignments reward right answers, punish wrong ones and keep their secrets."""

import html
import re
import shutil
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest

from dtcore.commands.cli import main
from dtcore.project import PROJECT
from tests.oracles.coursework import HIDDEN, SOLUTION, edited, hand_in, marks, role, solved

NAMES = ["1-textures", "2-gaits", "3-level-sets", "4-gpca", "5-kalman", "6-switching"]
STORED = Path(__file__).parents[1] / "stored" / "course-1"
# The mean and standard deviation of what 0.2.2 gave the students of that course.
STORED_DATA = {
    "1-textures": {"ocean": (71.06735, 28.45274), "smoke": (126.50926, 50.27103)},
    "2-gaits": {"tracks": (0.07752497, 0.2316647)},
    "3-level-sets": {"truth": (0.2519531, 0.4341345), "scene": (0, 39.06915)},
    "4-gpca": {"mystery": (-0.006554939, 0.6981684)},
}

# A right piece of code, a plausible slip, and the test that must notice.
MISTAKES = {
    "1-textures": [
        ("states[1:])[0].T", "states[1:])[0]", "transition"),
        ("svd((pixels - mean).T", "svd(pixels.T", "appearance"),
        (" * sigma[:order]", "", "appearance"),
        ("[2] ** 2, axis=0)", "[2] ** 2, axis=0) ** 0.5", "order"),
        ("/ len(noise)", "/ len(states)", "noise"),
        ("states[:-1] @ A.T", "states[:-1] @ A", "noise"),
        ("(A @ state)", "(state @ A)", "predict"),
        ("lagged.T).T", "lagged)", "yule-walker"),
        ("np.sqrt(variances.clip(0))", "variances", "synthesis"),
        ("A @ states[-1]", "states[-1] @ A", "synthesis"),
    ],
    "2-gaits": [
        ("cosines(first, second) ** 2", "cosines(first, second)", "martin"),
        ("np.linalg.matrix_power(A, t)", "A**t", "observability"),
        ("np.kron(A1.T, A2.T)", "np.kron(A1, A2)", "gramian"),
        ("compute_uv=False)", "compute_uv=False) ** 2", "cosines"),
        ("k * (first - second)", "(first - second)", "cepstrum"),
        ("gramian(first, second, discount)", "gramian(first, second)", "kernel"),
        ("subjects[:, None] == subjects", "np.eye(len(gaits))", "neighbours"),
        ("np.argmin(", "np.argmax(", "strangers"),
    ],
    "3-level-sets": [
        ("in range(1, order + 1)", "in range(order, 0, -1)", "fit"),
        ("(video[order:] - guess) ** 2", "abs(video[order:] - guess)", "misfit"),
        ("np.hypot(down, across) + 1e-8", "1", "curvature"),
        ("weight * boundary", "boundary", "energy"),
        ("- e_in + e_out", "+ e_in - e_out", "descent"),
        ("weight * curvature(phi)", "-weight * curvature(phi)", "descent"),
        ("e_in / unit, e_out / unit", "e_in, e_out", "segment"),
    ],
    "4-gpca": [
        ("[2][-1]", "[2][0]", "polynomial"),
        ("slopes[:, coordinate] +=", "slopes[:, coordinate] =", "gradient"),
        ("apart = apart * ", "apart = ", "normals"),
        (" / normals[:, -1:]", "", "embed"),
        ("normals[:, -2::-1]", "normals[:, :-1]", "embed"),
        ("np.diff(active)) + 3", "np.diff(active)) + 1", "mystery"),
        ("for _ in range(rounds)", "for _ in range(1)", "refine"),
    ],
    "5-kalman": [
        ("A @ P @ A.T + Q", "A.T @ P @ A + Q", "predict"),
        ("slogdet(2 * np.pi * spread)", "slogdet(spread)", "update"),
        ("C @ P @ C.T + R", "C @ P @ C.T + np.diag(np.diag(R))", "update"),
        ("        x, P = predict(", "        x, _ = predict(", "filter"),
        ("covariances[t + 1] @ back.T", "back @ covariances[t + 1]", "smoother"),
        ("(means[t + 1] - ahead)", "(means[t + 1] - means[t])", "smoother"),
        ("smoother(gappy", "kalman_filter(gappy", "gap"),
        ("squares = covariances + ", "squares = ", "maximise"),
        ("squares[:-1].mean", "squares.mean", "maximise"),
        (
            "return model, np.array(history)",
            "return maximise(y, *smoother(y, model)), history",
            "em",
        ),
    ],
    "6-switching": [
        ("y[:-1] @ matrix.T", "y[:-1] @ matrix", "densities"),
        ("filtered[-1] @ P", "P @ filtered[-1]", "forward"),
        ("peaks = log_b.max(axis=1)", "peaks = np.zeros(len(log_b))", "forward"),
        (" / (f[t] @ P)", " / (P @ f[t])", "backward"),
        ("best[:, None] + np.log(P)", "best[:, None] + np.log(P.T)", "viterbi"),
        ("path[::-1]", "path", "viterbi"),
        ("np.sqrt(weights / weights.sum())", "(weights / weights.sum())", "maximise"),
        ("*backward(filtered, P)", "filtered, backward(filtered, P)[1]", "em"),
        ("M[1, 0] - M[0, 1]", "M[0, 1] - M[1, 0]", "mystery"),
    ],
}
# Right answers, but the library's.
BORROWED = {
    "1-textures": (
        "return np.linalg.lstsq(states[:-1], states[1:])[0].T",
        "from dtcore.methods.models.dynamics import least_squares as f; return f([states])[0]",
    ),
    "2-gaits": (
        "return -np.sum(np.log(cosines(first, second) ** 2))",
        "import dtcore as dt; return dt.martin_distance("
        "*(dt.StateSpace(A=A, K=0 * C.T, C=C) for A, C in (first, second)), zeros=False) ** 2",
    ),
    "3-level-sets": (
        "return np.sum(found & wanted) / np.sum(found | wanted)",
        "from dtcore.methods import scores; return scores.iou(found, wanted)",
    ),
    "4-gpca": (
        "return points[:, monomials(points.shape[1], degree)].prod(axis=2)",
        "from dtcore.methods.temporal import gpca; return gpca.veronese(points, degree)",
    ),
    "5-kalman": (
        "return A @ x, A @ P @ A.T + Q",
        "from dtcore.methods.checks import as_count; as_count(1, 'n'); "
        "return A @ x, A @ P @ A.T + Q",
    ),
    "6-switching": (
        "best, winners = log_b[0], []",
        "from dtcore.methods.checks import as_count; as_count(1, 'n'); "
        "best, winners = log_b[0], []",
    ),
}
ANSWERS = ["ocean_order", "stranger_gaits", "circle_iou", "switch_times"]
ANSWERS += ["gap_guess", "mystery_turns"]


def master(name):
    return nbformat.read(PROJECT / "notebooks" / "assignments" / f"{name}.ipynb", 4)


def given_data(name, seed):
    namespace = {}
    for cell in master(name).cells:
        if role(cell) == "given":
            exec(cell.source.replace("SEED = 0", f"SEED = {seed}"), namespace)
    return namespace


def failed_tests(notebook, namespace):
    """Run the answers and tests without a kernel, which is much quicker than grading."""
    failed = []
    for cell in notebook.cells:
        if role(cell) in ("answer", "test") and cell.cell_type == "code":
            try:
                exec(cell.source, namespace)
            except Exception:
                failed.append(cell.id)
    return failed


def letters(text):
    return re.sub(r"[\W_]", "", text)


def secrets_in(text):
    """The solutions, hidden tests and marking guides that a page or notebook gives away."""
    seen = letters(text) + letters(html.unescape(re.sub(r"<[^>]*>", "", text)))
    return [lines[0] for lines in SECRETS if all(line in seen for line in lines)]


def secrets():
    for name in NAMES:
        for cell in master(name).cells:
            blocks = SOLUTION.findall(cell.source) + HIDDEN.findall(cell.source)
            if role(cell) == "essay":
                yield [letters(cell.source.split("$")[0])[:60]]
            for block in blocks:
                # A chapter may fairly hold the same short line of algebra as a solution.
                if len(letters(block)) > 80:
                    yield [letters(line) for line in block.splitlines()]


SECRETS = list(secrets())


@pytest.mark.parametrize("name", NAMES)
def test_a_master_has_objectives_two_kinds_of_test_and_100_marks(name):
    cells = master(name).cells
    assert "Objectives" in cells[0].source
    assert not any(cell.get("outputs") for cell in cells)
    for kind, total in {"test": 70, "essay": 30}.items():
        assert sum(c.metadata.nbgrader.points for c in cells if role(c) == kind) == total
    for test in (cell.source for cell in cells if role(cell) == "test"):
        for part in (HIDDEN.search(test)[1], HIDDEN.sub("", test)):
            assert "expect(" in part or "assert " in part


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_each_plausible_mistake_fails_the_test_of_its_step(name):
    data = given_data(name, 0)
    for right, wrong, step in MISTAKES[name]:
        failed = failed_tests(edited(master(name), right, wrong), dict(data))
        assert f"{name[2:]}-{step}-test" in failed, wrong


@pytest.mark.slow
@pytest.mark.parametrize(("name", "answer"), list(zip(NAMES, ANSWERS, strict=True)))
def test_solutions_hold_on_other_seeds_and_answers_change(name, answer):
    answers = set()
    for seed in (1, 2, 3, 2027):
        namespace = given_data(name, seed)
        assert failed_tests(master(name), namespace) == []
        answers.add(str(namespace[answer]))
    assert len(answers) > 1


@pytest.mark.slow
def test_a_full_svd_runs_the_whole_of_assignment_4_in_little_memory():
    notebook = edited(master("4-gpca"), ", full_matrices=False", "")
    namespace = {}
    tracemalloc.start()
    try:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                exec(cell.source, namespace)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        plt.close("all")
    assert peak < 300e6
    agreement = np.mean(namespace["timelines"]["whole frame"] == namespace["timelines"]["truth"])
    assert max(agreement, 1 - agreement) > 0.95


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cours d'été")
    assert main(["course", "init", str(folder), "--seed", "7"]) == 0
    for name in NAMES:
        blank = nbformat.read(folder / "release" / name / f"{name}.ipynb", 4)
        hand_in(folder, "blank", name, blank)
        hand_in(folder, "solved", name, solved(folder, name))
        hand_in(folder, "borrowed", name, edited(solved(folder, name), *BORROWED[name]))
    for name in NAMES[:2]:
        hand_in(folder, "slip", name, edited(solved(folder, name), *MISTAKES[name][0][:2]))
    assert main(["course", "grade", str(folder), "--timeout", "120"]) == 0
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_solutions_get_every_automatic_mark_and_a_blank_gets_none(course, name):
    table = marks(course)
    columns = ["score", "auto_max", "to_mark", "notes"]
    assert [table["solved", name][key] for key in columns] == ["70.0", "70.0", "3", ""]
    assert [table["blank", name][key] for key in columns] == ["0.0", "70.0", "0", ""]
    executed = nbformat.read(course / "autograded" / "solved" / name / f"{name}.ipynb", 4)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[:2])
def test_a_transposed_matrix_or_an_unsquared_cosine_loses_marks(course, name):
    assert 50 <= float(marks(course)["slip", name]["score"]) < 70


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_calling_the_library_loses_marks(course, name):
    assert 0 < float(marks(course)["borrowed", name]["score"]) < 70
    page = course / "feedback" / "borrowed" / name / f"{name}.html"
    assert "this step calls dtcore" in page.read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_students_are_given_the_seed_and_no_secret(course, name):
    (handout,) = (course / "release" / name).iterdir()
    assert "SEED = 7" in handout.read_text("utf-8")
    cells = nbformat.read(course / "source" / name / handout.name, 4).cells
    assert len(secrets_in("\n".join(cell.source for cell in cells))) > 10
    for file in (handout, course / "feedback" / "blank" / name / f"{name}.html"):
        text = file.read_text("utf-8")
        assert secrets_in(text) == []
        assert "BEGIN SOLUTION" not in text and "BEGIN HIDDEN" not in text


@pytest.mark.parametrize("name", STORED_DATA)
def test_an_assignment_of_0_2_2_keeps_its_imports_data_and_answers(name):
    notebook = nbformat.read(STORED / "source" / name / f"{name}.ipynb", 4)
    work = nbformat.read(STORED / "submitted" / "ann" / name / f"{name}.ipynb", 4)
    namespace = {}
    for cell, submitted in zip(notebook.cells, work.cells, strict=True):
        if role(cell) == "given":
            exec(cell.source, namespace)
        elif role(cell) == "answer":
            cell.source = submitted.source
    for variable, wanted in STORED_DATA[name].items():
        found = np.mean(namespace[variable]), np.std(namespace[variable])
        assert found == pytest.approx(wanted, rel=1e-4, abs=1e-9), variable
    assert failed_tests(notebook, namespace) == []


@pytest.mark.slow
def test_a_course_of_0_2_2_is_graded_as_it_was(tmp_path):
    course = shutil.copytree(STORED, tmp_path / "course")
    assert main(["course", "init", str(course), "--seed", "7"]) == 0
    assert main(["course", "grade", str(course), "--force", "--timeout", "120"]) == 0
    for key, row in marks(STORED).items():
        assert marks(course)[key] | {"notes": ""} == row
    assert marks(course)["ann", "4-gpca"]["score"] == "77.5"
    assert "Well argued" in (course / "feedback/ann/4-gpca/4-gpca.html").read_text("utf-8")
    assert not (course / "replaced").exists()
    for name in STORED_DATA:
        handout = Path("release", name, f"{name}.ipynb")
        assert (course / handout).read_bytes() == (STORED / handout).read_bytes()
        executed = nbformat.read(course / "autograded" / "ann" / name / handout.name, 4)
        outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
        assert not [output for output in outputs if output.output_type == "error"]


@pytest.mark.slow
def test_a_course_of_0_2_2_adds_the_new_assignments_and_keeps_the_rest(tmp_path, capsys):
    course = shutil.copytree(STORED, tmp_path / "course")
    assert main(["course", "add", str(course), "7-absent"]) == 1
    assert main(["course", "add", str(tmp_path)]) == 1
    assert main(["course", "add", str(course), "5-kalman"]) == 0
    assert "can add 6-switching." in capsys.readouterr().out
    assert main(["course", "add", str(course)]) == 0
    for name in NAMES[4:]:
        assert "SEED = 7" in (course / "release" / name / f"{name}.ipynb").read_text("utf-8")
    for file in [*STORED.glob("source/*/*"), *STORED.glob("release/*/*")]:
        assert (course / file.relative_to(STORED)).read_bytes() == file.read_bytes()
    hand_in(course, "ann", "5-kalman", solved(course, "5-kalman"))
    assert main(["course", "grade", str(course), "--timeout", "120"]) == 0
    assert marks(course)["ann", "5-kalman"]["score"] == "70.0"
    assert marks(course)["ann", "4-gpca"]["score"] == "77.5"


@pytest.mark.site
def test_the_site_holds_no_solution_or_hidden_test():
    site = PROJECT / "_build" / "html"
    assert list(site.rglob("teaching.html")), "build the book first"
    for file in site.rglob("*"):
        assert "assignments" not in file.relative_to(site).parts and file.stem not in NAMES
        if file.suffix in (".html", ".ipynb", ".md", ".txt", ".py"):
            assert secrets_in(file.read_text("utf-8")) == [], file
