"""`book`, `run`, `sweep` and `copy`, on a small book of their own."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import mkdtemp

import nbformat
import psutil
import pytest
from nbformat.sign import NotebookNotary
from PIL import Image

from dtcore.commands import execution, site
from dtcore.commands.book import executed
from dtcore.commands.chapters import chapter_paths, find_chapter
from dtcore.commands.cli import main
from dtcore.commands.expected import surprises
from dtcore.display.sweeps import sweep_figure
from dtcore.project import PROJECT

PARAMETERS = "order = 2  # how many\nvideo = None\nreading = {}\nsizes = [1]\nrate = 0.5"
# What `record` shows, without the cost of importing the display layer in each kernel.
RECORD = """
note = {"record": "inverse", "value": 1 / order, "kind": "simulated"}
display({"text/plain": "x"}, raw=True, metadata={"dtcore": note})
"""


def write_chapter(name, code=RECORD):
    cells = [
        nbformat.v4.new_markdown_cell(f"# {name}\nSee [another page](02-two.ipynb). $x^2$"),
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(code.strip()),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path = Path("notebooks", f"{name}.ipynb").resolve()
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


@pytest.fixture(autouse=True)
def small_book(tmp_path, monkeypatch):
    folder = tmp_path / "my bóok {1}"
    shutil.copytree(PROJECT / "book", folder / "book")
    shutil.copy(PROJECT / "_config.yml", folder)
    (folder / "notebooks/expected").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))  # a run signs its notebook
    write_chapter("01-one")


def test_only_what_changed_runs_again_and_a_failure_is_located(capsys):
    write_chapter("02-two", "order / 0")
    with pytest.raises(ValueError, match=r"02-two failed in cell 3 \(`order / 0`\): ZeroDivision"):
        executed(chapter_paths(), "simulated", 1)
    write_chapter("02-two")
    notebooks = executed(chapter_paths(), "simulated", 1)
    assert "Running 1 notebooks; 1 are up to date" in capsys.readouterr().err

    path = chapter_paths()[0]
    assert "has no range" in surprises(path, notebooks[path])[0]
    ranges = Path("notebooks/expected/01-one.toml")
    ranges.write_text("inverse = { simulated = [0.4, 0.6], real = [5, 6] }")
    assert surprises(path, notebooks[path]) == []
    ranges.write_text("inverse = { simulated = [0.6, 1] }\ngone = {}")
    missing, outside = surprises(path, notebooks[path])
    assert "gone was not recorded" in missing and "0.5 is outside" in outside


def test_parameters_the_library_and_the_data_each_change_the_key(monkeypatch):
    def key(**parameters):
        return execution.plan(find_chapter("one"), {"video": "v.mp4", **parameters}).key

    Path("v.mp4").write_bytes(b"a")
    keys = [key(), key(), key(order=3)]
    Path("v.mp4").write_bytes(b"ab")
    keys.append(key())
    monkeypatch.setattr(execution, "_library_digest", lambda: "edited")
    assert keys[0] == keys[1] and len({*keys, key()}) == 4


@pytest.mark.parametrize(
    "line, message",
    [
        ("run 1 -p ordre 3", "did you mean order"),
        ("run 1 -p order many", "a value like 2"),
        ("run 1 -p video absent.mp4", "does not exist"),
        ("run 1 --stop 5", "-p video"),
        ("run 1 -p video _config.yml -p reading {'fps':5} --stop 5", "got 'fps'"),
        ("run nine", "01-one"),
        ("run 1 -o notebooks", "replace the input"),
        ("sweep 1 -p order", "at least one value"),
    ],
)
def test_mistakes_get_one_line(line, message, capsys):
    assert main(line.split()) == 1
    assert message in capsys.readouterr().err


def test_values_take_the_type_of_their_default():
    pairs = [("sizes", "3,4"), ("sizes", "3"), ("rate", "1e-3")]
    assert [find_chapter("01").value(*pair) for pair in pairs] == [[3, 4], [3], 0.001]


def test_the_copy_is_used_from_its_own_subfolders(monkeypatch):
    mine = chapter_paths()
    monkeypatch.chdir("notebooks/expected")
    assert chapter_paths() == mine == [find_chapter("one").path]


def test_help_lists_parameters(capsys):
    with pytest.raises(SystemExit):
        main(["run", "one", "--help"])
    assert "how many" in capsys.readouterr().out


def test_a_sweep_survives_a_failure_and_resumes(capsys):
    assert main(["sweep", "one", "-p", "order", "4", "0", "--jobs", "1"]) == 1
    assert main(["sweep", "one", "-p", "order", "4,0,2", "--jobs", "1"]) == 1
    assert "Running 2 of 3" in capsys.readouterr().err
    rows = list(csv.DictReader(Path("sweeps/01-one/results.csv").read_text().splitlines()))
    assert [row["inverse"] for row in rows] == ["0.25", "", "0.5"]
    assert "ZeroDivisionError" in rows[1]["error"]
    assert Path("sweeps/01-one/results.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_keeps_each_runs_pictures_and_shows_the_one_that_changes():
    code = """
import base64, io, PIL.Image
for number, colour in [(3, "blue"), (None, ["red", "lime"][order])]:
    PIL.Image.new("RGB", (40, 30), colour).save(file := io.BytesIO(), "png")
    note = {"figure": number, "alt": "A square.", "data": "Simulated."}
    png = base64.b64encode(file.getvalue()).decode()
    display({"image/png": png}, raw=True, metadata={"dtcore": note})
display({"text/html": '<video src="data:video/mp4;base64,YWJj">'}, raw=True)
"""
    write_chapter("01-one", code)
    assert main(["sweep", "one", "-p", "order", "0", "1", "--jobs", "1"]) == 0
    with Image.open("sweeps/01-one/pictures.png") as sheet:
        colours = {colour for _, colour in sheet.convert("RGB").getcolors(10**6)}
    assert {(255, 0, 0), (0, 255, 0)} <= colours and (0, 0, 255) not in colours
    for row in csv.DictReader(Path("sweeps/01-one/results.csv").read_text().splitlines()):
        assert Path("sweeps/01-one", row["files"], "video-1.mp4").read_bytes() == b"abc"


def test_results_that_always_agree_share_a_panel():
    results = [{"a": k, "b": k, "c": -k} for k in (1, 2)]
    figure = sweep_figure([{"order": 1}, {"order": 2}], results, list("abc"), "")
    assert [ax.get_title() for ax in figure.axes] == ["a\n= b", "c"]


def test_a_sweep_that_records_nothing_says_so_and_leaves_no_old_plot(capsys):
    write_chapter("01-one", "pass")
    plot = Path("sweeps/01-one/results.png")
    plot.parent.mkdir(parents=True)
    plot.touch()
    assert main(["sweep", "one", "-p", "order", "1"]) == 0
    assert "no plot" in capsys.readouterr().out and not plot.exists()


@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_an_interrupted_sweep_stops_its_kernels_without_a_traceback(jobs):
    write_chapter("01-one", "import os, time; open(f'{os.getpid()}.pid', 'w'); time.sleep(60)")
    script = "from dtcore.commands.cli import main; exit(main())"
    line = [sys.executable, "-c", script, "sweep", "one", "-p", "order", "1,2", "--jobs", jobs]
    scratch = Path(mkdtemp())  # pytest's folders are too deep for a socket's name
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment) as sweep:
        while sweep.poll() is None and len(list(Path().glob("*.pid"))) < int(jobs):
            time.sleep(0.1)
        kernels = [psutil.Process(int(file.stem)) for file in Path().glob("*.pid")]
        sweep.send_signal(signal.SIGTERM)
        assert "Traceback" not in sweep.communicate()[1]
    assert sweep.returncode == 130 and not psutil.wait_procs(kernels, timeout=10)[1]
    assert not list(scratch.iterdir())
    scratch.rmdir()


@pytest.mark.slow
def test_a_sweep_runs_on_a_dask_cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        assert (
            main(["sweep", "one", "-p", "order", "1", "2", "--dask", cluster.scheduler_address])
            == 0
        )
        assert cluster.scheduler.n_tasks >= 2
    assert "2,simulated,0.5" in Path("sweeps/01-one/results.csv").read_text()


@pytest.mark.slow
def test_a_dead_kernel_is_a_failed_run(capsys):
    write_chapter("01-one", "import os; os._exit(1)")
    assert main(["run", "one"]) == 1
    assert "the kernel stopped" in capsys.readouterr().err


@pytest.mark.slow
def test_run_writes_a_notebook_and_a_report(tmp_path):
    assert main(["run", "one", "-p", "order", "0"]) == 1
    assert Path("runs/01-one/01-one.failed.ipynb").exists()
    Path("frames").mkdir()
    assert main(["run", "one", "-p", "order", "8", "-p", "video", "frames"]) == 0
    assert not Path("runs/01-one/01-one.failed.ipynb").exists()
    notebook = json.loads(Path("runs/01-one/01-one.ipynb").read_bytes())
    assert execution.recorded(notebook, "record")[0]["value"] == 0.125
    report = Path("runs/01-one/report")
    page = (report / "index.html").read_text()
    assert "See another page." in page
    assert page.index("<td>inverse</td><td>0.125</td>") < page.index("See another page.")
    for file in Path("runs").rglob("*"):
        assert file.is_dir() or tmp_path.name.encode() not in file.read_bytes(), file
    assert Path("runs/01-one", notebook["metadata"]["papermill"]["parameters"]["video"]).is_dir()
    assert NotebookNotary().check_signature(nbformat.read("runs/01-one/01-one.ipynb", 4))
    scripts = re.findall(r'<script[^>]* src="([^"?]+)', page)
    assert any("mathjax" in name for name in scripts)
    assert all((report / name).is_file() for name in scripts)
    assert sum(file.stat().st_size for file in report.rglob("*")) < 16e6


def test_links_appear_only_with_a_repository():
    assert not site.settings()["launch_buttons"]["binderhub_url"]
    config = Path("_config.yml")
    config.write_text(config.read_text().replace('  url: ""', "  url: https://example.org/a/b"))
    assert site.settings()["html"]["use_repository_button"]
    assert site.settings()["launch_buttons"]["binderhub_url"]


@pytest.mark.slow
def test_binder_opens_the_copy_that_lab_writes():
    config = Path("_config.yml")
    config.write_text(config.read_text().replace('  url: ""', "  url: https://github.com/a/b"))
    files = (
        {
            "index.md": b"# Book",
            "notebooks/01-one.ipynb": write_chapter("01-one").read_bytes(),
            "_toc.yml": b"format: jb-book\nroot: index\nchapters:\n- file: notebooks/01-one",
        }
        | site.pages("book/_static/*")
        | site.pages("book/*.bib")
    )
    settings = site.settings()
    settings["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    html = site.render(files, settings, "_toc.yml", Path())
    assert 'urlpath=lab/tree/lab/one.ipynb"' in (html / "notebooks/01-one.html").read_text("utf-8")


def test_copy_keeps_edits_and_leaves_out_solutions():
    assert main(["copy", "mine"]) == 0
    Path("mine/book/notation.md").write_text("edited")
    assert main(["copy", "mine"]) == 0
    assert Path("mine/book/notation.md").read_text() == "edited"
    assert Path("mine/notebooks/03-synthesis.ipynb").exists()
    assert not Path("mine/notebooks/assignments").exists()
